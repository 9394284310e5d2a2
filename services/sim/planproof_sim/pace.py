"""A limit on how fast one game may send messages."""

import threading
import time
from collections.abc import Callable

from planproof_core.errors import Overloaded

BURST_SECONDS = 10.0  # a game that has been quiet may send this many seconds' worth at once

_FIRST_SWEEP = 1_024  # games remembered


class Pace:
    """A token bucket for each game, kept as the time at which it will be full again. A full one is forgotten."""

    def __init__(self, rate: float, now: Callable[[], float] = time.monotonic) -> None:
        self._rate = rate
        self._now = now
        self._full_at: dict[str, float] = {}
        self._sweep_at = _FIRST_SWEEP
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._full_at)

    def admit(self, game_id: str) -> None:
        with self._lock:
            now = self._now()
            owed = max(self._full_at.get(game_id, now) - now, 0.0)
            if owed >= BURST_SECONDS:
                raise Overloaded(f"A game may send {self._rate:g} messages a second, so this one was not read. Wait.")
            self._full_at[game_id] = now + owed + 1 / self._rate
            if len(self._full_at) > self._sweep_at:
                self._full_at = {game: full_at for game, full_at in self._full_at.items() if full_at > now}
                self._sweep_at = max(_FIRST_SWEEP, 2 * len(self._full_at))
