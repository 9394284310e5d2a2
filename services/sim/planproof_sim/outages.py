"""Counts the turns that the store failed to save. The counts are in memory, since the store is what failed."""

import threading
from collections.abc import Callable

_GAMES = 100_000  # remembered; those that failed longest ago are forgotten first
_ONGOING_MS = 5_000


class Outages:
    def __init__(self, now_ms: Callable[[], int]) -> None:
        self._now_ms = now_ms
        self._failed: dict[str, int] = {}
        self._ongoing_until = 0
        self._lock = threading.Lock()

    def note_outage(self, game_id: str) -> None:
        self.count_failure(game_id)
        self._ongoing_until = self._now_ms() + _ONGOING_MS

    def count_failure(self, game_id: str) -> None:
        with self._lock:
            self._failed[game_id] = self._failed.pop(game_id, 0) + 1
            if len(self._failed) > _GAMES:
                del self._failed[next(iter(self._failed))]

    def note_success(self) -> None:
        self._ongoing_until = 0

    def failed_turns(self, game_id: str) -> int:
        return self._failed.get(game_id, 0)

    def ongoing(self) -> bool:
        """Whether a turn has just failed and none has been stored since. A nearly full disk may still take a probe."""
        return self._now_ms() < self._ongoing_until
