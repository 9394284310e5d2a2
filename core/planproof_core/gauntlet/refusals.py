"""Why the rules refuse a message. The checks use only what the board showed before it, never what it would do."""

from collections.abc import Sequence

from planproof_core.gauntlet import limits
from planproof_core.gauntlet.commands import (
    PLANNER_COMMANDS,
    Ask,
    Believe,
    Command,
    Finish,
    Page,
    Plan,
    Show,
    ShowPlanner,
    Step,
    StepToEvent,
    spell,
)
from planproof_core.gauntlet.orders import ALL, Drop, Mode, Queue
from planproof_core.gauntlet.outcome import OPEN, Board
from planproof_core.gauntlet.terms import Fact

_ROW_CHARACTERS = 36  # for one answer or one stop of a route, besides a gatekeeper's name
_MOST_BELIEVED = {Fact.REVIEW: limits.RUNWAY_WEEKS, Fact.RUNWAY: limits.RUNWAY_WEEKS}

Routes = dict[str, tuple[str, ...]]


def of_size(commands: Sequence[Command]) -> str:
    if not commands:
        return "The message holds no command."
    if len(commands) == 1:
        return ""
    if len(commands) > limits.COMMANDS:
        return f"A message may hold {limits.COMMANDS:,} commands, and this one has {len(commands):,}. Split it."
    if sum(isinstance(command, Show | ShowPlanner) for command in commands) > limits.PAGES:
        return f"A message may show at most {limits.PAGES} pages (board, help and the like). Split it."
    if sum(isinstance(command, Plan) for command in commands) > 1:  # each takes seconds
        return "A message may ask for one plan. Split it."
    return ""


def of_pages(commands: Sequence[Command], routes: Routes, gatekeepers: Sequence[str], answers: int) -> str:
    """Why the pages asked for would be too long for one reply. `answers` counts those that were bought before."""
    pages = [command for command in commands if isinstance(command, Show | ShowPlanner)]
    if not pages:
        return ""
    rows = sum(map(len, routes.values())) + len(routes)
    answers += sum(isinstance(command, Ask) for command in commands)
    length = sum(answers if page == Show(Page.ANSWERS) else rows for page in pages)
    if length * (max(map(len, gatekeepers), default=0) + _ROW_CHARACTERS) <= limits.PAGE_CHARACTERS:
        return ""
    advice = "Ask for fewer." if len(pages) > 1 else "Each answer was shown when it was bought."
    return f"The pages asked for could take more than {limits.PAGE_CHARACTERS:,} characters. {advice}"


def of_address(commands: Sequence[Command], planner: bool) -> str:
    advisory = sum(isinstance(command, PLANNER_COMMANDS) for command in commands)
    if advisory and not planner:
        return "This game takes @chat commands only. `@chat help` lists them."
    if 0 < advisory < len(commands):
        return "A message speaks to @chat or to @planner, not both. Send two messages."
    return ""


def of_form(command: Command, routes: Routes, gatekeepers: Sequence[str]) -> str:
    """The chat's grammar makes no malformed command, but typed callers can."""
    match command:
        case Ask() | Believe():
            if command.founder not in routes:
                return f"There is no founder called {command.founder[: limits.NAME_LENGTH]!r}."
            if command.fact is Fact.RUNWAY and isinstance(command, Ask):
                return "No question buys a runway. Ask about cash and burn."
            if command.fact is not Fact.REVIEW:
                return "Only a review has a gatekeeper." if command.gatekeeper else ""
            if command.gatekeeper not in routes[command.founder]:
                route = " > ".join(routes[command.founder])
                return f"{command.gatekeeper[: limits.NAME_LENGTH]} is not on {command.founder}'s route: {route}."
        case Queue(gatekeeper, mode, founders):
            if gatekeeper != ALL and gatekeeper not in gatekeepers:
                return f"There is no gatekeeper called {gatekeeper[: limits.NAME_LENGTH]!r}."
            if mode in (Mode.CLEAR, Mode.HOLD):
                return f"`{mode.value}` takes no founders." if founders else ""
            return _of_list(founders, routes)
        case Drop(founders):
            return _of_list(founders, routes)
        case Step(weeks) if weeks < 1:
            return "A step is at least one week: `@chat step 1`."
    return ""


def of_questions(commands: Sequence[Command], left: int, per_week: int) -> str:
    """Every question counts as written, and every step starts a new week."""
    asked, stepped = 0, False
    for command in [*commands, Finish()]:
        if isinstance(command, Ask):
            asked += 1
        elif isinstance(command, Step | StepToEvent | Finish):
            if asked > left:
                week = "a week allows" if stepped else "this week has"
                return (
                    f"The message asks {asked} question{'' if asked == 1 else 's'} in one week, and {week} {left}"
                    f"{'' if stepped else ' left'}. Ask fewer, or put `@chat step` between them."
                )
            asked, left, stepped = 0, per_week, True
    return ""


def of_belief(belief: Believe, board: Board) -> str:
    """Why a belief is absurd, or cannot be true given the board."""
    most = _MOST_BELIEVED.get(belief.fact, limits.DOLLARS)
    least, unit = (0.5, "weeks") if belief.fact in _MOST_BELIEVED else (1, "dollars")
    if not least <= belief.value <= most:
        return f"`{spell(belief)}` is out of range: give {least} to {most:,} {unit}."
    place = next(place for place in board.founders if place.name == belief.founder)
    if belief.fact is Fact.RUNWAY and place.standing in OPEN and belief.value < board.week + 1:
        return (
            f"`{spell(belief)}` contradicts the board: {place.name} is still open in week {board.week}. "
            f"A runway is the last week in which a founder can close, counted from week 0, "
            f"so it is at least {board.week + 1}."
        )
    return ""


def _of_list(founders: Sequence[str], routes: Routes) -> str:
    if not founders:
        return "The list names no founder."
    seen: set[str] = set()
    for name in founders:
        if name not in routes:
            return f"There is no founder called {name[: limits.NAME_LENGTH]!r}."
        if name in seen:
            return f"A list names a founder at most once, and this one repeats {name}."
        seen.add(name)
    return ""
