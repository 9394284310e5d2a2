import os

import pytest

from tests.toolkit.integrations.inspect.scripted import Provider


@pytest.fixture
def no_real_provider(monkeypatch, tmp_path):
    """No key of the developer's, from the environment or from a .env file, and nothing written in their home."""
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL")) or name.startswith("INSPECT_"):
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def provider(no_real_provider, monkeypatch):
    with Provider() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server
