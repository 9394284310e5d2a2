"""The calls that are waiting for clients which a server cannot trust to be quick, and the memory that they hold."""

import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Protocol

ROOM = 128 * 2**20  # bytes
CALL_BYTES = 8 * 2**10  # that a call holds with no message
LONGEST_WAIT = 10.0  # seconds


class Waiter(Protocol):
    def cancel(self) -> None: ...


class Lobby:
    """When it is full the oldest call is cancelled, so a prompt client always gets in."""

    def __init__(self, now: Callable[[], float] = time.monotonic) -> None:
        self._now = now
        self._waits: OrderedDict[Waiter, tuple[float, int]] = OrderedDict()  # since when, and how many bytes
        self._held = 0

    def __len__(self) -> int:
        return len(self._waits)

    def hold(self, call: Waiter, message_bytes: int = 0) -> None:
        """Begin a call's wait, or say what it holds now."""
        since, before = self._waits.get(call) or (self._now(), 0)
        self._waits[call] = since, CALL_BYTES + message_bytes
        self._held += CALL_BYTES + message_bytes - before
        while self._held > ROOM:
            self._cancel_oldest()

    def leave(self, call: Waiter) -> None:
        self._held -= self._waits.pop(call, (0.0, 0))[1]

    def end_overdue(self) -> None:
        began_by = self._now() - LONGEST_WAIT
        while self._waits and next(iter(self._waits.values()))[0] <= began_by:
            self._cancel_oldest()

    def _cancel_oldest(self) -> None:
        self.leave(oldest := next(iter(self._waits)))
        oldest.cancel()
