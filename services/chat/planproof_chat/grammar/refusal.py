"""How a message is refused."""


class NotUnderstood(Exception):
    """Its text names the cause and the nearest valid form."""
