import random
from itertools import pairwise

import pytest

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.replay.history import history_of, optimal_history
from planproof.benchmarks.gauntlet.replay.regret import Regret, best_by_week, explain_week
from planproof_core.gauntlet.commands import Step, spell
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.proof import Solution, Status, orders_for
from planproof_core.gauntlet.simulation import Desk
from planproof_optimum.api import ScheduleSolver
from tests.services.optimum.schedule.exhaustive import best_npv, tiny_game
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, played

SOLVER = ScheduleSolver()


def analysed(game, messages, spoil=lambda position, solution: solution):
    """The history, best(t), and the weeks that were searched."""
    log, searched = played(game, messages), []
    instance = game.instance

    def search(position, hint, ceiling):
        searched.append(position.week)
        return spoil(position, SOLVER.solve_from(instance, position, 60, hint=hint, ceiling=ceiling))

    history = history_of(instance, log.turns)
    return history, best_by_week(history, optimal_history(instance, log.setup.proof), search), searched


def random_play(instance, seed):
    """Messages with every kind of order, and the exhaustive best at the start of each week, before its drops."""
    draw, desk, seen = random.Random(seed), Desk(instance), {}
    names, messages, best = list(instance.founder_index), [], [best_npv(desk, seen)]
    while not desk.over:
        mode = draw.choice(list(Mode))
        listed = draw.sample(names, draw.randint(1, len(names))) if mode in (Mode.LOOSE, Mode.STRICT) else ()
        orders = [Queue(draw.choice((*instance.gatekeepers, "all")), mode, tuple(listed))]
        orders += [Drop((draw.choice(names),))] * (draw.random() < 0.25)
        weeks = draw.choice((1, 1, 3))
        messages.append("\n".join(map(spell, [*orders, Step(weeks)])))
        for order in orders:
            desk.obey(order)
        for _ in range(weeks):
            desk.step(1)
            best.append(best_npv(desk, seen))
            if desk.over:
                break
    return messages, best


@pytest.mark.parametrize("seeds", [range(start, start + 30) for start in (0, 30, 60, 90)], ids=str)
def test_regret_agrees_with_exhaustive_search(seeds):
    losses = 0
    for seed in seeds:
        instance = tiny_game(seed)
        messages, exhaustive = random_play(instance, seed)
        history, best, _ = analysed(GameFile(instance), messages)
        regret = Regret.of(best)
        assert regret.by_week == [now - then for now, then in pairwise(exhaustive)], seed
        for week in regret.worst_weeks:
            blunder = explain_week(week, history, best)
            assert blunder.differences, (seed, week)
            assert sum(change.dollars for change in blunder.changes) == -regret.by_week[week], (seed, week)
            losses += 1
    assert losses > len(seeds)


@pytest.mark.parametrize("task", ["gauntlet-6x6-s6003", "gauntlet-10x10-s10007", "gauntlet-14x14-s14001"])
def test_optimal_play_has_no_regret_and_needs_no_search(task):
    game = read_game(task)
    history, best, searched = analysed(game, map(spell, orders_for(game.instance.founder_index, game.proof.schedule)))
    assert Regret.of(best).by_week == [0] * max(review.end for review in game.proof.schedule)
    assert (history.npv, searched) == (game.proof.npv, [])


def test_a_planted_drop_is_charged_to_its_week_and_its_message(small_game):
    history, best, searched = analysed(small_game, BLUNDER)
    by_week = Regret.of(best).by_week
    assert by_week[:5] == [0] * 5 and by_week[5] > 5_000_000 and not any(by_week[6:])
    assert sum(by_week) == 8_945_724 - history.npv
    assert searched == [6]
    drop = explain_week(5, history, best).differences[0]
    assert (drop.who, drop.played, drop.instead, drop.turn) == ("cy", "dropped", "keep, to close in week 12", 4)


def test_a_standing_order_is_charged_to_the_week_in_which_it_bites(small_game):
    history, best, _ = analysed(small_game, [*OPTIMAL, "@chat queue lead-vc hold", "@chat step 5", OPTIMAL[1]])
    regret = Regret.of(best)
    assert regret.by_week[:4] == [0] * 4 and regret.worst_weeks == [4]
    (held,) = explain_week(4, history, best).differences
    assert (held.who, held.played, held.instead, held.why, held.turn) == ("lead-vc", "idled", "start ada", "on hold", 3)


def test_dropping_everyone_at_once_loses_the_optimum_in_week_0(small_game):
    _, best, _ = analysed(small_game, ["@chat drop ada bo cy dee"])
    assert Regret.of(best).by_week == [8_945_724]


@pytest.mark.parametrize("seed", range(4))
def test_unproved_weeks_are_null_within_bounds_that_hold_the_truth(seed):
    game, draw = GameFile(draw_game("six", str(seed), 6)), random.Random(seed)

    def cut_short(position, solution):
        if draw.random() < 0.6:
            return solution
        return draw.choice([None, Solution(Status.FEASIBLE, solution.npv, solution.npv + 10**6, solution.schedule)])

    truth = Regret.of(analysed(game, [])[1]).by_week
    regret = Regret.of(analysed(game, [], cut_short)[1])
    assert 0 < regret.unproved_weeks < len(truth)
    for true, (low, high), shown in zip(truth, regret.bounds, regret.by_week, strict=True):
        assert 0 <= low <= true <= high
        assert shown == (true if low == high else None)
