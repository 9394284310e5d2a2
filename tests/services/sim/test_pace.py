from contextlib import suppress

from planproof_core.errors import Overloaded
from planproof_sim.pace import BURST_SECONDS, Pace


def admitted(pace, tries):
    count = 0
    for _ in range(tries):
        with suppress(Overloaded):
            pace.admit("game")
            count += 1
    return count


def test_a_game_gets_one_burst_and_then_its_rate_however_often_it_is_refused():
    now = [0.0]
    pace = Pace(4, lambda: now[0])
    assert admitted(pace, 500) == 4 * BURST_SECONDS
    now[0] += 2
    assert admitted(pace, 500) == 8
    now[0] += 1_000
    assert admitted(pace, 500) == 4 * BURST_SECONDS


def test_quiet_games_are_forgotten():
    now = [0.0]
    pace = Pace(4, lambda: now[0])
    for number in range(10_000):
        now[0] += 0.01
        pace.admit(f"game-{number}")
    assert len(pace) <= 1_024
