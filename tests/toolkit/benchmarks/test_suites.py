"""Making a suite, and noticing that one has changed."""

import json
import shutil
import time
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS, public_task_folder
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import GAMES, read_game
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.selection import select
from planproof.benchmarks.suite_plan import SuitePlan
from planproof.harness.seeds import SECRET_VARIABLE
from planproof.harness.suite import read_suite, suite_of
from planproof_core.errors import PlanproofError
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.proof import Status
from tests.suites import ALLOCATION, GAME, SAMPLES, in_process, small_suite

SECRET = "9f86d081884c7d659a2feaa0c55ad015"
PUBLIC = "gauntlet-6x6-s6003"


@pytest.fixture
def cli(monkeypatch, capsys, tmp_path):
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    monkeypatch.chdir(tmp_path)
    return lambda line: in_process(monkeypatch, capsys)(*line.split())


@pytest.fixture
def suite(tmp_path):
    return small_suite(tmp_path / "suite").folder


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def test_a_seed_makes_one_suite_whether_or_not_it_is_resumed(cli, tmp_path):
    new = f"suite new --games 2 --size 5 --allocations 0 --jobs 1 --seed {SECRET} --out"
    assert cli(f"{new} whole")[0] == 0
    shutil.copytree("whole", "resumed", ignore=lambda folder, names: sorted(names)[-1:])
    assert "run it again to finish" in cli("run resumed --player nop --out runs")[1]
    assert "Resuming: 1 of 2" in cli(f"{new} resumed")[1]
    assert (tmp_path / "whole/suite.json").read_text() == (tmp_path / "resumed/suite.json").read_text()
    assert SECRET not in (tmp_path / "whole/suite.json").read_text()
    rows = json.loads(cli("tasks list whole --json")[1])
    assert [(row["visibility"], row["status"]) for row in rows] == [("secret", "certified, hard")] * 2


@pytest.mark.parametrize(
    ("flags", "sizes", "levels"),
    [
        ("", {(1, 10): 10, (1, 14): 10, (2, 20): 10, (2, 30): 10}, {1: 1, 2: 1, 3: 4, 4: 4}),
        ("--game-level 1 --allocations 0", {(1, 10): 20, (1, 14): 20}, {}),
        ("--games 2 --allocations 0", {(1, 10): 1, (2, 20): 1}, {}),
        ("--games 4 --game-level 2 --game-level 1 --size 12 --allocations 0", {(1, 12): 2, (2, 12): 2}, {}),
        ("--games 3 --size 6 --size 8 --allocations 3 --level 1 --level 2", {(1, 6): 2, (1, 8): 1}, {1: 2, 2: 1}),
    ],
)
def test_the_counts_are_totals_that_the_sizes_and_levels_share(cli, monkeypatch, flags, sizes, levels):
    def look(plan, jobs):
        planned.append(plan)
        raise KeyboardInterrupt

    planned = []
    monkeypatch.setattr(SuitePlan, "make", look)
    cli(f"suite new --out made {flags}")
    (plan,) = planned
    assert Counter((draw.recipe.level, draw.recipe.size) for draw in plan.games) == sizes
    assert Counter(task.level for task in plan.allocations) == levels
    assert all(draw.recipe.hard == (draw.recipe.level == 1) and draw.game().secret for draw in plan.games)
    assert len({task.salt for task in plan.allocations if task.salt.public_seed is None}) == len(plan.allocations)


def test_a_slow_machine_proves_what_a_fast_one_does(monkeypatch):
    hours = count(step=3600)
    monkeypatch.setattr(time, "monotonic", lambda: next(hours))
    assert prove(draw_game("timed", "slow-1", 8), 120).status is Status.FEASIBLE
    assert prove(draw_game("counted", "slow-2", 8), None).status is Status.OPTIMAL


def test_gathered_tasks_keep_their_digests_and_lose_any_work_in_their_workspace(cli, tmp_path):
    task = shutil.copytree(public_task_folder(), tmp_path / "worked-on")
    (task / "workspace/allocator/solve.py").write_text("the answer")
    assert cli(f"suite new --out one --from {PUBLIC} worked-on")[0] == 0
    gathered = select(["one"])
    assert [task.digest for task in gathered.games] == [read_game(PUBLIC).instance.digest]
    assert "the answer" not in (gathered.allocations[0].content.folder / "workspace/allocator/solve.py").read_text()
    assert {task.suite for task in gathered.games + gathered.allocations} == {
        read_suite(tmp_path / "one/suite.json").digest
    }


def test_a_suite_is_never_replaced_by_another(cli, tmp_path):
    cli(f"suite new --out one --from {PUBLIC}")
    before = sorted(tmp_path.rglob("*"))
    status, said = cli(f"suite new --out one --from {PUBLIC} gauntlet-8x8-s8013")
    assert (status, "already holds another suite" in said, sorted(tmp_path.rglob("*"))) == (2, True, before)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--games 0 --allocations 0", "at least one task"),
        ("--size 1", "size must be"),
        ("--size 30", "proved at sizes 2 to 20"),
        ("--game-level 3", "level must be from 1 to 2"),
        ("--game-level 2 --size 50", "from 6 to 40"),
        (f"--from {PUBLIC} --game-level 2", "--games"),
        ("--seed ../up", "A seed is"),
        ("--level 5", "level must be"),
        ("stray", "after --from"),
        ("--from missing.json", "neither a game file"),
        (f"--from {PUBLIC} --size 6", "--games"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_written(cli, tmp_path, flags, cause):
    status, said = cli(f"suite new --out made {flags}")
    assert (status, cause in said, list(tmp_path.iterdir())) == (2, True, [])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda suite: edit(suite / GAME, '"cash": ', '"cash": 1'), "game.json was edited"),
        (lambda suite: edit(suite / GAME, '"npv": ', '"npv": 1'), "game.json was edited"),
        (lambda suite: edit(suite / ALLOCATION / "workspace/README.md", "Write", "Copy"), "task was edited"),
        (lambda suite: (suite / ALLOCATION / "workspace/policy.json").write_text("{}"), "task was edited"),
        (lambda suite: (suite / GAME).unlink(), f"{PUBLIC} is missing"),
        (lambda suite: shutil.rmtree(suite / "allocbench"), "is missing"),
        (lambda suite: shutil.copy(suite / GAME, suite / "gauntlet/more.json"), "more.json is an extra task"),
        (lambda suite: shutil.copy(suite / GAME, suite / "more.json"), "more.json is an extra task"),
        (lambda suite: shutil.copytree(suite / ALLOCATION, suite / "more"), "more is an extra task"),
        (lambda suite: edit(suite / "suite.json", PUBLIC, "other"), "suite.json was edited"),
        (lambda suite: edit(suite / "suite.json", "suite/1", "suite/2"), "newer planproof"),
        (lambda suite: (suite / "suite.json").write_text(""), "suite.json is empty"),
    ],
)
def test_a_changed_suite_stops_the_run_with_one_sentence(cli, suite, tmp_path, change, cause):
    change(suite)
    status, said = cli("run suite --agent true --out runs")
    assert (status, said.count("\n"), (tmp_path / "runs").exists()) == (2, 1, False)
    assert cause in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_notes_and_the_way_in_which_files_are_saved_do_not_change_a_suite(suite, encoding):
    digest = read_suite(suite).digest
    for path in suite.rglob("*.*"):
        path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    (suite / "notes.json").write_text('{"format": "mine"}')
    (suite / ALLOCATION / "workspace/.DS_Store").write_bytes(b"\xff\0\xfe")
    found = select([str(suite)])
    assert [task.suite for task in found.games + found.allocations] == [digest] * 2


def test_an_edited_game_is_played_with_a_warning_and_is_not_gathered(cli, suite, caplog):
    edit(suite / GAME, '"cash": ', '"cash": 2')
    read_game(suite / GAME)
    assert "edited after it was certified, so it is uncertified" in caplog.text
    assert "a suite does not take it" in cli(f"suite new --out made --from suite/{GAME}")[1]


def test_a_folder_of_games_and_other_tasks_stands_for_both(suite, tmp_path):
    shutil.copy(suite / GAME, suite / "allocbench")
    found = select([str(suite / "allocbench")])
    assert (len(found.games), len(found.allocations)) == (1, 1)


def test_a_stored_suite_opens_and_its_run_leads_back_to_it():
    (task,) = GAMES.find([str(SAMPLES / "suite")])
    (folder,) = (SAMPLES / "suite-run").glob("*__1")
    trial = Gauntlet().read(folder)
    assert (trial.digest, trial.suite, len(trial.earlier_errors)) == (task.digest, task.suite, 1)
    assert suite_of(trial).folder.samefile(SAMPLES / "suite")
    assert suite_of(replace(trial, suite="0" * 64)) is None
    with pytest.raises(PlanproofError, match="holds no allocbench task"):
        ALLOC_TASKS.find([str(SAMPLES / "suite")])
