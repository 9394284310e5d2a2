"""A game as it is stored: its set-up, its turns, and the grade that they earn."""

from dataclasses import dataclass
from enum import Enum

from planproof_core.errors import BadInput, Conflict
from planproof_core.gauntlet import RULES_VERSION, limits
from planproof_core.gauntlet.bar import Bar
from planproof_core.gauntlet.commands import Command
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.outcome import EndedBy, Outcome
from planproof_core.gauntlet.proof import Proof
from planproof_core.lost_time import is_too_much


@dataclass(frozen=True, slots=True)
class Settings:
    planner: bool = False
    clock_seconds: int = limits.CLOCK_SECONDS  # from the first message; 0 turns the clock off

    def __post_init__(self) -> None:
        if not (isinstance(self.clock_seconds, int) and 0 <= self.clock_seconds <= limits.LONGEST_CLOCK):
            raise BadInput(f"The clock should be whole seconds, from 0 (off) to {limits.LONGEST_CLOCK:,}.")


@dataclass(frozen=True, slots=True)
class Setup:
    instance: Instance
    settings: Settings
    bar: Bar | None = None  # None for training games, which are not graded
    proof: Proof | None = None
    secret: bool = False
    rules_version: int = RULES_VERSION


@dataclass(frozen=True, slots=True)
class Message:
    """An agent's text as the chat read it: commands, or why there are none."""

    text: str
    commands: tuple[Command, ...] = ()
    refusal: str = ""
    request_id: str = ""


class TurnKind(Enum):
    MESSAGE = "message"
    EXPIRY = "expiry"  # the clock had run out; a message that found it so is kept, and not obeyed
    FINISH = "finish"  # by an operator


@dataclass(frozen=True, slots=True)
class Turn:
    sequence: int  # from 0
    kind: TurnKind
    at_ms: int  # since the Unix epoch
    message: Message | None
    state_digest: str  # after the turn
    outcome: Outcome | None = None  # a trial's folder leaves it out, as a replay gives it back


@dataclass(frozen=True, slots=True)
class Log:
    setup: Setup
    turns: tuple[Turn, ...]
    outage_ms: int = 0  # in which its server could take no turn, while the clock ran

    @property
    def outage(self) -> str:
        """Why an outage leaves the game with no score, or nothing. An agent may have left its game because of one."""
        lost, clock = self.outage_ms / 1000, self.setup.settings.clock_seconds
        if lost and is_too_much(lost, clock, clock, out_of_time=self.turns[-1].kind is not TurnKind.MESSAGE):
            return f"The server was down for {lost:.0f} of the clock's {clock} seconds."
        return ""

    @property
    def ended(self) -> bool:
        """By its last outcome. Until then, saving a log would give the game away."""
        return bool(self.turns and self.turns[-1].outcome and self.turns[-1].outcome.ending)


@dataclass(frozen=True, slots=True)
class GameSummary:
    game_id: str
    task: str
    created_ms: int
    turns: int
    deadline_ms: int | None  # None until the first message, and when there is no clock
    ended: bool
    failed_turns: int = 0  # calls that our services failed, as counted by the sim that answers, since it started


def check_request_id(request_id: str) -> None:
    if len(request_id) > limits.REQUEST_ID_LENGTH:
        raise BadInput(f"A request id may have {limits.REQUEST_ID_LENGTH} characters.")


def check_repeat(first: Message | None, again: Message) -> None:
    """Check that a request id has come back with the text that it first had."""
    if first is None or first.text != again.text:
        raise Conflict("This request id was already used in this game, for a message with other text.")


@dataclass(frozen=True, slots=True)
class Grade:
    task: str
    digest: str
    rules_version: int
    npv: int
    best_fixed: int
    optimum: int
    bar: int
    passed: bool
    score_vs_naive: float
    ended_by: EndedBy
    settings: Settings
    secret: bool
    messages: int
    refused: int
    questions: int
    weeks: int
    plans_unanswered: int
