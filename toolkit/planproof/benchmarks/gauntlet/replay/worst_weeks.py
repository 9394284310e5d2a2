"""Compares a week's play with the best plan from its start: where they differ, and whose value that changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from planproof.benchmarks.gauntlet.replay.history import History, Week
from planproof.benchmarks.gauntlet.replay.losses import closing_weeks
from planproof.benchmarks.gauntlet.replay.regret import Best, Regret, Schedule
from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.outcome import Standing
from planproof_core.gauntlet.proof import Booking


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
