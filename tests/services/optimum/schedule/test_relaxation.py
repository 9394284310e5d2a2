from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.problem import position_of
from planproof_core.gauntlet.scheduling.search import search
from planproof_core.gauntlet.simulation import Desk
from planproof_optimum.schedule.relaxation import priced_bound
from planproof_optimum.schedule.remaining_game import RemainingGame
from tests.services.optimum.schedule.exhaustive import best_npv, tiny_game


def test_no_play_beats_the_priced_bound():
    for seed in range(40):
        desk = Desk(tiny_game(f"priced/{seed}", (30, 10**6, 10**13)[seed % 3]))
        desk.step(seed % 4)
        remaining = RemainingGame(desk.instance, position_of(desk))
        best = best_npv(desk) - remaining.floor
        assert priced_bound(remaining.shop, best * 9 // 10, Budget()) >= best


def test_prices_close_half_of_the_gap_that_ignoring_clashes_leaves():
    game = draw_game("priced", "gap", 8)
    shop = RemainingGame(game, position_of(Desk(game))).shop
    best = search(shop, Budget()).gain
    assert best <= priced_bound(shop, best, Budget()) < (best + shop.ceiling) / 2
