"""Notices that this process did not run for a time, as after Ctrl-Z or while its machine slept."""

import os
import threading
import time
from functools import cache

_TICK_SECONDS = 1.0
_SHORTEST_SECONDS = 5.0  # a busy machine can delay a tick


class _Ticker:
    def __init__(self) -> None:
        self._lock, self._last, self._missed = threading.Lock(), time.time(), 0.0
        threading.Thread(target=self._keep_on, name="suspensions", daemon=True).start()

    def tick(self) -> float:
        with self._lock:
            last, self._last = self._last, time.time()  # the monotonic clock stands still while a machine sleeps
            if (gap := self._last - last) > _SHORTEST_SECONDS:
                self._missed += gap
            return self._missed

    def _keep_on(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            self.tick()


@cache
def _ticker(pid: int) -> _Ticker:
    """A forked process inherits no thread, so it gets its own."""
    return _Ticker()


def suspended_seconds() -> float:
    """In all, since this was first asked."""
    return _ticker(os.getpid()).tick()
