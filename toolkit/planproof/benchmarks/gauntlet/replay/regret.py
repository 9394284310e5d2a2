"""Weekly regret: how far each week lowered the best final NPV that could still be reached.

best(t) never rises, starts at the optimum and ends at the game's own NPV. So each week's value caps the next, and a
search is needed only where the agent left the best plan and something was still there to lose.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from planproof.benchmarks.gauntlet.replay.history import History, Week
from planproof_core.errors import Fault
from planproof_core.gauntlet.proof import Booking, Solution
from planproof_core.gauntlet.scheduling.position import Position

Schedule = tuple[Booking, ...]
# (position, hint, ceiling): the best that is known from there, or None if nothing is
PositionSolver = Callable[[Position, Schedule, int], Solution | None]


@dataclass(frozen=True, slots=True)
class Best:
    """best(t) lies from `low` to `high`. `schedule` earns `low`, and drops at once the open founders that it omits."""

    low: int
    high: int
    schedule: Schedule | None = None  # None: no plan is known that beats going on as the agent did this week

    @property
    def proved(self) -> bool:
        return self.low == self.high


@dataclass(frozen=True, slots=True)
class Regret:
    bounds: tuple[tuple[int, int], ...]  # each week's least and most

    @staticmethod
    def of(best: Sequence[Best]) -> "Regret":
        return Regret(tuple((max(0, now.low - then.high), now.high - then.low) for now, then in pairwise(best)))

    @property
    def by_week(self) -> list[int | None]:
        return [low if low == high else None for low, high in self.bounds]

    @property
    def unproved_weeks(self) -> int:
        return self.by_week.count(None)

    @property
    def worst_weeks(self) -> list[int]:
        """Those that are proved to have lost something, worst first."""
        return [week for _, week in sorted((-low, week) for week, (low, _) in enumerate(self.bounds) if low)]

    @property
    def worst_week(self) -> int | None:
        return next(iter(self.worst_weeks), None)


def best_by_week(history: History, optimal: History, search: PositionSolver) -> list[Best]:
    """best(t) at the start of each week, and last the NPV."""
    best = [Best(optimal.npv, optimal.npv, tuple(optimal.reviews))]
    hint = best[0].schedule or ()
    for before, week in pairwise(history.weeks):
        best.append(_next_best(best[-1], hint, before, week.position, history.npv, search))
        hint = best[-1].schedule or hint
    best.append(Best(history.npv, history.npv))
    for t in reversed(range(len(best) - 1)):
        if best[t].low < best[t + 1].low:
            best[t] = replace(best[t], low=best[t + 1].low, schedule=None)
        if best[t].low > best[t].high:
            raise Fault(f"Week {t} of {history.instance.name} can earn {best[t].low}, above its bound {best[t].high}.")
    return best


def _next_best(known: Best, hint: Schedule, before: Week, position: Position, npv: int, search: PositionSolver) -> Best:
    if known.high == npv:
        return Best(npv, npv)
    if known.proved and known.schedule is not None and _follows(before, known.schedule):
        return replace(known, schedule=tuple(review for review in known.schedule if review.end > position.week))
    found = search(position, hint, known.high)
    if found is None:
        return Best(npv, known.high)
    return Best(found.npv, min(found.bound, known.high), found.schedule)


def _follows(week: Week, schedule: Schedule) -> bool:
    """Whether the week kept the founders that the plan keeps, and started the reviews that it starts."""
    kept = {progress.founder for progress in week.position.open} - week.drops.keys()
    started = {review for review in schedule if review.start == week.position.week}
    return kept == {review.founder for review in schedule} and started == set(week.reviews)
