"""Decides which of a message's lines are commands, and reads them all or refuses them all."""

import re
from collections.abc import Iterator
from dataclasses import replace

from planproof_chat.grammar.addressing import read_addressed, split_at_handles
from planproof_chat.grammar.english import read_english
from planproof_chat.grammar.layout import Line, lines_of
from planproof_chat.grammar.meaning import check_count, offer
from planproof_chat.grammar.names import Names, fold, names_of
from planproof_chat.grammar.refusal import NotUnderstood
from planproof_chat.grammar.standard import CHAT, PLANNER, read_standard
from planproof_chat.grammar.topics import Topic, topic_of, words
from planproof_chat.grammar.wording import wording_of
from planproof_core.gauntlet.commands import PLANNER_COMMANDS, Command
from planproof_core.gauntlet.terms import Roster

_WRAPPING = " \t*_`\"'"
_ANY_HANDLE = re.compile(r"""[\s*_`"'(\[]*+@""")
_TO_PLANNER = re.compile(r"[\s*_]*+(?:please )?(?:ask the |tell the |hey )?planner\b[,:*_]*+(?: to\b)?")
_STEP_AS_LABEL = re.compile(r"[*_]*+step [0-9]{1,3}[*_]*+[.)][*_]*+\s++(?!then\b|and\b|thank)\S")
_LIST_WORDS = words(", > - . ; and then before followed by first finally strict loose strictly loosely")
_OPEN_ENDS = words(", : > - \\ and then before by strict loose drop queue")
_RIDERS = re.compile(r"(?:unless|except|only if|only when|but not|but only|provided that)\b")
_MIXED = f"A message speaks to {CHAT} or to {PLANNER}, not to both. Send them as two messages."


def parse(text: str, roster: Roster) -> tuple[Command, ...]:
    """The message's commands, at least one, with names spelt as in the roster. Raises `NotUnderstood` otherwise."""
    names = names_of(roster)
    folded = fold(text)
    commands = _all_standard(folded, names) or _read(lines_of(folded), names)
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
    handles = {line.number: split_at_handles(line.text, names)[1::2] for line in lines}
    if len({handle for found in handles.values() for handle in found}) > 1:
        raise NotUnderstood(_MIXED)
    addressed = any(handles.values())
    commands: list[Command] = []
    boxes = set()
    for line, following, after in _statements(lines, handles, names):
        try:
            _check_handle(line, names)
            if addressed and not handles[line.number]:
                continue
            line = _completed(line, following, after, handles, names)
            boxes.add(line.ticked)
            if {True, False} <= boxes:
                raise NotUnderstood("Some boxes are ticked and some are not. Send only the commands that you mean.")
            if addressed:
                commands += read_addressed(split_at_handles(line.text, names), names)
            else:
                commands += _read_plain(line, names, alone=len(lines) == 1 + len(following), last=after is None)
        except NotUnderstood as refusal:
            raise NotUnderstood(f"Line {line.number}: {refusal}" if len(lines) > 1 else str(refusal)) from None
        check_count(len(commands))
    if not commands:
        raise NotUnderstood(f"The message holds no command. `{CHAT} help` lists them.")
    return commands


def _statements(
    lines: list[Line], handles: dict[int, list[str]], names: Names
) -> Iterator[tuple[Line, list[Line], Line | None]]:
    """Each line, with the lines below it that only list founders, and the line after those."""
    at = 0
    while at < len(lines):
        end = at + 1
        while end < len(lines) and not handles[lines[end].number] and _only_lists(lines[end], names):
            end += 1
        yield lines[at], lines[at + 1 : end], lines[end] if end < len(lines) else None
        at = end


def _only_lists(line: Line, names: Names) -> bool:
    if line.title or line.text.startswith("@"):
        return False
    listed = wording_of(line.text, names).words
    if not all(word in names.founders or word in _LIST_WORDS for word in listed):
        return False
    return any(word in names.founders or word in ("strict", "loose", "strictly", "loosely") for word in listed)


def _check_handle(line: Line, names: Names) -> None:
    """The text never repeats the handle, so a game without a planner treats its handle like any other unknown one."""
    if opening := _ANY_HANDLE.match(line.text):
        pieces = split_at_handles(line.text[opening.end() - 1 :], names)
        if pieces[0]:
            raise NotUnderstood(f"Nobody here has that handle. Start a command with {CHAT}, as in `{CHAT} help`.")


def _completed(
    line: Line, following: list[Line], after: Line | None, handles: dict[int, list[str]], names: Names
) -> Line:
    """The line with the rest of its list, if it visibly goes on. A command is never carried out in part."""
    if line.struck or any(other.struck for other in following):
        raise NotUnderstood("A command is struck through or commented out. Leave it out, or send it plain.")
    stripped = line.text.rstrip(_WRAPPING)
    ending = wording_of(stripped[-80:], names).words[-1:]
    open_ended = stripped.endswith("[") or (bool(ending) and ending[0] in _OPEN_ENDS and ending[0] not in names)
    prose_follows = after is not None and bool(handles[line.number]) and not handles[after.number]
    if following and open_ended:
        items = [other.item for other in following if other.item is not None]
        if items == sorted(items) and not any(other.ticked is False for other in following):
            parts = [other.text.rstrip(" \\") for other in following]
            if not (prose_follows and after and _goes_on(following[-1], after, names)):
                return replace(line, text=f"{stripped.rstrip(chr(92))} {' , '.join(parts)}")
    unfinished = bool(following) and (open_ended or not handles[line.number] or following[0].number == line.number + 1)
    if prose_follows and after and not following:
        rider = after.number == line.number + 1 and bool(_RIDERS.match(after.text))
        unfinished = rider or (open_ended and ending[0] not in ("strict", "loose", "drop", "queue", ":"))
    if unfinished:
        raise NotUnderstood(
            "The command seems to go on in the next line. Put all of it on one line, as in "
            f"`{CHAT} queue GATEKEEPER strict FOUNDER FOUNDER`."
        )
    return line


def _goes_on(last: Line, after: Line, names: Names) -> bool:
    """Whether a list may continue in a line that is not just founders, such as one with a misspelt name."""
    return after.number == last.number + 1 or after.item is not None or last.text.endswith(",")


def _read_plain(line: Line, names: Names, *, alone: bool, last: bool) -> tuple[Command, ...]:
    """Reads a line of a message that has no handle."""
    to_planner = _TO_PLANNER.match(line.text) if names.planner and "planner" not in names else None
    wording = wording_of(line.text[to_planner.end() :] if to_planner else line.text, names)
    commands = read_english(wording, for_planner=bool(to_planner), addressed=False, alone=alone)
    heads_others = not last and (line.title or wording.words[-1:] == [":"])
    moves_time = any(topic_of(command) in (Topic.STEP, Topic.FINISH) for command in commands)
    if moves_time and (heads_others or _STEP_AS_LABEL.match(line.text)):
        raise NotUnderstood(f"That may be a heading and not a command. If you mean it, send {offer(commands)}.")
    return commands
