"""`alloc new --count`, its seeds, and starting again after a kill."""

import pytest

from planproof.benchmarks.allocbench import task_writer
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.task_writer import batch_task, write_task
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.cli.alloc import new
from planproof.harness.seeds import SECRET_VARIABLE, chosen_seed
from planproof_core.errors import BadInput

SECRET = "9f86d081884c7d659a2feaa0c55ad015"


def test_a_public_batch_is_numbered_from_its_seed(tmp_path):
    assert [batch_task("7", index, tmp_path).salt for index in (0, 1)] == [salt_from("7"), salt_from("7-2")]


def test_a_secret_batch_begins_with_the_task_of_its_seed_and_stays_secret(tmp_path):
    salts = [batch_task(SECRET, index, tmp_path).salt for index in range(50)]
    assert salts[0] == salt_from(SECRET)
    assert len({salt.key for salt in salts}) == 50
    assert {salt.public_seed for salt in salts} == {None}


def test_the_environments_secret_stands_in_for_a_seed(monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    assert (chosen_seed(None), chosen_seed("7")) == (SECRET, "7")


def test_a_batch_does_not_make_a_task_twice(fair_task, tmp_path, monkeypatch, capsys):
    drawn = []
    monkeypatch.setattr(task_writer, "new_task", lambda salt, **_: drawn.append(salt) or fair_task)
    for _ in range(2):
        new(tmp_path, seed="1", count=1)
    assert drawn == [fair_task.salt]
    assert read_task(tmp_path / "allocbench-s1").name == "allocbench-s1"
    assert "Resuming: 1 of 1" in capsys.readouterr().err


@pytest.mark.parametrize("left", [[".draft-a/new", ".draft-b/new"], [".draft-a/new", "workspace/archive"]])
def test_what_a_killed_command_left_does_not_block_the_next(fair_task, tmp_path, left):
    for name in left:
        (tmp_path / name).mkdir(parents=True)
    write_task(fair_task, tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["private", "workspace"]


@pytest.mark.parametrize("left", [["workspace"], [".draft-a", "workspace", "private"]])
def test_a_workspace_that_may_hold_work_is_never_written_over(fair_task, tmp_path, left):
    for name in left:
        (tmp_path / name).mkdir()
    with pytest.raises(BadInput, match="not an empty folder"):
        write_task(fair_task, tmp_path)
