"""Three CP-SAT models of a job shop. Each is exact; they differ in which shops they prove quickly.

None uses `no_overlap`. With optional intervals CP-SAT 9.15 sometimes calls a wrong value optimal, even on twelve
founders at one gatekeeper; tests/core/gauntlet/scheduling/test_cpsat_models.py holds that game.
"""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from planproof_core.errors import Fault
from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.cpsat import FALSE, Model
from planproof_core.gauntlet.scheduling.problem import Incumbent, Operation, Shop, Timetable

_Review = tuple[int, int]  # (job, step)


class Encoding(ABC):
    """A model whose objective is the plan's gain."""

    settings: str

    def __init__(self, shop: Shop) -> None:
        self.shop = shop
        self.model = Model()
        self.kept = [self.model.variable() if job.gains else FALSE for job in shop.jobs]
        self.objective: dict[int, int] = {}

    def solve(self, plan: Timetable, budget: Budget, enough: float = math.inf) -> Incumbent:
        """A plan at least as good as `plan`, which must be feasible."""
        gain, hint = self.shop.gain(plan), {}
        for j, starts in enumerate(plan):
            if self.kept[j] != FALSE:
                hint[self.kept[j]] = int(starts is not None)
            for k, start in enumerate(starts or ()):
                hint |= self._starting(j, k, start)
        run = self.model.maximise(
            self.objective, budget, above=gain - 1, hint=hint, enough=enough, settings=self.settings
        )
        if run.values:
            plan = self._plan(run.values)
        found = Incumbent(plan, self.shop.gain(plan), self.shop.ceiling if run.bound is None else run.bound)
        if not gain <= found.gain <= found.bound:
            raise Fault(f"CP-SAT bounded the gain by {found.bound}, beside plans that gain {gain} and {found.gain}.")
        return found

    def _plan(self, values: Sequence[int]) -> Timetable:
        return tuple(
            tuple(self._start(j, k, values) for k in range(len(job.steps))) if job.gains and values[kept] else None
            for j, (job, kept) in enumerate(zip(self.shop.jobs, self.kept, strict=True))
        )

    @abstractmethod
    def _start(self, j: int, k: int, values: Sequence[int]) -> int:
        """The week in which a kept founder's review starts, in a solution."""

    @abstractmethod
    def _starting(self, j: int, k: int, week: int) -> dict[int, int]:
        """The values of the variables when the review starts in that week."""

    def _step(self, review: _Review) -> Operation:
        return self.shop.jobs[review[0]].steps[review[1]]

    def _ladder(self, j: int, rungs: int) -> list[int]:
        """Literals for "kept, and it has happened by week t", one a week. The last is "kept" itself."""
        ladder = [*(self.model.variable() for _ in range(rungs - 1)), self.kept[j]]
        for sooner, later in pairwise(ladder):
            self.model.clause(~sooner, later)
        return ladder

    def _earn(self, j: int, closed_by: Sequence[int]) -> None:
        """Having closed by a week earns what the next week would have cost."""
        for literal, (gain, next_gain) in zip(closed_by, pairwise((*self.shop.jobs[j].gains, 0)), strict=True):
            if gain != next_gain:
                self.objective[literal] = gain - next_gain


class _Weekly(Encoding):
    """A literal for "this review has started by week t", and no integer variable."""

    def __init__(self, shop: Shop) -> None:
        super().__init__(shop)
        self._ladders: dict[_Review, list[int]] = {}
        for j, job in enumerate(shop.jobs):
            for k, step in enumerate(job.steps):
                self._ladders[j, k] = self._ladder(j, step.latest - step.earliest + 1)
                if k:
                    self._follow_route(j, k)
            if job.gains:
                self._earn(j, self._ladders[j, len(job.steps) - 1] if job.steps else [self.kept[j]])

    def _started(self, review: _Review, week: int) -> int:
        ladder, rung = self._ladders[review], week - self._step(review).earliest
        return FALSE if rung < 0 else ladder[min(rung, len(ladder) - 1)]

    def _follow_route(self, j: int, k: int) -> None:
        before, step = self._step((j, k - 1)), self._step((j, k))
        for week in range(step.earliest, step.latest):
            self.model.clause(~self._started((j, k), week), self._started((j, k - 1), week - before.weeks))

    def _start(self, j: int, k: int, values: Sequence[int]) -> int:
        return self._step((j, k)).latest + 1 - sum(values[literal] for literal in self._ladders[j, k])

    def _starting(self, j: int, k: int, week: int) -> dict[int, int]:
        return {literal: int(t >= week) for t, literal in enumerate(self._ladders[j, k], self._step((j, k)).earliest)}


class Clauses(_Weekly):
    """A literal for which of two reviews comes first, and clauses alone. The fastest for generated games."""

    settings = "linearization_level:0 variable_activity_decay:0.95"

    def __init__(self, shop: Shop) -> None:
        super().__init__(shop)
        for a, b in rivals(shop):
            a_first = self.model.variable()
            self._precede(a, b, a_first)
            self._precede(b, a, ~a_first)

    @staticmethod
    def size(shop: Shop) -> int:
        """About how many clauses it would take."""
        return sum(len(shop.jobs[a[0]].gains) + len(shop.jobs[b[0]].gains) for a, b in rivals(shop))

    def _precede(self, a: _Review, b: _Review, when: int) -> None:
        """If b has started by a week, a has finished by then. A dropped founder can always be put second."""
        first, second = self._step(a), self._step(b)
        soonest = min(max(second.earliest, first.earliest + first.weeks - 1), second.latest)
        for week in range(soonest, min(second.latest, first.latest + first.weeks - 1) + 1):
            self.model.clause(~when, ~self._started(b, week), self._started(a, week - first.weeks))


class Capacity(_Weekly):
    """At most one review a gatekeeper-week, with the LP on. Its bound is tight for many founders on short routes."""

    settings = "linearization_level:2 add_lp_constraints_lazily:false root_lp_iterations:100000"

    def __init__(self, shop: Shop) -> None:
        super().__init__(shop)
        for reviews in shop.by_gatekeeper():
            running: dict[int, dict[int, int]] = defaultdict(dict)
            for review in reviews:
                step = self._step(review)
                for week in range(step.earliest, step.latest + step.weeks):
                    running[week][self._started(review, week)] = 1
                    if (finished := self._started(review, week - step.weeks)) != FALSE:
                        running[week][finished] = -1
            for terms in running.values():
                self.model.linear(terms, high=1)


class Integers(Encoding):
    """An integer for each start, so that its size hardly grows with the runways."""

    settings = "linearization_level:0"

    def __init__(self, shop: Shop) -> None:
        super().__init__(shop)
        self._starts = [[self.model.variable(step.earliest, step.latest) for step in job.steps] for job in shop.jobs]
        for j, job in enumerate(shop.jobs):
            for step, (start, next_start) in zip(job.steps, pairwise(self._starts[j]), strict=False):
                self.model.linear({next_start: 1, start: -1}, low=step.weeks)
            if job.gains:
                self._value_close(j)
        for a, b in rivals(shop):
            a_first = self.model.variable()
            self._precede(a, b, a_first)
            self._precede(b, a, ~a_first)

    def _precede(self, a: _Review, b: _Review, when: int) -> None:
        gap = {self._starts[b[0]][b[1]]: 1, self._starts[a[0]][a[1]]: -1}
        self.model.linear(gap, low=self._step(a).weeks, when=[when, self.kept[a[0]], self.kept[b[0]]])

    def _value_close(self, j: int) -> None:
        job = self.shop.jobs[j]
        closed_by = self._ladder(j, len(job.gains))
        for delay, literal in enumerate(closed_by[:-1]):
            last_start, week = self._starts[j][-1], job.steps[-1].earliest + delay
            self.model.linear({last_start: 1}, high=week, when=[literal])
            self.model.linear({last_start: 1}, low=week + 1, when=[~literal])
        self._earn(j, closed_by)

    def _start(self, j: int, k: int, values: Sequence[int]) -> int:
        return values[self._starts[j][k]]

    def _starting(self, j: int, k: int, week: int) -> dict[int, int]:
        return {self._starts[j][k]: week}


def rivals(shop: Shop) -> Iterator[tuple[_Review, _Review]]:
    """The pairs of reviews that could want one gatekeeper in the same week."""
    for reviews in shop.by_gatekeeper():
        steps = [(review, shop.jobs[review[0]].steps[review[1]]) for review in reviews]
        for (a, one), (b, other) in combinations(steps, 2):
            if one.earliest < other.latest + other.weeks and other.earliest < one.latest + one.weeks:
                yield a, b
