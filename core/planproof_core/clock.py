"""The one place where a game's time is read. The rules take it as an argument."""

import time


def wall_clock() -> int:
    """Milliseconds since the Unix epoch."""
    return time.time_ns() // 1_000_000
