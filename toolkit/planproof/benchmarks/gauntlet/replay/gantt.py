"""A game as the lanes of a Gantt chart, by founder and by gatekeeper. Positions are in weeks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, groupby

from planproof.benchmarks.gauntlet.replay.history import History
from planproof_core.gauntlet.outcome import Standing
from planproof_core.gauntlet.proof import Booking

_GOLDEN_ANGLE = 137.5  # degrees of hue, so that neighbours in a list of any length look unlike


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    kind: str  # review, wasted (its founder never closed) or idle
    title: str
    name: str = ""
    code: str = ""  # the name where there is no room for it
    hue: int = 0


@dataclass(frozen=True, slots=True)
class Lane:
    name: str
    spans: tuple[Span, ...]
    runway: int | None = None
    end: int = 0
    standing: str = ""


@dataclass(frozen=True, slots=True)
class Gantt:
    founders: tuple[Lane, ...]
    unreviewed: dict[int, list[str]]  # by week, the founders dropped before any review, who get no lane
    gatekeepers: tuple[Lane, ...]
    idle: Lane  # how many gatekeepers idled while somebody was waiting for them
    ends: dict[str, int]  # how many founders, by standing


def gantt_of(history: History) -> Gantt:
    instance, reviews = history.instance, history.reviews
    closed = {end.name for end in history.ends if end.standing is Standing.CLOSED}
    codes = codes_for(instance.gatekeepers) | codes_for(list(instance.founder_index))
    numbers = instance.gatekeeper_index | instance.founder_index

    def span(review: Booking, name: str) -> Span:
        title = f"{review.founder} at {review.gatekeeper}, weeks {review.start} to {review.end}"
        kind, hue = "review" if review.founder in closed else "wasted", round(numbers[name] * _GOLDEN_ANGLE) % 360
        return Span(review.start, review.end, kind, title, name, codes[name], hue)

    idling = [
        {choice.gatekeeper: choice.action for choice in week.choices if not choice.review} for week in history.weeks
    ]
    founders = [
        Lane(
            name=end.name,
            spans=tuple(span(review, review.gatekeeper) for review in reviews if review.founder == end.name),
            runway=runway,
            end=end.since,
            standing=end.standing.value,
        )
        for end, runway in zip(history.ends, instance.runways, strict=True)
    ]
    gatekeepers = [
        Lane(
            name,
            (
                *(span(review, review.founder) for review in reviews if review.gatekeeper == name),
                *_idle_spans([(f"{name} {week[name]}", "") if name in week else None for week in idling]),
            ),
        )
        for name in instance.gatekeepers
    ]
    tally = [("; ".join(f"{who} {what}" for who, what in week.items()), str(len(week))) for week in idling]
    idle = Lane("idle", tuple(_idle_spans([week if week[0] else None for week in tally])))
    shown: list[Lane] = []
    unreviewed: dict[int, list[str]] = {}
    for lane in founders:
        if lane.spans or lane.standing != Standing.DROPPED.value:
            shown.append(lane)
        else:
            unreviewed.setdefault(lane.end, []).append(lane.name)
    ends = dict(Counter(lane.standing for lane in founders))
    return Gantt(tuple(shown), unreviewed, tuple(gatekeepers), idle, ends)


def codes_for(names: Sequence[str]) -> dict[str, str]:
    """A different short form for each name: its first letter and the earliest other that is still free."""
    codes: dict[str, str] = {}
    for name in names:
        letters = name.replace("-", "")
        tries = chain((letters[0] + letter for letter in letters[1:]), (f"{letters[0]}{n}" for n in count(1)))
        codes[name] = next(code for code in tries if code not in codes.values())
    return codes


def _idle_spans(weeks: Sequence[tuple[str, str] | None]) -> Iterator[Span]:
    """Each week has a title and a label, or no idling. Like weeks in a row make one span."""
    start = 0
    for labels, run in groupby(weeks):
        end = start + len(list(run))
        if labels:
            yield Span(start, end, "idle", labels[0], labels[1], labels[1])
        start = end
