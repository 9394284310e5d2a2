import random

from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.greedy import as_played, first_plan
from planproof_core.gauntlet.scheduling.problem import Prospect, shop_of
from planproof_core.gauntlet.scheduling.search import polish, search


def drawn(founders, gatekeepers, slack, seed=0):
    draw, prospects = random.Random(seed), []
    for _ in range(founders):
        route = tuple((g, draw.randint(1, 4)) for g in draw.sample(gatekeepers, len(gatekeepers)))
        runway = min(2000, sum(weeks for _, weeks in route) + draw.randint(1, slack))
        prospects.append(Prospect(draw.randint(10**6, 10**7), draw.randint(10, 1000), runway, 0, route))
    return prospects


def opening(prospects):
    return shop_of(prospects, 0, {}, 0.3)


def test_a_crowd_at_one_gatekeeper_is_proved():
    assert search(opening(drawn(30, [0], slack=50)), Budget(work=10)).proved


def test_founders_who_never_meet_are_proved_apart():
    desks = [drawn(5, [2 * n, 2 * n + 1], slack=6, seed=n) for n in range(20)]
    found = search(opening([prospect for desk in desks for prospect in desk]), Budget(work=10))
    assert found.proved
    assert found.gain == sum(search(opening(desk), Budget()).gain for desk in desks)


def test_the_largest_game_gets_a_playable_plan():
    shop = opening(drawn(100, range(50), slack=2000))
    found = search(shop, Budget(work=0.1))
    assert as_played(shop, found.plan) == found.plan
    assert shop.gain(first_plan(shop)) <= found.gain < found.bound


def test_polishing_finds_the_optimum_that_a_greedy_plan_misses():
    shop = opening(drawn(8, range(8), slack=10))
    best, greedy = search(shop, Budget()), first_plan(shop)
    assert shop.gain(greedy) < best.gain
    assert shop.gain(polish(shop, greedy, Budget(work=10), enough=best.gain)) == best.gain


def test_a_search_ends_at_a_plan_that_gains_enough():
    shop, budget = opening(drawn(20, range(20), slack=20)), Budget(work=10)
    enough = shop.gain(first_plan(shop)) + 1
    assert search(shop, budget, enough=enough).gain >= enough
    assert budget.work > 8


def test_work_spent_from_a_share_is_gone_from_the_whole():
    whole = Budget(work=4)
    half = whole.share(0.5)
    half.spend(2)
    assert (half.over(), whole.over(), whole.work) == (True, False, 2)
