"""Decides which of a message's lines are commands, and reads them all or refuses them all."""

import re

from planproof_chat.grammar.addressed_line import read_addressed
from planproof_chat.grammar.channel import message_in
from planproof_chat.grammar.continuation import statements
from planproof_chat.grammar.english import is_small_talk, read_english
from planproof_chat.grammar.handles import check_handle
from planproof_chat.grammar.layout import Line, lines_of, split_at_handles
from planproof_chat.grammar.meaning import check_count, offer
from planproof_chat.grammar.names import Names, fold, names_of
from planproof_chat.grammar.refusal import NotUnderstood
from planproof_chat.grammar.standard import CHAT, PLANNER, read_standard
from planproof_chat.grammar.topics import Topic, topic_of
from planproof_chat.grammar.words import wording_of
from planproof_core.gauntlet.commands import PLANNER_COMMANDS, Command
from planproof_core.gauntlet.terms import Roster

_TO_PLANNER = re.compile(r"[\s*_]*+(?:please )?(?:ask the |tell the |hey )?planner\b[,:*_]*+(?: to\b)?")
_STEP_AS_LABEL = re.compile(r"[*_]*+step [0-9]{1,3}[*_]*+(?:[.):]|\s[-–—])[*_]*+\s++(?!then\b|and\b|thank)\S")
_NEXT_STEP = re.compile(r"\b(?:next|first|second|third) step[*_]*+(?:[,.][*_]*+\s++(?!then\b|and\b|please\b)\S|\.?$)")
_SEQUEL = re.compile(r"[*_]*+(?:and )?(?:afterwards|after that)\b")
_MIXED = f"A message speaks to {CHAT} or to {PLANNER}, not to both. Send them as two messages."


def parse(text: str, roster: Roster) -> tuple[Command, ...]:
    """The message's commands, at least one, with names spelt as in the roster. Raises `NotUnderstood` otherwise."""
    names = names_of(roster)
    folded = fold(message_in(text))
    commands = _all_standard(folded, names) or _read(lines_of(folded, names), names)
    if names.planner and len({isinstance(command, PLANNER_COMMANDS) for command in commands}) > 1:
        raise NotUnderstood(_MIXED)
    return tuple(commands)


def _all_standard(folded: str, names: Names) -> list[Command] | None:
    """The fast path, for a message of nothing but standard forms."""
    commands = []
    for line in folded.splitlines():
        if spaced := line.split():
            command = read_standard(spaced, names)
            if command is None:
                return None
            commands.append(command)
    return commands


def _read(lines: list[Line], names: Names) -> list[Command]:
    handles = {handle for line in lines for handle in line.handles}
    if len(handles) > 1:
        raise NotUnderstood(_MIXED)
    commands: list[Command] = []
    boxes = set()
    for count, statement in enumerate(statements(lines, names), 1):
        try:
            check_handle(statement.line, names, prose_allowed=bool(handles))
            if handles and not statement.line.handles:
                continue
            line = statement.whole(names)
            if not commands and _SEQUEL.match(line.text):
                raise NotUnderstood(
                    "That puts the command after something that is not a command. Send it when it is due."
                )
            boxes.add(line.ticked)
            if {True, False} <= boxes:
                raise NotUnderstood("Some boxes are ticked and some are not. Send only the commands that you mean.")
            if handles:
                commands += read_addressed(split_at_handles(line.text, names), names)
                statement.check_ended(commands[-1], names)
            else:
                alone = len(lines) == 1 + len(statement.listed)
                commands += _read_plain(line, names, alone=alone, last=statement.after is None)
        except NotUnderstood as refusal:
            where = f"Line {statement.line.number}: " if len(lines) > 1 else ""
            raise NotUnderstood(f"{where}{refusal}") from None
        check_count(len(commands) if handles else max(len(commands), count // 2))  # each may have a heading
    if not commands:
        raise NotUnderstood(f"The message holds no command. `{CHAT} help` lists them.")
    return commands


def _read_plain(line: Line, names: Names, *, alone: bool, last: bool) -> tuple[Command, ...]:
    """Reads a line of a message that has no handle."""
    next_step = _NEXT_STEP.search(line.text)
    if _STEP_AS_LABEL.match(line.text) or (next_step and not (alone and line.text.rstrip(".") == "next step")):
        raise NotUnderstood(f'"Step" there may be a label or a command. Leave the label out, or use `{CHAT} step N`.')
    to_planner = _TO_PLANNER.match(line.text) if names.planner and "planner" not in names else None
    wording = wording_of(line.text[to_planner.end() :] if to_planner else line.text, names)
    commands = read_english(wording, for_planner=bool(to_planner), addressed=False, alone=alone)
    heads_others = not last and (line.title or wording.words[-1:] == [":"])
    if not (commands or heads_others or is_small_talk(wording)):
        raise NotUnderstood(f"That is not a whole command. `{CHAT} help` lists them; `{CHAT} step` moves on a week.")
    moves_time = any(topic_of(command) in (Topic.STEP, Topic.FINISH) for command in commands)
    if moves_time and heads_others:
        raise NotUnderstood(f"That may be a heading and not a command. If you mean it, send {offer(commands)}.")
    return commands
