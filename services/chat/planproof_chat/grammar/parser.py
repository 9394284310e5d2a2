"""Reads all the commands of a message, or refuses them all. What cannot be undone is refused beside prose."""

import re
from dataclasses import replace

from planproof_chat.grammar.command_builder import check_count, offer
from planproof_chat.grammar.command_kinds import CommandKind, kind_of
from planproof_chat.grammar.command_lines import check_handle, read_command_lines
from planproof_chat.grammar.english import Reading, fits, read_english, without_reasons
from planproof_chat.grammar.markdown import Line, lines_of
from planproof_chat.grammar.multiline_lists import statements
from planproof_chat.grammar.names import Names, fold, names_of
from planproof_chat.grammar.refusal import NotUnderstood, at_line, doubtful
from planproof_chat.grammar.send_block import last_block
from planproof_chat.grammar.standard_forms import CHAT, read_standard
from planproof_chat.grammar.tokenizer import tokens_of
from planproof_core.gauntlet import refusals
from planproof_core.gauntlet.commands import Command, Finish, Step
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.terms import Roster

_TO_PLANNER = re.compile(r"[\s*_]*+(?:please )?(?:ask the |tell the |hey )?planner\b[,:*_]*+(?: to\b)?")
_STEP_AS_LABEL = re.compile(r"[*_]*+step [0-9]{1,3}[*_]*+(?:[.):]|\s[-–—])[*_]*+\s++(?!then\b|and\b|thank)\S")
_NEXT_STEP = re.compile(r"\b(?:next|first|second|third) step[*_]*+(?:[,.][*_]*+\s++(?!then\b|and\b|please\b)\S|\.?$)")
_COMMENT = re.compile(r" #.{0,200}")
_MOST_ENGLISH = 12_000  # characters, which keeps the slowest message quick to read
_MOST_WEEKS = 10  # stepping further can end a game, as a finish does


def parse(text: str, roster: Roster) -> tuple[Command, ...]:
    """The message's commands, at least one, with names spelt as in the roster. Raises `NotUnderstood` otherwise."""
    names, block = names_of(roster), last_block(text)
    commands, has_prose = _read(block.text if block else text, names)
    if (has_prose or (block and block.doubt)) and (what := _irreversible(commands)):
        if not block:
            raise doubtful(f"Beside prose, {what} needs a <send> block, as it cannot be undone")
        if block.doubt:
            raise NotUnderstood(f"{block.doubt}, and {what} cannot be undone. Send one block, of just the commands.")
        if _read(block.without_comments(), names) != Reading(commands):
            raise NotUnderstood(f"The <send> block holds prose, and {what} cannot be undone. Move the prose above it.")
    if names.planner and (refusal := refusals.of_address(commands, planner=True)):
        raise NotUnderstood(refusal)
    return commands


def _irreversible(commands: tuple[Command, ...]) -> str:
    """What the commands hold that ends a founder or the game, in words, or nothing."""
    for command in commands:
        if isinstance(command, Drop | Finish):
            return "a drop" if isinstance(command, Drop) else "a finish"
    weeks = sum(step.weeks if isinstance(step, Step) else 1 for step in commands if kind_of(step) is CommandKind.STEP)
    return f"stepping over {_MOST_WEEKS} weeks" if weeks > _MOST_WEEKS else ""


def _read(text: str, names: Names) -> Reading:
    folded = fold(text)
    return _all_standard(folded, names) or _read_lines(lines_of(folded, names), names)


def _all_standard(folded: str, names: Names) -> Reading | None:
    """The fast path, for a message of nothing but standard forms."""
    commands = []
    for spaced in filter(None, map(str.split, folded.splitlines())):
        if (command := read_standard(spaced, names)) is None:
            return None
        commands.append(command)
    return Reading(tuple(commands)) if commands else None


def _read_lines(lines: list[Line], names: Names) -> Reading:
    addressed = any(line.addressed for line in lines)
    if len({line.ticked for line in lines if line.addressed or not addressed} - {None}) > 1:
        raise NotUnderstood("Some boxes are ticked and some are not. Send only the commands that you mean.")
    spoken = [line.text for line in lines if "@" in line.text or not addressed]
    if sum(len(_COMMENT.sub("", text, 1)) for text in spoken if not read_standard(text.split(), names)) > _MOST_ENGLISH:
        raise doubtful(f"Commands that are not in their standard forms may take {_MOST_ENGLISH:,} characters")
    if addressed:
        return read_command_lines(lines, names)
    commands: list[Command] = []
    has_prose = False
    for statement in statements(lines, names):
        with at_line(statement.line.number, len(lines)):
            check_handle(statement.line, names, prose_allowed=False)
            line, alone = statement.whole(names), len(lines) == 1 + len(statement.listed)
            if text := line.text if commands else without_reasons(line.text, names):
                reading = _read_plain(replace(line, text=text), names, alone=alone, last=statement.after is None)
                commands += reading.commands
                has_prose |= reading.has_prose
            has_prose |= text != line.text
        check_count(len(commands))
    if not commands:
        raise NotUnderstood(f"The message holds no command. `{CHAT} help` lists them.")
    return Reading(tuple(commands), has_prose)


def _read_plain(line: Line, names: Names, *, alone: bool, last: bool) -> Reading:
    """Reads a line of a message that has no handle."""
    next_step = _NEXT_STEP.search(line.text) and not (alone and line.text.rstrip(".") == "next step")
    if next_step or _STEP_AS_LABEL.match(line.text):
        raise NotUnderstood(f'"Step" there may be a label or a command. Leave the label out, or use `{CHAT} step N`.')
    to_planner = _TO_PLANNER.match(line.text) if names.planner and "planner" not in names else None
    tokens = tokens_of(line.text[to_planner.end() :] if to_planner else line.text, names)
    commands, has_prose = read_english(tokens, for_planner=bool(to_planner), addressed=False, alone=alone)
    heads_others = not last and (line.title or tokens.words[-1:] == [":"])
    if not (commands or heads_others or fits("SMALL_TALK", tokens)):
        raise NotUnderstood(f"That is not a whole command. `{CHAT} help` lists them; `{CHAT} step` moves on a week.")
    if heads_others and {CommandKind.STEP, CommandKind.FINISH} & set(map(kind_of, commands)):
        raise NotUnderstood(f"That may be a heading and not a command. If you mean it, send {offer(commands)}.")
    return Reading(commands, has_prose)
