"""What is left of a game, as a job shop with optional jobs: whom to keep, and when each of their reviews starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.outcome import Standing
from planproof_core.gauntlet.proof import Booking
from planproof_core.gauntlet.simulation import NOBODY, Desk

# For each job, the week in which each of its reviews starts. None drops the founder now.
Timetable = tuple[tuple[int, ...] | None, ...]


@dataclass(frozen=True, slots=True)
class Progress:
    founder: str
    started: int  # how many reviews, a running one included


@dataclass(frozen=True, slots=True)
class Position:
    """A game at the start of a week. Standing orders are no part of it, since any of them can still be replaced."""

    week: int
    settled: int  # the NPV of the founders who have ended
    open: tuple[Progress, ...]
    running: tuple[Booking, ...]  # ended founders' reviews too


def position_of(desk: Desk) -> Position:
    founders, gatekeepers = desk.instance.founders, desk.instance.gatekeepers
    return Position(
        desk.week,
        desk.npv(),
        tuple(
            Progress(founder.name, desk.finished[f] + (desk.standing[f] is Standing.IN_REVIEW))
            for f, founder in enumerate(founders)
            if desk.is_open(f)
        ),
        tuple(
            Booking(founders[f].name, gatekeepers[g], start=desk.busy_since[g], end=desk.busy_until[g])
            for g, f in enumerate(desk.reviewing)
            if f != NOBODY
        ),
    )


@dataclass(frozen=True, slots=True)
class Prospect:
    """An open founder, by true or believed numbers."""

    round: int
    burn: int
    runway: int
    ready: int  # the present week, or the end of their running review
    route: tuple[tuple[int, int], ...]  # (gatekeeper, weeks) of the reviews still to start


class Operation(NamedTuple):
    """A review still to start, and the weeks between which it can."""

    gatekeeper: int
    weeks: int
    earliest: int
    latest: int


@dataclass(frozen=True, slots=True)
class Job:
    steps: tuple[Operation, ...]
    first_close: int  # if nobody else were kept
    gains: tuple[int, ...]  # over a drop now, for a close in first_close, first_close + 1, …; positive, never rising

    def close(self, starts: Sequence[int]) -> int:
        return starts[-1] + self.steps[-1].weeks if self.steps else self.first_close

    def gain(self, starts: Sequence[int] | None) -> int:
        return 0 if starts is None else self.gains[self.close(starts) - self.first_close]


@dataclass(frozen=True, slots=True)
class Shop:
    jobs: tuple[Job, ...]  # in step with the prospects; one that can gain nothing has no steps and no gains
    all_dropped: int  # the prospects' value if all are dropped now

    @property
    def ceiling(self) -> int:
        """The gain if nobody ever had to wait for another."""
        return sum(job.gains[0] for job in self.jobs if job.gains)

    def gain(self, plan: Timetable) -> int:
        return sum(job.gain(starts) for job, starts in zip(self.jobs, plan, strict=True))

    def by_gatekeeper(self) -> list[list[tuple[int, int]]]:
        """Each gatekeeper's reviews, as (job, step) indexes."""
        reviews: dict[int, list[tuple[int, int]]] = {}
        for j, job in enumerate(self.jobs):
            for k, step in enumerate(job.steps):
                reviews.setdefault(step.gatekeeper, []).append((j, k))
        return list(reviews.values())


@dataclass(frozen=True, slots=True)
class Incumbent:
    plan: Timetable
    gain: int
    bound: int  # no plan gains more

    @property
    def proved(self) -> bool:
        return self.gain == self.bound


def shop_of(prospects: Sequence[Prospect], week: int, busy_until: Mapping[int, int], hurdle_rate: float) -> Shop:
    """The shop at the start of `week`. A founder who will not close is best dropped now, as burn only adds up."""
    reachable = [p for p in prospects if p.ready + sum(weeks for _, weeks in p.route) <= p.runway]
    # Closing later is never worth more, so some best plan leaves no week in which every gatekeeper idles.
    horizon = max([week, *busy_until.values(), *(p.ready for p in reachable)])
    horizon += sum(weeks for p in reachable for _, weeks in p.route)
    dropped = [founder_value(p.round, p.burn, hurdle_rate, week, closed=False) for p in prospects]
    jobs = [_job(p, value, busy_until, horizon, hurdle_rate) for p, value in zip(prospects, dropped, strict=True)]
    return Shop(tuple(jobs), sum(dropped))


def _job(prospect: Prospect, dropped: int, busy_until: Mapping[int, int], horizon: int, hurdle_rate: float) -> Job:
    earliest, first_close = [], prospect.ready
    for gatekeeper, weeks in prospect.route:
        earliest.append(max(first_close, busy_until.get(gatekeeper, 0)))
        first_close = earliest[-1] + weeks

    gains = []
    for close in range(first_close, min(prospect.runway, horizon if prospect.route else first_close) + 1):
        gain = founder_value(prospect.round, prospect.burn, hurdle_rate, close, closed=True) - dropped
        if gain <= 0:
            break
        gains.append(gain)
    if not gains:
        return Job((), first_close, ())

    steps, latest = [], first_close + len(gains) - 1
    for (gatekeeper, weeks), start in zip(reversed(prospect.route), reversed(earliest), strict=True):
        latest -= weeks
        steps.append(Operation(gatekeeper, weeks, start, latest))
    return Job(tuple(reversed(steps)), first_close, tuple(gains))
