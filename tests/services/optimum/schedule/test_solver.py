import random
from dataclasses import replace

import pytest

from planproof_core.errors import BadInput
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.proof import Booking, Status, holds, orders_for, proof_from
from planproof_core.gauntlet.scheduling.problem import Position, Progress, position_of
from planproof_core.gauntlet.simulation import Desk, play_out
from planproof_optimum.schedule import solver
from planproof_optimum.schedule.solver import ScheduleSolver
from tests.services.optimum.schedule.exhaustive import best_npv, best_over_orders, moves, tiny_game


def follow(desk, schedule):
    desk = desk.copy()
    for order in orders_for(desk.instance.founder_index, schedule):
        desk.obey(order)
    return desk


def after_polls(count):
    polls = iter(range(count))
    return lambda: next(polls, None) is None


@pytest.fixture
def searches(monkeypatch):
    calls, search = [], solver.search
    monkeypatch.setattr(solver, "search", lambda *args, **kwargs: calls.append(args) or search(*args, **kwargs))
    return calls


@pytest.mark.parametrize("dollars", [30, 10**6, 2**32, 10**13])
def test_the_optimum_agrees_with_exhaustive_search(dollars):
    for seed in range(40):
        game = tiny_game(f"{dollars}/{seed}", dollars)
        solution = ScheduleSolver().solve(game)
        assert (solution.status, solution.npv) == (Status.OPTIMAL, best_npv(Desk(game))), game
        assert holds(proof_from(solution, game), game)


@pytest.mark.parametrize(("size", "games"), [(6, 20), (7, 5), pytest.param(9, 6, marks=pytest.mark.long)])
def test_a_small_level_2_game_agrees_with_exhaustive_search(size, games):
    for seed in range(games):
        game = draw_game("crowded", f"exhaustive-{seed}", size, level=2)
        solution = ScheduleSolver().solve(game)
        assert (solution.status, solution.npv) == (Status.OPTIMAL, best_over_orders(game)), game


@pytest.mark.parametrize("warm", [False, True])
def test_the_best_from_any_position_agrees_with_exhaustive_search_and_can_be_played(warm):
    for seed in range(40):
        game, draw, seen, before = tiny_game(f"position/{seed}"), random.Random(seed), {}, None
        desk = Desk(game)
        while True:
            known = {"hint": before.schedule, "ceiling": before.bound} if warm and before else {}
            before = ScheduleSolver().solve_from(game, position_of(desk), **known)
            assert (before.status, before.npv) == (Status.OPTIMAL, best_npv(desk, seen)), (game, position_of(desk))
            played = follow(desk, before.schedule)
            played.step(None)
            assert played.npv() == before.npv
            if desk.over:
                break
            options = list(moves(desk))
            desk = draw.choices(options, [1 if option.week == desk.week else 4 for option in options])[0]


def test_a_dropped_founders_review_still_blocks_its_gatekeeper():
    ada = Founder("ada", 1000, 1, 20, (Review("lawyer", 5),))
    bo = Founder("bo", 1000, 10, 200, (Review("lawyer", 1),))
    game = Instance("blocked", 1, ("lawyer",), (ada, bo), "x", hurdle_rate=0)
    desk = Desk(game)
    desk.step(1)
    desk.obey(Drop(("ada",)))
    solution = ScheduleSolver().solve_from(game, position_of(desk))
    assert (solution.npv, solution.schedule) == (-1 + 1000 - 60, (Booking("bo", "lawyer", 5, 6),))


def test_a_game_in_millions_has_the_optimum_of_the_same_game_in_units():
    game = replace(draw_game("units", "scale", 8), hurdle_rate=0)
    scaled = [replace(f, round=f.round * 10**5, burn=f.burn * 10**5, cash=f.cash * 10**5) for f in game.founders]
    large = ScheduleSolver().solve(replace(game, founders=tuple(scaled)))
    assert (large.status, large.npv) == (Status.OPTIMAL, ScheduleSolver().solve(game).npv * 10**5)


def test_runways_of_two_thousand_weeks_are_proved():
    game = draw_game("patient", "long", 5)
    game = replace(game, founders=tuple(replace(f, cash=f.burn * 2000) for f in game.founders))
    solution = ScheduleSolver().solve(game)
    assert solution.status is Status.OPTIMAL
    assert {booking.founder for booking in solution.schedule} == set(game.founder_index)


def test_a_stopped_search_gives_a_playable_value_below_a_bound():
    game = draw_game("large", "stop", 20)
    solution = ScheduleSolver().solve(game, stopped=after_polls(5))
    assert solution.status is Status.FEASIBLE
    assert 0 < solution.npv < solution.bound
    assert play_out(game, orders_for(game.founder_index, solution.schedule)).npv() == solution.npv


def test_the_time_limit_ends_a_search():
    assert ScheduleSolver().solve(draw_game("large", "stop", 30), 0.05).status is Status.FEASIBLE


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_time_limit_must_be_positive(seconds):
    with pytest.raises(BadInput, match="time limit"):
        ScheduleSolver().solve(tiny_game(0), seconds)


def test_a_proof_is_remembered_by_content_whatever_the_name_and_the_noise(searches):
    game, solving = draw_game("one", "cache", 6), ScheduleSolver()
    assert solving.solve(game) == solving.solve(replace(game, name="other", noise_seed="other", noise=2.0))
    assert len(searches) == 1
    solving.solve(replace(game, hurdle_rate=0.2))
    assert len(searches) == 2


def test_the_least_recently_used_proof_is_forgotten_first(searches):
    solving = ScheduleSolver(remembered=2)
    for seed in "abacab":
        solving.solve(draw_game("game", seed, 4))
    assert len(searches) == 4


def test_an_unproved_answer_is_searched_again():
    game, solving = draw_game("again", "cache", 8), ScheduleSolver()
    assert solving.solve(game, stopped=lambda: True).status is Status.FEASIBLE
    assert solving.solve(game).status is Status.OPTIMAL


def test_optimal_play_needs_no_search_after_the_first_week():
    game, solving = draw_game("followed", "warm", 8), ScheduleSolver()
    optimum = best = solving.solve(game)
    desk = follow(Desk(game), best.schedule)
    while not desk.over:
        desk.step(1)
        best = solving.solve_from(game, position_of(desk), hint=best.schedule, ceiling=best.npv, stopped=lambda: True)
        assert (best.status, best.npv) == (Status.OPTIMAL, optimum.npv)


def test_a_wrong_ceiling_spoils_no_later_answer():
    game, solving = draw_game("misled", "ceiling", 8), ScheduleSolver()
    greedy, optimum = ScheduleSolver().solve(game, stopped=lambda: True), ScheduleSolver().solve(game)
    assert greedy.npv < optimum.npv
    solving.solve_from(game, position_of(Desk(game)), ceiling=greedy.npv)
    assert solving.solve(game).npv == optimum.npv
    with pytest.raises(BadInput, match="ceiling"):
        solving.solve_from(game, position_of(Desk(game)), ceiling=greedy.npv)


def test_a_nonsense_hint_changes_no_value():
    game, draw = draw_game("hinted", "hint", 6), random.Random(0)
    hint = [Booking(f.name, r.gatekeeper, draw.randint(-5, 9), 0) for f in game.founders for r in f.route]
    hinted = ScheduleSolver().solve_from(game, position_of(Desk(game)), hint=[*hint, Booking("who", "where", 0, 1)])
    assert hinted.npv == ScheduleSolver().solve(game).npv


@pytest.mark.parametrize(
    ("position", "cause"),
    [
        (Position(0, 0, (Progress("zed", 0),), ()), "open founders"),
        (Position(0, 0, (Progress("ada", 0), Progress("ada", 0)), ()), "named once"),
        (Position(-1, 0, (), ()), "outside the game"),
        (Position(1, 0, (Progress("ada", 2),), ()), "cannot be open"),
        (Position(9, 0, (Progress("ada", 0),), ()), "cannot be open"),
        (Position(1, 0, (Progress("ada", 0),), (Booking("ada", "lawyer", 0, 2),)), "cannot be open"),
        (Position(1, 0, (), (Booking("ada", "lawyer", 0, 10**9),)), "cannot be running"),
        (Position(1, 0, (), (Booking("ada", "notary", 0, 2),)), "busy gatekeepers"),
    ],
)
def test_an_impossible_position_is_refused(position, cause):
    ada = Founder("ada", 100, 1, 9, (Review("lawyer", 2), Review("angel", 1)))
    with pytest.raises(BadInput, match=cause):
        ScheduleSolver().solve_from(Instance("one", 1, ("lawyer", "angel"), (ada,), "x"), position)
