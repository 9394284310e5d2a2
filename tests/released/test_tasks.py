"""The tasks that release 1.0 shipped, and those that it drew from a few seeds. These digests never change."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

from planproof.benchmarks.allocbench.catalog import public_task_folder
from planproof.benchmarks.gauntlet.catalog import read_game

DIGESTS = json.loads((Path(__file__).parent / "digests.json").read_text())


def digest_of_files(folder):
    files = sorted((path.relative_to(folder).as_posix(), path) for path in folder.rglob("*") if path.is_file())
    return sha256(b"".join(name.encode() + b"\0" + path.read_bytes() for name, path in files)).hexdigest()


def test_the_public_games_are_the_released_ones():
    assert {name: read_game(name).instance.digest for name in DIGESTS["public"]} == DIGESTS["public"]


def test_the_public_allocbench_task_is_the_released_one():
    assert digest_of_files(public_task_folder()) == DIGESTS["alloc new"][0]["files"]


@pytest.mark.parametrize("batch", DIGESTS["tasks new"], ids=lambda batch: " ".join(batch["flags"]))
def test_a_seed_draws_the_games_that_it_always_did(planproof_cli, tmp_path, batch):
    planproof_cli("tasks", "new", *batch["flags"], "--out", tmp_path)
    assert {path.stem: read_game(path).instance.digest for path in tmp_path.glob("*.json")} == batch["digests"]


@pytest.mark.parametrize("task", DIGESTS["alloc new"], ids=lambda task: task["seed"])
def test_a_seed_draws_the_allocbench_task_that_it_always_did_byte_for_byte(planproof_cli, tmp_path, task):
    planproof_cli("alloc", "new", "--seed", task["seed"], "--out", tmp_path)
    assert json.loads((tmp_path / "private/certificate.json").read_text())["digest"] == task["digest"]
    assert digest_of_files(tmp_path) == task["files"]
