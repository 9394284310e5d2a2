from planproof_core.rpc.http2.lobby import CALL_BYTES, LONGEST_WAIT, ROOM, Lobby


class Waiter:
    cancelled = False

    def cancel(self):
        self.cancelled = True


def test_a_wait_is_ended_when_it_is_overdue_however_its_request_trickles_in():
    now, old, new = [0.0], Waiter(), Waiter()
    lobby = Lobby(now=lambda: now[0])
    lobby.hold(old)
    now[0] += 1
    lobby.hold(new)
    lobby.hold(old, 100)
    now[0] += LONGEST_WAIT - 1
    lobby.end_overdue()
    assert (old.cancelled, new.cancelled, len(lobby)) == (True, False, 1)


def test_a_full_lobby_ends_its_oldest_calls_and_one_that_left_takes_no_room():
    lobby, calls = Lobby(), [Waiter() for _ in range(6)]
    lobby.hold(calls[0], ROOM // 2)
    lobby.leave(calls[0])
    for call in calls[1:]:
        lobby.hold(call, ROOM // 4 - CALL_BYTES)
    assert [call.cancelled for call in calls] == [False, True, False, False, False, False]
