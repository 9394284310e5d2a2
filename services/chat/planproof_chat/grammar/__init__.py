"""Reads a message as commands, or refuses it."""

from planproof_chat.grammar.refusal import NotUnderstood
from planproof_core.gauntlet import commands as c
from planproof_core.gauntlet.orders import ALL, Drop, Mode, Queue
from planproof_core.gauntlet.terms import Fact, Roster

__all__ = ["NotUnderstood", "parse"]


def parse(text: str, roster: Roster) -> tuple[c.Command, ...]:
    lines = [line for line in text.casefold().splitlines() if line.strip()]
    lines = [line for line in lines if line.lstrip().startswith("@")] or ["@chat " + line for line in lines]
    try:
        commands = tuple(_command(line.split(), roster) for line in lines)
    except (KeyError, ValueError):
        commands = ()
    if len({isinstance(command, c.PLANNER_COMMANDS) for command in commands}) != 1:
        raise NotUnderstood("That is not a command. `@chat help` lists them.")
    return commands


def _command(words: list[str], roster: Roster) -> c.Command:
    founders = {name.casefold(): name for name in roster.founders}
    gatekeepers = {name.casefold(): name for name in roster.gatekeepers}
    queues = {**gatekeepers, ALL: ALL}
    match words:
        case ["@chat", "finish"]:
            return c.Finish()
        case ["@chat", "step"]:
            return c.Step()
        case ["@chat", "step", "event"]:
            return c.StepToEvent()
        case ["@chat", "step", weeks] if int(weeks) > 0:
            return c.Step(min(int(weeks), 10**9))
        case ["@chat", page]:
            return c.Show(c.Page(page))
        case ["@chat", "ask", who, "cash" | "burn" | "round" as fact]:
            return c.Ask(founders[who], Fact(fact))
        case ["@chat", "ask", who, "review", where]:
            return c.Ask(founders[who], Fact.REVIEW, gatekeepers[where])
        case ["@chat", "drop", *names]:
            return Drop(tuple(founders[name] for name in names))
        case ["@chat", "queue", where, "clear" | "hold" as mode]:
            return Queue(queues[where], Mode(mode))
        case ["@chat", "queue", where, "strict" | "loose" as mode, *names] if names:
            return Queue(queues[where], Mode(mode), tuple(founders[name] for name in names))
        case ["@chat", "queue", where, *names] if names:
            return Queue(queues[where], Mode.LOOSE, tuple(founders[name] for name in names))
        case ["@planner", "plan"] if roster.planner:
            return c.Plan()
        case ["@planner", page] if roster.planner:
            return c.ShowPlanner(c.PlannerPage(page))
        case ["@planner", "set", who, "review", where, value] if roster.planner:
            return c.Believe(founders[who], Fact.REVIEW, float(value), gatekeepers[where])
        case ["@planner", "set", who, fact, value] if roster.planner and fact != "review":
            return c.Believe(founders[who], Fact(fact), float(value))
    raise ValueError
