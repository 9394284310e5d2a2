"""Where a server's threads wait for clients that it cannot trust to be quick.

gRPC gives a call a thread before its request has arrived, so a client that never sends one would keep that thread.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

PLACES = 128
LONGEST_WAIT = 10.0  # seconds

EndWait = Callable[[], object]


class Lobby:
    """A limited number of waits. When one more begins, the oldest is ended, so a prompt client always gets in."""

    def __init__(self, places: int = PLACES, now: Callable[[], float] = time.monotonic) -> None:
        self.places = places
        self._now = now
        self._since: dict[EndWait, float] = {}  # oldest first
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._since)

    @contextmanager
    def waiting(self, end: EndWait) -> Iterator[None]:
        """Hold a place for the block. Another thread may call `end`, which must make the block finish."""
        with self._lock:
            self._since[end] = self._now()
            if crowded := len(self._since) > self.places:
                del self._since[end_oldest := next(iter(self._since))]
        if crowded:
            end_oldest()
        try:
            yield
        finally:
            with self._lock:
                self._since.pop(end, None)

    def end_overdue(self) -> None:
        """End the waits that have lasted LONGEST_WAIT."""
        with self._lock:
            began_by = self._now() - LONGEST_WAIT
            overdue = [end for end, since in self._since.items() if since <= began_by]
        for end in overdue:
            end()
