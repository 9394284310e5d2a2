"""The commands that a message can hold. Names are spelt as in the game file."""

from dataclasses import dataclass
from enum import Enum

from planproof_core.gauntlet.advice import Advice, Belief
from planproof_core.gauntlet.orders import Drop, Queue
from planproof_core.gauntlet.terms import Fact


class Page(Enum):
    HELP = "help"
    BRIEFING = "briefing"
    ANSWERS = "answers"
    BOARD = "board"


class PlannerPage(Enum):
    HELP = "help"
    BELIEFS = "beliefs"


@dataclass(frozen=True, slots=True)
class Show:
    page: Page


@dataclass(frozen=True, slots=True)
class Ask:
    founder: str
    fact: Fact
    gatekeeper: str = ""  # for Fact.REVIEW


@dataclass(frozen=True, slots=True)
class Step:
    weeks: int = 1  # at least 1, and within an int64


@dataclass(frozen=True, slots=True)
class StepToEvent:
    pass


@dataclass(frozen=True, slots=True)
class Finish:
    pass


@dataclass(frozen=True, slots=True)
class ShowPlanner:
    page: PlannerPage


@dataclass(frozen=True, slots=True)
class Believe:
    founder: str
    fact: Fact
    value: float
    gatekeeper: str = ""  # for Fact.REVIEW


@dataclass(frozen=True, slots=True)
class Plan:
    advice: Advice | None = None  # the chat fills this in, so that the log holds it and a replay needs no planner


Command = Show | Ask | Queue | Drop | Step | StepToEvent | Finish | ShowPlanner | Believe | Plan
PLANNER_COMMANDS = (ShowPlanner, Believe, Plan)


def with_belief(beliefs: tuple[Belief, ...], stated: Believe, week: int) -> tuple[Belief, ...]:
    """The new belief comes last, and replaces any earlier one about the same number."""
    about = (stated.founder, stated.fact, stated.gatekeeper)
    others = [old for old in beliefs if (old.founder, old.fact, old.gatekeeper) != about]
    return (*others, Belief(stated.founder, stated.fact, stated.gatekeeper, float(stated.value), week))


def spell(command: Command) -> str:
    """The command's standard form, ready to send."""
    match command:
        case Show(page):
            words = [page.value]
        case Ask(founder, fact, gatekeeper):
            words = ["ask", founder, fact.value, gatekeeper]
        case Queue(gatekeeper, mode, founders):
            words = ["queue", gatekeeper, mode.value, *founders]
        case Drop(founders):
            words = ["drop", *founders]
        case Step(weeks):
            words = ["step", str(weeks)]
        case StepToEvent():
            words = ["step", "event"]
        case Finish():
            words = ["finish"]
        case ShowPlanner(planner_page):
            words = [planner_page.value]
        case Believe(founder, fact, value, gatekeeper):
            words = ["set", founder, fact.value, gatekeeper, f"{value:.15g}"]
        case Plan():
            words = ["plan"]
    return " ".join(["@planner" if isinstance(command, PLANNER_COMMANDS) else "@chat", *filter(None, words)])
