from contextlib import suppress

import pytest

from planproof_core.errors import Overloaded
from planproof_core.rpc.budgets import CPU_BURST_SECONDS, RATE_BURST_SECONDS, Budgets, rest_after
from planproof_core.rpc.defaults import GAME_CALLS


class Clocks:
    wall = cpu = 0.0

    def budgets(self, **limits):
        return Budgets(now=lambda: self.wall, cpu_clock=lambda: self.cpu, **limits)

    def compute(self, seconds):
        self.cpu += seconds

    def admitted(self, budgets, tries, cpu_seconds=0.0, game="game"):
        count = 0
        for _ in range(tries):
            with suppress(Overloaded):
                budgets.work(account := budgets.open(game), self.compute, cpu_seconds)
                budgets.close(account)
                count += 1
        return count


def test_a_game_gets_one_burst_and_then_its_rate_however_often_it_is_refused():
    budgets = (clocks := Clocks()).budgets(rate=4)
    assert clocks.admitted(budgets, 500) == 4 * RATE_BURST_SECONDS
    clocks.wall += 2
    assert clocks.admitted(budgets, 500) == 8
    clocks.wall += 1_000
    assert clocks.admitted(budgets, 500) == 4 * RATE_BURST_SECONDS


def test_a_game_gets_one_burst_of_cpu_and_then_its_share_and_takes_none_of_anothers():
    budgets = (clocks := Clocks()).budgets(cpu=0.25)
    assert clocks.admitted(budgets, 500, cpu_seconds=1) == 0.25 * CPU_BURST_SECONDS
    assert clocks.admitted(budgets, 5, cpu_seconds=1, game="other") == 5
    clocks.wall += 8
    assert clocks.admitted(budgets, 500, cpu_seconds=1) == 2


def test_a_game_has_only_so_many_calls_open():
    budgets = Budgets()
    accounts = [budgets.open("game") for _ in range(GAME_CALLS)]
    with pytest.raises(Overloaded, match=f"{GAME_CALLS} calls open"):
        budgets.open("game")
    budgets.open("other")
    budgets.close(accounts[0])
    assert budgets.open("game").open_calls == GAME_CALLS


def test_a_games_large_requests_are_spaced_by_their_size_and_hold_up_no_other_games():
    assert [rest_after(size) for size in (16_000, 96_000, 4_000_000)] == [0, 2, 5]
    budgets = (clocks := Clocks()).budgets()
    ours, theirs = budgets.open("game"), budgets.open("other")
    assert [budgets.admit_large(account, 2) for account in (ours, ours, theirs, ours)] == [0, 2, 0, 2]
    clocks.wall += 2
    assert [budgets.admit_large(ours, 2) for _ in range(2)] == [0, 2]


def test_quiet_games_are_forgotten_and_one_with_an_open_call_is_not():
    budgets = (clocks := Clocks()).budgets(rate=4)
    waiting = budgets.open("waiting")
    for number in range(10_000):
        clocks.wall += 0.01
        clocks.admitted(budgets, 1, game=f"game-{number}")
    assert len(budgets) <= 1_024 and budgets.open("waiting") is waiting
