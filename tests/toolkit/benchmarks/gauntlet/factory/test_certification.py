from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import pytest

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory import certification
from planproof.benchmarks.gauntlet.factory.certification import (
    Rejection,
    certify,
    played,
    proved,
    recheck,
    unplanned_play,
)
from planproof.benchmarks.gauntlet.players import fixed
from planproof_core.errors import NotReady
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.proof import orders_for
from planproof_core.gauntlet.public_tasks import LEVEL_2_TASKS, PUBLIC_TASKS, TASK_NAMES, public_task

SECONDS = 600
TASK = read_game("gauntlet-6x6-s6003")


def edited(path, change):
    certificate = part = deepcopy(TASK.certificate)
    *parents, key = path.split(".")
    for parent in parents:
        part = part[parent]
    part[key] = change(part[key])
    return replace(TASK, certificate=certificate)


def test_the_stored_sample_of_format_1_still_certifies():
    sample = read_game(Path(__file__).parents[4] / "samples/certified-task-1.json")
    assert recheck(sample, SECONDS).sound


@pytest.mark.parametrize("task", PUBLIC_TASKS)
def test_a_public_tasks_figures_are_true_and_meet_the_conditions(task):
    game = read_game(task)
    claimed = certificate_of(game)
    assert claimed.optimum == game.proof.npv >= claimed.best_fixed / 0.9
    assert claimed.unplanned == unplanned_play(game.instance, Bar(claimed.best_fixed, claimed.optimum))
    assert max(claimed.unplanned.triage, claimed.unplanned.fcfs_after_drops, claimed.planner_player) < claimed.bar
    assert claimed.unplanned.random_lists_passed <= 5


@pytest.mark.parametrize(("task", "size"), list(zip(LEVEL_2_TASKS, (20, 30), strict=True)))
def test_a_public_level_2_task_is_what_its_seed_draws_and_its_run_passes(task, size):
    game = public_task(task)
    claimed = certificate_of(game)
    assert game.instance == draw_game(task, task.rpartition("-s")[2], size, level=2)
    assert played(game.instance, fixed.oracle(game), 0)[0] == claimed.run.npv >= claimed.bar


@pytest.mark.long
@pytest.mark.parametrize("task", TASK_NAMES)
def test_a_public_task_certifies_from_scratch(task):
    assert recheck(public_task(task), SECONDS, hard=True).sound


@pytest.mark.parametrize(
    ("flaw", "seed"),
    [
        (Rejection.NARROW, "0"),
        (Rejection.DROPS, "3"),
        (Rejection.RANDOM, "7"),
        (Rejection.TRIAGE, "10"),
        (Rejection.PLANNER, "11"),
    ],
)
def test_each_condition_refuses_a_game(flaw, seed):
    assert certify(GameFile(draw_game("easy", seed, 5)), SECONDS, hard=True) is flaw


def test_the_random_lists_are_those_of_the_random_player():
    game, bar = proved(GameFile(draw_game("easy", "7", 5)), SECONDS)
    passes = sum(played(game.instance, fixed.random_list, seed)[0] >= bar.npv for seed in range(100))
    assert unplanned_play(game.instance, bar).random_lists_passed == passes > 5


def test_the_expert_gets_eight_tries_each_at_a_new_game_with_no_bar(monkeypatch):
    tries = []

    def hopeless(chat, seed):
        tries.append((seed, chat.send("@chat board").outcome.week, chat.send("@chat finish").outcome.ending.bar))

    monkeypatch.setattr("planproof.benchmarks.gauntlet.players.expert.play", hopeless)
    assert certify(TASK, SECONDS, hard=False) is Rejection.UNPASSED
    assert tries == [(seed, 0, None) for seed in range(8)]


@pytest.mark.parametrize(
    "path",
    [
        *("rules_version", "optimum", "best_fixed", "bar", "run.npv"),
        *("unplanned.triage", "unplanned.fcfs_after_drops", "unplanned.random_lists_passed"),
    ],
)
def test_a_figure_that_is_off_by_one_is_found(path):
    finding = recheck(edited(path, lambda figure: figure + 1), SECONDS)
    assert not finding.sound
    assert path.removeprefix("unplanned.") in finding.remark


@pytest.mark.parametrize(
    ("path", "change", "remark"),
    [
        ("run.messages", lambda messages: messages[:1], "run.npv"),
        ("run.messages", lambda messages: 7, "damaged at run.messages"),
        ("run.tries", lambda tries: 9, "within 8 tries"),
        ("planner_player", lambda npv: None, "damaged"),
        ("planner_player", lambda npv: 10**12, "planner player"),
        ("digest", lambda digest: digest[::-1], "another game"),
    ],
)
def test_a_tampered_certificate_is_found(path, change, remark):
    finding = recheck(edited(path, change), SECONDS)
    assert not finding.sound
    assert remark in finding.remark


def test_a_proof_that_replays_but_is_not_optimal_is_found():
    finding = recheck(replace(TASK, proof=replace(TASK.proof, npv=0, schedule=())), SECONDS)
    assert not finding.sound
    assert "proof.npv" in finding.remark


def test_a_run_made_from_the_hidden_numbers_does_not_certify_a_game_that_the_expert_fails(monkeypatch):
    cheat = "\n".join(map(spell, orders_for(TASK.instance.founder_index, TASK.proof.schedule)))
    forged = edited("run", lambda run: {"tries": 1, "npv": TASK.proof.npv, "messages": [cheat]})
    monkeypatch.setattr("planproof.benchmarks.gauntlet.players.expert.play", fixed.fcfs)
    assert recheck(forged, SECONDS) == certification.Recheck(
        False, f"The recorded run passes, but {Rejection.UNPASSED.value}."
    )


def test_a_newer_certificate_is_an_error_and_not_a_failure():
    with pytest.raises(NotReady, match="newer planproof"):
        recheck(edited("format", lambda _: "planproof.certificate/2"), SECONDS)
