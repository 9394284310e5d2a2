"""Where charts put their marks. A position is a percentage of an axis."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import median

from planproof.harness.effort_curve import CurvePoint
from planproof.harness.intervals import Estimate
from planproof.harness.score_points import POINTS
from planproof.report.leaderboard import Leaderboard, Rank
from planproof.report.leaderboard_rows import LeaderboardRow
from planproof_core.money import price

_LOG_FROM = 20  # costs that differ by this factor get a logarithmic axis
_LETTER, _LINE = 1.2, 6  # the room that a name takes beside its dot: across for each letter, and up
_MOST_LETTERS = 40
_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]  # the first and the last are its ends
    logarithmic: bool = False

    def at(self, value: float) -> float:
        scaled = math.log if self.logarithmic else float
        start, end = scaled(self.ticks[0]), scaled(self.ticks[-1])
        return round(100 * (scaled(value) - start) / (end - start), 2)


FULL_SCORE = Axis(range(0, POINTS + 1, 20))


@dataclass(frozen=True)
class Dot:
    rank: Rank
    cost: float
    side: str  # left or right, and perhaps above or below, where there is room for its name


@dataclass(frozen=True)
class CostChart:
    unit: str
    spell: Callable[[float], str]
    across: Axis
    up: Axis
    dots: list[Dot]
    missing: list[Rank]  # that have no cost in this unit


_COSTS: dict[str, tuple[Callable[[LeaderboardRow], float | None], Callable[[float], str]]] = {
    "dollars": (lambda row: row.cost.dollars_each, price),
    "tokens": (lambda row: row.tokens_each, "{:,.0f}".format),
    "seconds": (
        lambda row: row.effort.seconds,
        lambda seconds: f"{seconds:,.0f} s" if seconds >= 100 else f"{seconds:.3g} s",
    ),
    "reasoning tokens": (lambda row: row.effort.reasoning_tokens, "{:,.0f}".format),
}


def score_axis(ranks: Sequence[Rank]) -> Axis:
    """An axis up to 100, from a round number below every interval and reference line."""
    lowest = min(min(rank.score.low or 0, *rank.row.references.values(), POINTS) for rank in ranks)
    return FULL_SCORE if lowest < 42 else Axis(range(int(lowest - 2) // 10 * 10, POINTS + 1, 10))


def cost_chart(board: Leaderboard, units: Sequence[str] = ("dollars", "tokens", "seconds")) -> CostChart | None:
    """Scores against costs, in the first of the units that any agent has. None if no agent has any."""
    for unit in units:
        cost_of, spell = _COSTS[unit]
        if costed := [(rank, cost) for rank in board.scored if (cost := cost_of(rank.row)) is not None]:
            across, up = _cost_axis([cost for _, cost in costed]), score_axis([rank for rank, _ in costed])
            spots = [(across.at(cost), up.at(rank.score.value)) for rank, cost in costed]
            sides = _sides(spots, [rank.label for rank, _ in costed])
            dots = [Dot(rank, cost, side) for (rank, cost), side in zip(costed, sides, strict=True)]
            return CostChart(unit, spell, across, up, dots, [p for p in board.scored if cost_of(p.row) is None])
    return None


def effort_points(curve: Sequence[CurvePoint], unit: str) -> list[dict[str, object]]:
    """A trial's curve as a line chart takes it. It has no points if that unit was not measured."""
    known = [(x, point.score) for point in curve if (x := getattr(point, unit)) is not None]
    return [{"x": x, "score": Estimate(POINTS * score, None, None)} for x, score in known]


def axis_for(values: Sequence[float]) -> Axis:
    """Logarithmic if most of the values would otherwise crowd at its start, as a row of doublings does."""
    least, most = min(values), max(values)
    if least > 0 and most >= _LOG_FROM * least and median(values) < most / 4:
        return _logarithmic(least, most)
    return _linear(least, most)


def short_number(number: float) -> str:
    """A label for an axis, such as 1.5k."""
    size, unit = next(((size, unit) for size, unit in _UNITS if abs(number) >= size), (1, ""))
    return f"{number / size:zg}{unit}"


def _cost_axis(costs: Sequence[float]) -> Axis:
    least, most = min(costs), max(costs)
    return _logarithmic(least, most) if least > 0 and most >= _LOG_FROM * least else _linear(0, most)


def _logarithmic(least: float, most: float) -> Axis:
    powers = range(math.floor(math.log10(least)), math.floor(math.log10(most)) + 2)
    return Axis([10.0**power for power in powers], logarithmic=True)


def _linear(least: float, most: float) -> Axis:
    span = max(most - least, abs(most) / 1e4) if most > least else abs(most) or 1
    unit = 10.0 ** math.floor(math.log10(span / 4))
    step = next(unit * size for size in (1, 2, 5, 10) if 5 * unit * size >= span)
    first = math.floor(least / step)
    return Axis([step * tick for tick in range(first, max(math.ceil(most / step), first + 1) + 1)])


def _sides(spots: Sequence[tuple[float, float]], names: Sequence[str]) -> Iterator[str]:
    """For each name in turn, the side of its dot that is free of dots and earlier names, if either is."""
    taken = [(x - _LETTER, x + _LETTER, y) for x, y in spots]
    for (x, y), name in zip(spots, names, strict=True):
        near, far = 2 * _LETTER, _LETTER * (3 + min(len(name), _MOST_LETTERS))
        heights = (("", y), (" below", y - _LINE), (" above", y + _LINE))
        sides = (("right", x + near, x + far), ("left", x - far, x - near))
        for (shift, height), (side, start, end) in product(heights, sides):
            crowded = any(start < to and since < end and abs(height - at) < 0.8 * _LINE for since, to, at in taken)
            if start >= 0 and end <= 100 and not crowded:
                taken.append((start, end, height))
                yield side + shift
                break
        else:
            yield ""
