import stat

import pytest

from planproof.benchmarks.gauntlet.factory.new_tasks import Seed
from planproof.harness.seeds import SECRET_FILE, SECRET_VARIABLE, batch_seed
from planproof_core.errors import BadInput

SECRET = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.fixture(autouse=True)
def no_secret_in_the_environment(monkeypatch):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)


@pytest.mark.parametrize("text", [SECRET, SECRET.upper(), str(int(SECRET, 16))])
def test_a_128_bit_seed_is_secret_and_shows_nowhere(text):
    seed = Seed(text)
    shown = f"{seed!r} {seed.task_name(6, 0)} {seed.for_draw(0, 0)}"
    assert seed.secret
    assert not any(text[at : at + 6].lower() in shown.lower() for at in range(len(text) - 5))
    assert seed.task_name(6, 0).rpartition("-")[2] not in seed.for_draw(0, 0)


@pytest.mark.parametrize("text", ["6003", "demo", SECRET[:31], "0" * 31 + "7", "9" * 32])
def test_a_shorter_seed_is_public_and_names_its_tasks(text):
    assert not Seed(text).secret
    assert [Seed(text).task_name(6, index) for index in (0, 1)] == [f"gauntlet-6x6-s{text}", f"gauntlet-6x6-s{text}-2"]


@pytest.mark.parametrize("text", ["", "../up", "a b", "é", "x" * 129])
def test_a_seed_that_could_not_name_a_file_is_refused(text):
    with pytest.raises(BadInput, match="A seed is"):
        Seed(text)


def test_a_secret_gives_the_same_tasks_in_every_release():
    assert (Seed(SECRET).task_name(6, 0), Seed(SECRET).for_draw(1, 2)[:12]) == (
        "gauntlet-6x6-3d03867abc",
        "bc2a42335c2a",
    )


def test_a_folder_keeps_a_new_secret_for_its_owner_alone(tmp_path):
    first = batch_seed(None, tmp_path / "a")
    assert Seed(first).secret
    assert first == batch_seed(None, tmp_path / "a") != batch_seed(None, tmp_path / "b")
    assert [path.name for path in (tmp_path / "a").iterdir()] == [SECRET_FILE]
    assert stat.S_IMODE((tmp_path / "a" / SECRET_FILE).stat().st_mode) == 0o600


def test_the_environments_secret_is_used_and_never_written(tmp_path, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, SECRET + "\n")
    assert batch_seed(None, tmp_path) == SECRET
    assert batch_seed("7", tmp_path) == "7"
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["", "hunter2"])
def test_a_weak_secret_in_the_environment_is_refused_without_being_shown(tmp_path, monkeypatch, text):
    monkeypatch.setenv(SECRET_VARIABLE, text)
    with pytest.raises(BadInput, match="128-bit") as refusal:
        batch_seed(None, tmp_path)
    assert "hunter2" not in str(refusal.value)
