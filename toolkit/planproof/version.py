"""The release's version, apart from `__init__` so that any module can import it."""

__version__ = "1.2.0"
