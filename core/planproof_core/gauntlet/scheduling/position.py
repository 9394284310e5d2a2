"""A game's state at the start of a week, as far as that affects what can still be earned."""

from dataclasses import dataclass

from planproof_core.gauntlet.outcome import Standing
from planproof_core.gauntlet.proof import Booking
from planproof_core.gauntlet.simulation import NOBODY, Desk


@dataclass(frozen=True, slots=True)
class Progress:
    founder: str
    started: int  # how many reviews, a running one included


@dataclass(frozen=True, slots=True)
class Position:
    """Standing orders are no part of it, since any of them can still be replaced."""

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
