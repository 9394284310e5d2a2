import random
from dataclasses import replace
from functools import cache

import pytest

from perf.proof_plain import plain_optimum
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.cpsat_models import Capacity, Clauses, Integers
from planproof_core.gauntlet.scheduling.greedy import as_played
from planproof_core.gauntlet.scheduling.problem import position_of
from planproof_core.gauntlet.simulation import Desk
from planproof_optimum.schedule.remaining_game import RemainingGame
from tests.services.optimum.schedule.exhaustive import best_npv, tiny_game

pytestmark = pytest.mark.parametrize("encoding", [Clauses, Capacity, Integers])


def proved_npv(encoding, desk):
    """From the plan that drops everyone, so that the solver does all the work."""
    remainder = RemainingGame(desk.instance, position_of(desk))
    shop = remainder.shop
    found = encoding(shop).solve((None,) * len(shop.jobs), Budget())
    assert found.proved
    assert shop.gain(as_played(shop, found.plan)) == found.gain
    return remainder.floor + found.gain


@pytest.mark.parametrize("dollars", [30, 2**31, 10**13])
def test_every_encoding_agrees_with_exhaustive_search(encoding, dollars):
    for seed in range(24):
        desk = Desk(tiny_game(f"encoding/{dollars}/{seed}", dollars))
        desk.step(seed % 3)
        assert proved_npv(encoding, desk) == best_npv(desk), desk.instance


def test_every_encoding_agrees_with_the_plain_model(encoding):
    for seed in range(4):
        game = draw_game("crossed", f"plain/{seed}", 6)
        assert (proved_npv(encoding, Desk(game)), True) == plain_optimum(game, 60)


def test_one_dollar_decides_between_rounds_of_ten_trillion(encoding):
    game = draw_game("tied", "dollar", 6)
    route = tuple(replace(review, weeks=1) for review in game.founders[0].route)
    founders = [replace(f, round=10**13 - n * 5 % 6, burn=1, cash=8, route=route) for n, f in enumerate(game.founders)]
    desk = Desk(replace(game, founders=tuple(founders), hurdle_rate=0))
    assert proved_npv(encoding, desk) == 3 * 10**13 - (0 + 1 + 2) - (6 + 7 + 8)


def test_the_game_that_optional_intervals_get_wrong_is_right_in_any_order(encoding):
    """The plain model, with CP-SAT 9.15, proves a lower value for about one order of these founders in twenty."""
    numbers = [  # round, burn, runway, weeks
        *[(4346145, 46090, 11, 1), (16020567, 304998, 4, 4), (4911078, 30690, 13, 3), (5891678, 28210, 11, 1)],
        *[(3293475, 39887, 13, 4), (3507024, 34730, 16, 3), (2397915, 99303, 5, 2), (1755590, 26556, 7, 1)],
        *[(15640231, 117835, 12, 3), (3342071, 41799, 14, 2), (1928597, 15766, 14, 4), (2441625, 16553, 15, 1)],
    ]
    founders = [
        Founder(f"f{n}", size, burn, burn * runway, (Review("lawyer", weeks),))
        for n, (size, burn, runway, weeks) in enumerate(numbers)
    ]

    @cache
    def best(week, left):
        closing = [(f, week + f.route[0].weeks) for f in left]
        return max([0, *(f.round - f.burn * end + best(end, left - {f}) for f, end in closing if end <= f.runway)])

    for seed in range(40):
        shuffled = tuple(random.Random(seed).sample(founders, len(founders)))
        game = Instance("queue", 1, ("lawyer",), shuffled, "x", hurdle_rate=0)
        assert proved_npv(encoding, Desk(game)) == best(0, frozenset(founders))
