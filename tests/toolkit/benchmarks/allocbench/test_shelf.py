import shutil
from pathlib import Path

from planproof.benchmarks.allocbench.shelf import make_room
from planproof.benchmarks.allocbench.verdictfile import read_verdict

SAMPLE = Path(__file__).parents[3] / "samples" / "allocation"


def test_another_tasks_verdict_is_kept_until_that_task_is_verified_again(tmp_path):
    shutil.copy(SAMPLE / "verdict.json", tmp_path)
    verdict, label = read_verdict(tmp_path)
    make_room(tmp_path, "other", "0" * 64, label)
    (kept,) = tmp_path.iterdir()
    assert read_verdict(kept) == (verdict, label)
    make_room(tmp_path, verdict.task, verdict.digest, label)
    assert not list(tmp_path.iterdir())


def test_the_same_tasks_verdict_is_replaced(tmp_path):
    shutil.copy(SAMPLE / "verdict.json", tmp_path)
    verdict, label = read_verdict(tmp_path)
    make_room(tmp_path, verdict.task, verdict.digest, label)
    assert not list(tmp_path.iterdir())
