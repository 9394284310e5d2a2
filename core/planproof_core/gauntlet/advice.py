"""What an agent tells the planner, and what the planner answers."""

from dataclasses import dataclass
from enum import Enum

from planproof_core.gauntlet.orders import Queue
from planproof_core.gauntlet.terms import Fact


@dataclass(frozen=True, slots=True)
class Belief:
    """Dollars, or weeks. Cash is what is left in `week`. A runway is the last week in which the founder can close."""

    founder: str
    fact: Fact
    gatekeeper: str  # for Fact.REVIEW, else ""
    value: float
    week: int  # when it was stated


class AdviceStatus(Enum):
    PLANNED = "planned"
    NOBODY_CAN_CLOSE = "nobody_can_close"
    UNAVAILABLE = "unavailable"  # the planner did not answer


@dataclass(frozen=True, slots=True)
class Closing:
    founder: str
    week: int
    runway: int  # as believed


@dataclass(frozen=True, slots=True)
class Assumed:
    """The numbers of one open founder that came from the briefing, because the agent stated none."""

    founder: str
    facts: tuple[Fact, ...]  # of ROUND, BURN and CASH
    reviews: tuple[str, ...]  # gatekeepers


@dataclass(frozen=True, slots=True)
class Advice:
    status: AdviceStatus
    drops: tuple[str, ...] = ()
    queues: tuple[Queue, ...] = ()
    closings: tuple[Closing, ...] = ()
    npv: int = 0  # of the whole game, under the beliefs
    proved: bool = False  # no plan is better under the beliefs
    assumed: tuple[Assumed, ...] = ()
    notes: tuple[str, ...] = ()  # sentences: where the board has overtaken a belief, and what was used instead
