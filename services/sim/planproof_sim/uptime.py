"""When games could be played. Each sim keeps a heartbeat in the store, and a time that none covers was an outage."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from planproof_core.errors import Unavailable
from planproof_sim.store import Store

_BEAT_SECONDS = 2.0
_SILENCE_MS = 5_000  # a shorter one is no outage


class Heartbeat:
    """`is_failing` says that turns cannot be stored, though a write as small as a beat may be."""

    def __init__(self, store: Store, is_failing: Callable[[], bool], now_ms: Callable[[], int]) -> None:
        self._store, self._is_failing, self._now_ms = store, is_failing, now_ms
        self._first_ms = self._last_ms = 0  # of the beats since the last silence

    def beat(self) -> None:
        now = self._now_ms()
        first = self._first_ms if 0 <= now - self._last_ms <= _SILENCE_MS else now
        if not self._is_failing():
            with suppress(Unavailable):
                self._store.note_uptime(first, now)
                self._first_ms, self._last_ms = first, now

    @contextmanager
    def beating(self) -> Iterator[None]:
        def keep_on() -> None:
            while not stopping.wait(_BEAT_SECONDS):
                self.beat()

        stopping, thread = threading.Event(), threading.Thread(target=keep_on, name="heartbeat", daemon=True)
        self.beat()
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()


def outage_ms(store: Store, from_ms: int, to_ms: int) -> int:
    """The time in which no sim was up, for a game that began at `from_ms`. 0 if none with a heartbeat saw it begin."""
    spans = store.uptimes(from_ms - _SILENCE_MS, to_ms)
    if not spans or spans[0][0] > from_ms + _SILENCE_MS:
        return 0
    lost, covered = 0, from_ms
    for first, last in (*spans, (to_ms, to_ms)):
        lost += first - covered if first - covered > _SILENCE_MS else 0
        covered = max(covered, last)
    return lost
