from dataclasses import replace

import pytest

from benchmarks.proof_plain import plain_optimum
from planproof_core.gauntlet.desk import Desk
from planproof_core.gauntlet.generator import draw_game
from planproof_core.shop.budget import Budget
from planproof_core.shop.dispatch import as_played
from planproof_core.shop.encodings import Capacity, Clauses, Intervals
from planproof_core.shop.position import position_of
from planproof_optimum.schedule.remainder import Remainder
from tests.services.optimum.schedule.exhaustive import best_npv, tiny_game

pytestmark = pytest.mark.parametrize("encoding", [Clauses, Capacity, Intervals])


def proved_npv(encoding, desk):
    """From the plan that drops everyone, so that the solver does all the work."""
    remainder = Remainder(desk.instance, position_of(desk))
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
