import pytest

from planproof.benchmarks.gauntlet.players.expert import tuning


@pytest.fixture
def hasty(monkeypatch):
    """An expert who searches little, for tests of what it does and not of how well."""
    for setting, value in {"WORLDS": 64, "ROLLOUTS": 2, "VARIATIONS": 2, "PLANS": 3}.items():
        monkeypatch.setattr(tuning, setting, value)
