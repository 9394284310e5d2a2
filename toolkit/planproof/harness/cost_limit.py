"""Starts a trial only when a run's cost limit is expected to cover it, since one that is cut off has no score."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean

from planproof.harness.agents import Interrupted, NotStarted
from planproof.harness.records import AgentRecord
from planproof_core.money import price

_POLL = 0.2  # seconds between looks at whether the run is stopping


@dataclass(kw_only=True)
class Bill:
    """What a command has spent so far, and the most that it may."""

    dollars: float = 0.0
    limit: float | None = None

    def __str__(self) -> str:
        return f"{price(self.dollars)} spent"

    def refusal(self) -> str:
        """Why no more may be spent, or nothing while the limit has not been reached."""
        is_used_up = self.limit is not None and self.dollars >= self.limit
        return f"The cost limit was reached, with {self}." if is_used_up else ""


class Budget:
    """A trial is expected to cost what the others of its benchmark did. Until one has a grade, they go one by one."""

    def __init__(self, bill: Bill | None = None) -> None:
        self._bill = bill or Bill()
        self._whole: dict[str, list[float]] = defaultdict(list)  # by benchmark, the dollars of each graded trial
        self._cut: dict[str, float] = defaultdict(float)  # and the most that one spent without reaching its end
        self._playing: list[str] = []
        self._changed = threading.Condition()

    def note(self, benchmark: str, agent: AgentRecord, *, graded: bool) -> None:
        """Learns from the last attempt at a trial, in this run or an earlier one."""
        with self._changed:
            if not graded:
                self._cut[benchmark] = max(self._cut[benchmark], agent.dollars or 0.0)
            elif agent.dollars is not None:
                self._whole[benchmark].append(agent.dollars)

    @contextmanager
    def covering(self, benchmark: str, agent: AgentRecord, stopping: threading.Event) -> Iterator[None]:
        """Waits until the limit has room for one more trial. Raises NotStarted if it never will."""
        with self._changed:
            while refusal := self._refusal(benchmark):
                if not self._playing:
                    raise NotStarted(refusal, agent)
                self._changed.wait(_POLL)
                if stopping.is_set():
                    raise Interrupted
            self._playing.append(benchmark)
        try:
            yield
        finally:
            with self._changed:
                self._playing.remove(benchmark)
                self._changed.notify_all()

    def _refusal(self, benchmark: str) -> str:
        bill, whole = self._bill, self._whole[benchmark]
        if bill.limit is None:
            return ""
        if self._playing:  # they would all be cut off together, so each is counted at the highest cost so far
            needed = sum(max(self._whole[each], default=float("inf")) for each in (*self._playing, benchmark))
            return "" if bill.dollars + needed <= bill.limit else "Trials under way may need what is left."
        expected = fmean(whole) if whole else self._cut[benchmark]
        if bill.dollars < bill.limit < bill.dollars + expected:
            return (
                f"The cost limit of {price(bill.limit)} would not cover another trial, with {bill}: "
                f"one costs {'about' if whole else 'more than'} {price(expected)}."
            )
        return bill.refusal()
