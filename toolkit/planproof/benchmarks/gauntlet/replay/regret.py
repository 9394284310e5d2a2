"""Weekly regret: how far each week lowered the best final NPV that could still be reached.

best(t) never rises, starts at the optimum and ends at the game's own NPV. So each week's value caps the next, and a
search is needed only where the agent left the best plan and something was still there to lose.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

from planproof.benchmarks.gauntlet.replay.history import History, Week
from planproof.benchmarks.gauntlet.replay.losses import closing_weeks
from planproof_core.errors import Fault
from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.outcome import Standing
from planproof_core.gauntlet.proof import Booking, Solution
from planproof_core.gauntlet.scheduling.problem import Position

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


@dataclass(frozen=True, slots=True)
class Difference:
    who: str  # founders, or a gatekeeper
    played: str
    instead: str
    why: str  # the kind of order behind it
    turn: int | None  # that gave the order


@dataclass(frozen=True, slots=True)
class FounderEnd:
    week: int
    standing: Standing


@dataclass(frozen=True, slots=True)
class Change:
    """A founder's end under the best plan before the week, and under the best plan after it."""

    founder: str
    before: FounderEnd
    after: FounderEnd
    dollars: int


@dataclass(frozen=True, slots=True)
class WorstWeek:
    week: int
    low: int  # the regret's bounds
    high: int
    differences: tuple[Difference, ...]
    changes: tuple[Change, ...]  # the worst first; they sum to minus the regret. Empty for an unproved week


def explain_week(week: int, history: History, best: Sequence[Best]) -> WorstWeek:
    played, (before, after) = history.weeks[week], best[week : week + 2]
    differences = () if before.schedule is None else tuple(_differences(played, before.schedule))
    changes = sorted(_changes(history, week, before, after), key=lambda change: change.dollars)
    low, high = Regret.of((before, after)).bounds[0]
    return WorstWeek(week, low, high, differences, tuple(changes))


def _differences(week: Week, plan: Schedule) -> Iterator[Difference]:
    now, closes = week.position.week, closing_weeks(plan)
    for name, turn in week.drops.items():
        if name in closes:
            yield Difference(name, "dropped", f"keep, to close in week {closes[name]}", "", turn)
    for choice in week.choices:
        ahead = [review for review in plan if review.gatekeeper == choice.gatekeeper]
        wanted = min(ahead, key=lambda review: review.start, default=None)
        if choice.review != (wanted if wanted and wanted.start == now else None):
            yield Difference(choice.gatekeeper, choice.action, _wish(wanted, now), choice.reason.value, choice.turn)
    if kept := [p.founder for p in week.position.open if p.founder not in week.drops and p.founder not in closes]:
        yield Difference(", ".join(kept), "kept", "drop", "no order", None)


def _wish(review: Booking | None, now: int) -> str:
    if review is None:
        return "stay free"
    return f"start {review.founder}" if review.start == now else f"wait for {review.founder} in week {review.start}"


def _changes(history: History, week: int, before: Best, after: Best) -> Iterator[Change]:
    known = before.schedule is not None and (after.schedule is not None or after.low == history.npv)
    if not (known and before.proved and after.proved):
        return
    olds, news = _fates(history, week, before), _fates(history, week + 1, after)
    for founder in history.instance.founders:
        old, new = olds[founder.name], news[founder.name]
        value = partial(founder_value, founder.round, founder.burn, history.instance.hurdle_rate)
        if gain := value(new.week, new.standing is Standing.CLOSED) - value(old.week, old.standing is Standing.CLOSED):
            yield Change(founder.name, old, new, gain)


def _fates(history: History, week: int, best: Best) -> dict[str, FounderEnd]:
    """How each founder ends if the best plan takes over at the start of `week`."""
    fates = {end.name: FounderEnd(end.since, end.standing) for end in history.ends}
    if best.schedule is not None:
        for progress in history.weeks[week].position.open:
            fates[progress.founder] = FounderEnd(week, Standing.DROPPED)
        fates |= {name: FounderEnd(close, Standing.CLOSED) for name, close in closing_weeks(best.schedule).items()}
    return fates
