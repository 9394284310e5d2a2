from dataclasses import replace

import pytest

from planproof.benchmarks.gauntlet.local_game import log_of, open_game, prove
from planproof_core.errors import Fault, NotReady, Unproved
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.log import Message, Settings
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.proof import Proof, Solution, Status, orders_for, proof_from
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from planproof_grader.api import grade, prepare
from tests.playing import founder, instance, random_messages


@pytest.fixture(scope="module")
def proved(small_game):
    return replace(small_game, proof=proof_from(prove(small_game.instance), small_game.instance))


def optimal_orders(game):
    return "\n".join(map(spell, orders_for(game.instance.founder_index, game.proof.schedule)))


def finished(game, *messages):
    opened = open_game(game)
    for message in [*messages, "finish"]:
        opened.send(message)
    return opened


def test_a_proof_that_holds_spares_the_solver(proved):
    assert prepare(proved, Settings(), lambda _: pytest.fail("solved")).bar == Bar(6_475_011, 8_945_724)


@pytest.mark.parametrize(
    "change", [{"digest": "0" * 64}, {"npv": 8_945_725}, {"schedule": ()}, {"npv": 0, "schedule": ()}]
)
def test_a_proof_that_is_stale_or_does_not_replay_or_loses_to_a_fixed_player_is_made_again(proved, change):
    forged = replace(proved, proof=replace(proved.proof, **change))
    assert prepare(forged, Settings(), prove).bar.optimum == 8_945_724


@pytest.mark.parametrize("status", Status)
def test_no_bar_comes_from_an_unproved_optimum(small_game, status):
    with pytest.raises(Unproved, match="best value found is 5 and the bound is 9"):
        prepare(small_game, Settings(), lambda _: Solution(status, 5, 9, ()))


def test_a_solver_whose_schedule_does_not_earn_its_value_is_a_fault(small_game):
    with pytest.raises(Fault, match="does not hold"):
        prepare(small_game, Settings(), lambda _: Solution(Status.OPTIMAL, 10**8, 10**8, ()))


def test_an_npv_above_the_optimum_on_file_is_an_error_and_no_pass(proved):
    poorer = tuple(booking for booking in proved.proof.schedule if booking.founder != "ada")
    npv = finished(proved, optimal_orders(replace(proved, proof=Proof("", 0, poorer)))).result().npv
    game = finished(replace(proved, proof=Proof(proved.instance.digest, npv, poorer)), optimal_orders(proved))
    assert "Result: ERROR" in game.send("board").text
    with pytest.raises(Fault, match="above the optimum"):
        game.result()


def test_a_game_that_has_not_ended_has_no_grade(proved):
    with pytest.raises(NotReady, match="has not ended"):
        open_game(proved).result()


def test_a_log_that_was_changed_is_not_graded(proved):
    log = log_of(finished(proved, "drop bo", "step"))
    swapped = replace(log.turns[0], message=Message("drop bo", (Drop(("ada",)),)))
    for turns in ((swapped, *log.turns[1:]), log.turns[1:], (*log.turns, log.turns[-1])):
        with pytest.raises(Fault, match="damaged"):
            grade(replace(log, turns=turns))
    with pytest.raises(Fault, match="does not follow from its proof"):
        grade(replace(log, setup=replace(log.setup, bar=Bar(0, 8_945_724))))


def test_a_game_with_no_gap_scores_one_at_the_optimum_and_zero_below():
    game = GameFile(instance(founder("ada", "law:1")))
    scores = [finished(game, message).result() for message in ("board", "drop ada")]
    assert [(result.passed, result.score_vs_naive) for result in scores] == [(True, 1), (False, 0)]


@pytest.mark.parametrize("name", PUBLIC_TASKS)
def test_a_proved_schedule_sent_as_messages_earns_the_optimum(name):
    result = finished(name, optimal_orders(public_task(name))).result()
    assert (result.npv, result.score_vs_naive) == (result.optimum, 1)


@pytest.mark.parametrize("seed", range(12))
def test_no_play_beats_the_optimum(seed):
    drawn = draw_game("g", str(seed), 2 + seed % 3, runway_factor=(1.1, 2.2))
    game = GameFile(drawn, proof_from(prove(drawn), drawn))
    openings = ["board", optimal_orders(game)]
    plays = [[openings[play % 2], *random_messages(drawn, play, count=play % 7)] for play in range(60)]
    assert max(finished(game, *play).send("board").outcome.ending.npv for play in plays) <= game.proof.npv
