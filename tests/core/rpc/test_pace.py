import asyncio

import pytest

from planproof_core.rpc.http2.pace import SlowLane


def test_the_slow_lane_reads_each_connection_in_turn_for_a_fifth_of_the_time(monkeypatch):
    timers, turns, lane = [], [], SlowLane()

    class Loop:
        def call_later(self, seconds, action):
            timers.append((seconds, action))

    def reader(name):
        def read(seconds):
            turns.append((name, seconds))
            lane.join(read)
            return seconds

        return read

    monkeypatch.setattr(asyncio, "get_running_loop", Loop)
    for read in (reader("a"), gone := reader("gone"), reader("b")):
        lane.join(read)
    lane.leave(gone)
    for number in range(6):
        assert len(timers) == number + 1
        timers[-1][1]()
    assert [name for name, _ in turns] == list("ababab")
    assert sum(seconds for seconds, _ in timers) == pytest.approx(4 * sum(seconds for _, seconds in turns))
