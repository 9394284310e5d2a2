from dataclasses import replace

import pytest

from planproof import open_game
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory.certification import played
from planproof.benchmarks.gauntlet.players import planner, player_for, triage
from planproof_core.errors import BadInput, Unavailable
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS


@pytest.mark.parametrize(("founders", "counts"), [(1, [0]), (2, [1]), (6, [2, 3]), (10, [4, 5]), (14, [5, 6, 7])])
def test_triage_drops_35_to_50_percent_and_never_everyone(founders, counts):
    assert list(triage.drop_counts(founders)) == counts


def test_triage_asks_about_the_smallest_briefed_rounds():
    game = draw_game("triage", "1", 8, questions_per_week=3)
    smallest = sorted(Estimates(game).briefed_founders, key=lambda founder: founder.round)[:3]
    assert played(game, triage.play, 0)[1][1].splitlines() == [f"@chat ask {f.name} round" for f in smallest]


def test_triage_drops_the_smallest_and_queues_loosely_by_weeks_a_dollar(small_game):
    _, messages = played(small_game.instance, triage.play, 1)
    assert messages[2:4] == ("@chat drop ada dee", "@chat queue lawyer loose cy bo")
    assert messages[-1] == "@chat finish"


def test_the_planner_player_reaches_the_optimum_when_nothing_is_hidden(small_game):
    game = open_game(small_game, planner=True)
    planner.play(game, 0)
    assert game.result().npv == game.result().optimum


def test_the_planner_player_asks_and_states_beliefs_before_each_plan():
    _, messages = played(draw_game("planner", "1", 5), planner.play, 0, planner=True)
    assert [" ".join(message.split()[:2]) for message in messages[1:4]] == [
        "@chat ask",
        "@planner set",
        "@planner plan",
    ]
    assert messages.count("@planner plan") > 1


def test_the_planner_player_needs_the_planner(small_game):
    with pytest.raises(BadInput, match="--planner"):
        planner.play(open_game(small_game), 0)


def test_a_planner_that_is_down_is_an_error_and_not_a_failed_game(small_game, monkeypatch):
    def down(view):
        raise Unavailable("down")

    monkeypatch.setattr("planproof_planner.api.plan", down)
    with pytest.raises(Unavailable, match="did not answer"):
        planner.play(open_game(small_game, planner=True), 0)


@pytest.mark.parametrize("with_planner", [False, True])
@pytest.mark.parametrize("task", PUBLIC_TASKS)
def test_the_oracle_passes_and_nop_fails_every_public_task(task, with_planner):
    file, results = read_game(task), {}
    for name in ("oracle", "nop"):
        game = open_game(task, planner=with_planner)
        player_for(name, file)(game, 0)
        game.finish()
        results[name] = game.result()
    assert results["oracle"].passed and not results["nop"].passed
    assert results["oracle"].npv == certificate_of(file).run.npv
    assert certificate_of(file).hard


def test_the_oracle_refuses_a_game_with_no_certificate(small_game):
    with pytest.raises(BadInput, match="has no certificate"):
        player_for("oracle", replace(small_game, certificate=None))
