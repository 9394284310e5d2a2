from contextlib import suppress

import pytest

from planproof_core.errors import Overloaded
from planproof_core.rpc.budgets import CPU_BURST_SECONDS, RATE_BURST_SECONDS, Budgets, rest_after
from planproof_core.rpc.defaults import GAME_CALLS


class Clock:
    wall = 0.0

    def budgets(self, **limits):
        return Budgets(now=lambda: self.wall, **limits)

    def admitted(self, budgets, tries, cpu_seconds=0.0, game="game"):
        count = 0
        for _ in range(tries):
            with suppress(Overloaded):
                budgets.charge(account := budgets.open(game), cpu_seconds, 0)
                account.close()
                count += 1
        return count


def test_a_game_gets_one_burst_and_then_its_rate_however_often_it_is_refused():
    budgets = (clock := Clock()).budgets(rate=4)
    assert clock.admitted(budgets, 500) == 4 * RATE_BURST_SECONDS
    clock.wall += 2
    assert clock.admitted(budgets, 500) == 8
    clock.wall += 1_000
    assert clock.admitted(budgets, 500) == 4 * RATE_BURST_SECONDS


def test_a_game_gets_one_burst_of_cpu_and_then_its_share_and_takes_none_of_anothers():
    budgets = (clock := Clock()).budgets(cpu=0.25)
    assert clock.admitted(budgets, 500, cpu_seconds=1) == 0.25 * CPU_BURST_SECONDS
    assert clock.admitted(budgets, 5, cpu_seconds=1, game="other") == 5
    clock.wall += 8
    assert clock.admitted(budgets, 500, cpu_seconds=1) == 2


def test_a_game_has_only_so_many_calls_open():
    budgets = Budgets()
    accounts = [budgets.open("game") for _ in range(GAME_CALLS)]
    with pytest.raises(Overloaded, match=f"{GAME_CALLS} calls open"):
        budgets.open("game")
    budgets.open("other")
    accounts[0].close()
    assert budgets.open("game").open_calls == GAME_CALLS


def test_a_game_rests_after_a_heavy_request_and_no_other_game_does():
    assert [rest_after(*request) for request in ((0.002, 32_000), (0.252, 0), (60, 0), (0, 2_032_000))] == [0, 1, 1, 2]
    budgets = (clock := Clock()).budgets(cpu=0.1)
    ours, theirs = budgets.open("game"), budgets.open("other")
    budgets.charge(ours, 0.252, 2_032_000)
    clock.wall += 1
    assert (budgets.rest_left(ours), budgets.rest_left(theirs)) == (2, 0)


def test_quiet_games_are_forgotten_and_one_with_an_open_call_is_not():
    budgets = (clock := Clock()).budgets(rate=4)
    waiting = budgets.open("waiting")
    for number in range(10_000):
        clock.wall += 0.01
        clock.admitted(budgets, 1, game=f"game-{number}")
    assert len(budgets._accounts) <= 1_024 and budgets.open("waiting") is waiting
