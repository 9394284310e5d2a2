"""How long a search may go on: by the clock, or by a count of work where the result must repeat."""

import math
import time
from collections.abc import Callable


def never() -> bool:
    return False


class Budget:
    """`work` is in CP-SAT's deterministic seconds. `stopped` is polled, and ends the budget once it is true."""

    def __init__(self, *, seconds: float = math.inf, work: float = math.inf, stopped: Callable[[], bool] = never):
        self.work = work  # what is left
        self._deadline = time.monotonic() + seconds
        self._stopped = stopped
        self._whole: Budget | None = None

    def share(self, fraction: float, *, most_work: float = math.inf) -> "Budget":
        """A part of what is left. What it does not use stays with the whole."""
        seconds = (self._deadline - time.monotonic()) * fraction
        part = Budget(seconds=seconds, work=min(self.work * fraction, most_work), stopped=self._stopped)
        part._whole = self
        return part

    def spend(self, work: float) -> None:
        self.work -= work
        if self._whole:
            self._whole.spend(work)

    def over(self) -> bool:
        return self.work <= 0 or time.monotonic() >= self._deadline or self._stopped()
