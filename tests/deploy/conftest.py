import pytest

from tests.deploy.tools import PLAYER, grades


@pytest.fixture(scope="session")
def embedded_grades(planproof_cli, tmp_path_factory):
    """The public tasks, played here with no deployment."""
    out = tmp_path_factory.mktemp("embedded")
    assert planproof_cli("run", "--player", PLAYER, "--out", out).returncode == 0
    assert len(grades(out)) == 5
    return grades(out)
