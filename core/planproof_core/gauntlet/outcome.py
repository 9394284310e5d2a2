"""All that an agent may see. Nothing here is hidden: a true number appears only once the rules have revealed it."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from planproof_core.gauntlet.advice import Advice, Belief
from planproof_core.gauntlet.commands import Command
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.terms import Fact, Terms


@dataclass(frozen=True, slots=True)
class BriefedFounder:
    name: str
    round: int
    burn: int
    cash: int  # at week 0
    route: tuple[str, ...]
    review_weeks: tuple[float, ...]  # in step with `route`


@dataclass(frozen=True, slots=True)
class Briefing:
    terms: Terms
    gatekeepers: tuple[str, ...]
    founders: tuple[BriefedFounder, ...]


@dataclass(frozen=True, slots=True)
class Answer:
    founder: str
    fact: Fact
    gatekeeper: str
    estimate: float  # whole dollars, or weeks to two places; cash is what is left in `week`
    week: int


@dataclass(frozen=True, slots=True)
class Answers:
    answers: tuple[Answer, ...]


class Standing(Enum):
    WAITING = "waiting"
    IN_REVIEW = "in_review"
    CLOSED = "closed"
    BUST = "bust"
    DROPPED = "dropped"


OPEN = (Standing.WAITING, Standing.IN_REVIEW)


@dataclass(frozen=True, slots=True)
class FounderPlace:
    name: str
    standing: Standing
    since: int  # the week of arrival, of the review's start, or of the end
    route_left: tuple[str, ...]  # from the gatekeeper where they wait or are in review; empty once ended


class Activity(Enum):
    REVIEWING = "reviewing"
    READY = "ready"  # will start `founder` when the week is stepped
    AWAITING = "awaiting"  # idles for `founder`, who heads its strict queue
    HELD = "held"
    IDLE = "idle"  # nobody is waiting


@dataclass(frozen=True, slots=True)
class GatekeeperPlace:
    name: str
    activity: Activity
    founder: str
    since: int  # the review's first week, when REVIEWING; else 0
    mode: Mode
    queue: tuple[str, ...]  # what is left of it


@dataclass(frozen=True, slots=True)
class Board:
    week: int
    founders: tuple[FounderPlace, ...]
    gatekeepers: tuple[GatekeeperPlace, ...]
    questions_left: int
    seconds_left: int | None = None


class EventKind(Enum):
    STARTED = "started"
    FINISHED = "finished"  # `amount` is the review's true length
    CLOSED = "closed"  # `amount` is the round's true size
    BUST = "bust"


class Event(NamedTuple):
    """A named tuple because a game makes hundreds, and a frozen dataclass takes three times as long to build."""

    kind: EventKind
    week: int
    founder: str
    gatekeeper: str = ""
    amount: int = 0


@dataclass(frozen=True, slots=True)
class Stepped:
    from_week: int
    to_week: int
    events: tuple[Event, ...]


class Cause(Enum):
    GAME_OVER = "game_over"
    FOUNDER_ENDED = "founder_ended"
    REVIEW_FINISHED = "review_finished"


@dataclass(frozen=True, slots=True)
class Overtaken:
    """A command that did nothing and cost nothing."""

    command: Command
    cause: Cause


@dataclass(frozen=True, slots=True)
class Queued:
    queue: Queue  # as ordered
    skipped: tuple[str, ...]  # listed, but no gatekeeper it names has still to start on them


@dataclass(frozen=True, slots=True)
class PlannerHelp:
    pass


@dataclass(frozen=True, slots=True)
class Beliefs:
    beliefs: tuple[Belief, ...]


Effect = (
    Terms
    | Briefing
    | Answers
    | Board
    | Answer
    | Queued
    | Drop
    | Stepped
    | Overtaken
    | PlannerHelp
    | Beliefs
    | Belief
    | Advice
)


class EndedBy(Enum):
    AGENT = "agent"
    CLOCK = "clock"
    OPERATOR = "operator"


class Ruling(Enum):
    PASS = "pass"
    FAIL = "fail"
    UNGRADED = "ungraded"  # the game was opened without a bar
    ERROR = "error"  # the NPV is above the optimum, which is a fault of the benchmark


@dataclass(frozen=True, slots=True)
class Ending:
    ended_by: EndedBy
    npv: int
    bar: int | None
    verdict: Ruling
    founders: tuple[FounderPlace, ...]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What one message did. A refused message has no effects."""

    week: int
    questions_left: int
    effects: tuple[Effect, ...] = ()
    refusal: str = ""
    ending: Ending | None = None


@dataclass(frozen=True, slots=True)
class View:
    """All that the planner is told."""

    briefing: Briefing
    board: Board
    beliefs: tuple[Belief, ...]  # the latest of each, in the order last stated


@dataclass(frozen=True, slots=True)
class Reply:
    """The chat's answer to one message."""

    text: str
    game_over: bool
    outcome: Outcome
