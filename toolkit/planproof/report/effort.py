"""The effort that agents took to reach a score: one agent's medians, and a paired verdict on two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high
from typing import Literal

from planproof.harness.effort_curve import MILESTONES, CurvePoint, Unit, doublings, first_reaching
from planproof.harness.intervals import Estimate
from planproof.harness.score_points import POINTS
from planproof.harness.significance import Tally, judge

Curve = Sequence[CurvePoint]
# `judge` takes shares from 0 to 1, which here span this many doublings around a task's middle. Its least spread is
# then that of one task differing by one doubling, and a trial with no curve may have been 32 times off either way.
_SPAN = 10
_VERDICTS: dict[str, Literal["more", "less"]] = {"better": "more", "worse": "less"}


@dataclass(frozen=True, slots=True)
class Milestone:
    """The efforts are medians over all trials, so they are None unless over half of those reached the score."""

    score: float  # in points
    trials: int
    reached: int
    minutes: float | None
    output_tokens: int | None


@dataclass(frozen=True, slots=True)
class Curves:
    """One agent's trials of one task."""

    known: Sequence[Curve]
    unknown: int = 0  # errors, damaged trials and those that have no curve


@dataclass(frozen=True, slots=True)
class EffortJudgement:
    score: float  # in points: the effort is that of first reaching it
    unit: Unit
    tasks: int
    ratio: Estimate  # the candidate's effort over the baseline's, as a geometric mean over tasks
    verdict: Literal["less", "more", "undecided"]
    withheld: bool  # the verdict is undecided, because trials with no curve could have changed it
    censored: int  # trials that never reached the score


def milestones_of(curves: Sequence[Curve]) -> tuple[Milestone, ...]:
    return tuple(_milestone(curves, score) for score in MILESTONES) if curves else ()


def judge_effort(tasks: Sequence[tuple[Curves, Curves]]) -> EffortJudgement | None:
    """`tasks` has the baseline's curves and then the candidate's. None if no trial of a shared task got far enough."""
    sides = [[curve for pair in tasks if all(one.known for one in pair) for curve in pair[at].known] for at in (0, 1)]
    every = [*sides[0], *sides[1]]
    if not _count_reaching(every, MILESTONES[0]):
        return None
    common = [score for score in MILESTONES if all(2 * _count_reaching(side, score) >= len(side) for side in sides)]
    score = max(common, default=MILESTONES[0])
    unit: Unit = "output_tokens" if all(map(_is_metered, every)) else "minutes"
    judged = judge([_tallies(pair, score, unit) for pair in tasks])
    gap = judged.difference
    assert gap and gap.low is not None and gap.high is not None
    ratio = Estimate(*(2 ** (points / POINTS * _SPAN) for points in (gap.value, gap.low, gap.high)))
    verdict, censored = _VERDICTS.get(judged.verdict) or "undecided", len(every) - _count_reaching(every, score)
    return EffortJudgement(POINTS * score, unit, judged.tasks, ratio, verdict, judged.withheld, censored)


def _is_metered(curve: Curve) -> bool:
    return bool(curve[-1].output_tokens)


def _tallies(pair: tuple[Curves, Curves], score: float, unit: Unit) -> tuple[Tally, Tally]:
    """Efforts are rounded up to the marks, as finely as the copies show them for every agent alike.

    A trial that never reached the score is put one mark beyond all the others, however soon it stopped.
    """

    def mark(curve: Curve) -> int:
        return doublings(getattr(first_reaching(curve, score) or curve[-1], unit) or 0)

    beyond = 1 + max((mark(curve) for side in pair for curve in side.known), default=0)
    marks = [[mark(curve) if first_reaching(curve, score) else beyond for curve in side.known] for side in pair]
    middle = (min(both := [*marks[0], *marks[1]] or [0]) + max(both)) / 2
    shares = [tuple(min(1.0, max(0.0, 0.5 + (one - middle) / _SPAN)) for one in side) for side in marks]
    return Tally(shares[0], pair[0].unknown), Tally(shares[1], pair[1].unknown)


def _count_reaching(curves: Sequence[Curve], score: float) -> int:
    return sum(first_reaching(curve, score) is not None for curve in curves)


def _milestone(curves: Sequence[Curve], score: float) -> Milestone:
    reached, minutes, tokens = _count_reaching(curves, score), None, None
    if 2 * reached > len(curves):
        points = [first_reaching(curve, score) for curve in curves]
        minutes = median_high(point.minutes if point else math.inf for point in points)
        if all(map(_is_metered, curves)):
            tokens = int(median_high((point.output_tokens or 0) if point else math.inf for point in points))
    return Milestone(POINTS * score, len(curves), reached, minutes, tokens)
