"""How much of its time an agent may lose to others' faults before a trial no longer measures it."""

LOST_WHEN_TIME_RAN_OUT = 0.05  # of the time that it played
_LOST_AT_MOST = 0.5  # of the clock: the board shows the time left, and an agent may have hurried


def is_too_much(lost: float, played: float, clock: float, *, out_of_time: bool) -> bool:
    """In seconds. A `clock` of 0 is off."""
    return 0 < _LOST_AT_MOST * clock < lost or (out_of_time and lost > LOST_WHEN_TIME_RAN_OUT * played)
