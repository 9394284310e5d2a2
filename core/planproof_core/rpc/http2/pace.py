"""Which connection is read next.

Reading costs a connection CPU time from its allowance, and a call that is worth answering earns some back. While the
allowance lasts it is read at once. After that it queues in the slow lane, which has only a share of the time. So
half-open calls, refused calls, pings and huge messages slow down their own senders, whatever form a flood takes.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable

# Seconds of CPU time.
FIRST_ALLOWANCE = 0.001
CALL_FEE = 0.0002  # for a call's handling, apart from its reading
EARNED = 0.001
LARGEST_ALLOWANCE = 0.01
_SLICE = 0.0005

_SLOW_SHARE = 0.2

Read = Callable[[float], float]  # reads for about so many seconds, and gives how many it took


class SlowLane:
    def __init__(self) -> None:
        self._readers: OrderedDict[Read, None] = OrderedDict()
        self._scheduled = False

    def join(self, read: Read) -> None:
        """It is read once, and joins again if it has more."""
        self._readers[read] = None
        if not self._scheduled:
            self._schedule(0.0)

    def leave(self, read: Read) -> None:
        self._readers.pop(read, None)

    def _schedule(self, seconds: float) -> None:
        self._scheduled = True
        asyncio.get_running_loop().call_later(seconds, self._read_slices)

    def _read_slices(self) -> None:
        spent = 0.0
        try:
            while self._readers and spent < _SLICE:
                spent += self._readers.popitem(last=False)[0](_SLICE - spent)
        finally:
            self._scheduled = False
            if self._readers or spent:
                self._schedule(spent * (1 / _SLOW_SHARE - 1))
