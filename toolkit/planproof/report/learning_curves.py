"""Learning curves: the scores against a numeric tag, such as a training step, that `report --by` draws."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter

from planproof.harness.intervals import Estimate
from planproof.report.entries import grouped
from planproof.report.leaderboard import Leaderboard, Rank


@dataclass(frozen=True)
class Point:
    x: float
    rank: Rank

    @property
    def score(self) -> Estimate:
        return self.rank.score


@dataclass(frozen=True)
class Curve:
    label: str
    points: list[Point]  # from left to right


@dataclass(frozen=True)
class LearningCurves:
    tag: str
    curves: list[Curve]
    left_out: list[str]  # a sentence for each cause


def curves_by(tag: str, board: Leaderboard) -> LearningCurves:
    points, left_out, untagged = [], [], []
    for rank in board.scored:
        agent = rank.row.key.agent
        if tag not in agent.tags:
            untagged.append(rank.label)
        elif (x := as_number(agent.tags[tag])) is None:
            left_out.append(f"Left out: {agent.name} with the tag {tag} “{agent.tags[tag]}”, which is not a number.")
        else:
            points.append(Point(x, rank))
    if len(untagged) == len(board.scored):
        known = ", ".join(sorted({name for rank in board.scored for name in rank.row.key.agent.tags}))
        advice = f"Their tags are: {known}." if known else f"Give `run` a --tag {tag}=NUMBER."
        left_out.append(f"No agent has the tag {tag}. {advice}")
    elif untagged:
        left_out.append(f"Left out, with no tag {tag}: {', '.join(untagged)}.")
    lines = _joined(sorted(points, key=attrgetter("x")), tag)
    return LearningCurves(tag, [Curve(_label(line, lines), line) for line in lines], left_out)


def as_number(text: str) -> float | None:
    with suppress(ValueError):
        number = float(text)
        return number if number == 0 or 1e-99 < abs(number) < 1e99 else None  # nor nan, nor inf
    return None


def _joined(points: Sequence[Point], tag: str) -> list[list[Point]]:
    """The points of each curve, which share their settings, conditions, name and other tags.

    Checkpoints may each have a name or another tag of their own. So if nothing is joined, those are let differ.
    """

    def lines(*, by_name: bool, by_tags: bool) -> list[list[Point]]:
        def line_of(point: Point) -> Hashable:
            key = point.rank.row.key
            tags = tuple(sorted(item for item in key.agent.tags.items() if item[0] != tag))
            settings = repr(sorted(key.agent.settings.items()))
            return key.conditions, settings, by_name and key.agent.name, by_tags and tags

        return list(grouped(points, line_of).values())

    strict, *looser = (lines(by_name=name, by_tags=tags) for name in (True, False) for tags in (True, False))
    if len(strict) == len(points):
        for loose in looser:
            if len(loose) < len(points) and all(len({point.x for point in line}) == len(line) for line in loose):
                return loose
    return strict


def _label(line: list[Point], lines: Sequence[list[Point]]) -> str:
    """Its agent's name, with what all its points share and a namesake's do not."""
    first, last = (point.rank.row.key for point in (line[0], line[-1]))
    if first.agent.name != last.agent.name:
        return f"{first.agent.name} to {last.agent.name}"
    namesakes = [each[0].rank.row.key for each in lines if each[0].rank.row.key.agent.name == first.agent.name]
    traits = [trait for trait in first.unlike(namesakes) if trait not in first.traits or trait in last.traits]
    return f"{first.agent.name} ({', '.join(traits)})" if traits else first.agent.name
