"""Reads a message in which some lines carry a handle. Those are its commands, and the other lines are prose."""

import re
from difflib import get_close_matches

from planproof_chat.grammar.command_builder import check_count
from planproof_chat.grammar.command_kinds import CHAT_KINDS, LOOKS, CommandKind, kind_of, words
from planproof_chat.grammar.english import Reading, exactly, fits, read_english
from planproof_chat.grammar.hedge_words import HedgeKind, hedge_in, hedges_in
from planproof_chat.grammar.markdown import WRAPPING, Line, plain, split_at_handles
from planproof_chat.grammar.multiline_lists import statements
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import NotUnderstood, at_line, doubtful, echo
from planproof_chat.grammar.standard_forms import CHAT, PLANNER, read_standard
from planproof_chat.grammar.tokenizer import NEXT_HANDLE, SOFT, tokens_of, vocabulary
from planproof_core.gauntlet.commands import Command
from planproof_core.gauntlet.orders import Queue

_LABEL_ENDS = (*":.!?=>→–—-{[", " so", "planproof chat", "final answer")
_NEW_CLAUSE = re.compile(r"[.!?;](?<!e\.g\.)(?: |$)|\b(?:so|but)\b")
_INTENTION = re.compile(r"\b(?:i|we)(?: will|'ll|(?:'m| am|'re| are) going to)\b")  # after a command, it may mean later
_MOST_BREAKS = 250  # the prose on each side of one is read as English
_OPENING = re.compile(r"""[\s*_`"'(\[]*+(?P<at>@)[@\s]*+(?P<handle>(?P<stem>[^\W_]*+)[\w.-]*+)""")
_REAL = (CHAT[1:], PLANNER[1:])  # in every game, so that a refusal says nothing of whether this one has a planner
_VERBS = words("help briefing answers board ask queue drop step finish set beliefs plan")
_NEAR = 0.75  # one wrong letter in "chat"


def read_command_lines(lines: list[Line], names: Names) -> Reading:
    commands: list[Command] = []
    above: list[Command] = []  # the commands above the latest prose
    neighbours: list[tuple[int, str]] = []  # the prose next to a command
    has_prose, previous = False, None
    for statement in statements(lines, names):
        line = statement.line
        with at_line(line.number, len(lines)):
            check_handle(line, names, prose_allowed=True)
            if not line.addressed:
                has_prose = True
                if (previous and previous.addressed) or (statement.after and statement.after.addressed):
                    neighbours.append((line.number, plain(line.text) + (":" if line.title else "")))
                if previous and previous.addressed:
                    above = commands.copy()
                    _check_not_retracted(line, names)
            else:
                label, reading = _read_line(statement.whole(names).text, names)
                statement.check_ended(reading.commands[-1], names)
                if not fits("LEAD_IN", tokens_of(label, names)) and (commands or label != "final answer:"):
                    has_prose, above = True, commands.copy()
                    neighbours.append((line.number, label))
                lead = label or (plain(previous.text) if previous and not previous.addressed else "")
                _check_meant_now(reading.commands, lead, above, names)
                later = line.text if commands else line.text.partition("@")[2]
                has_prose |= reading.has_prose or bool(_INTENTION.search(later))
                commands += reading.commands
                check_count(len(commands))
                if label and not label.endswith(_LABEL_ENDS):  # "I'll send @chat step" may announce a later line
                    above = commands.copy()
        previous = line
    if len(neighbours) > 2 * _MOST_BREAKS:
        raise doubtful(f"Prose may part a message's commands {_MOST_BREAKS} times")
    for number, prose in neighbours:
        with at_line(number, len(lines)):
            _check_no_handle_is_missing(prose, commands, names)
    return Reading(tuple(commands), has_prose)


def _read_line(text: str, names: Names) -> tuple[str, Reading]:
    """The words before the line's first handle, and what follows its handles."""
    before, *pieces = split_at_handles(text, names)
    handles, texts = pieces[::2], pieces[1::2]
    if len(handles) == 1 and not texts[0].strip(WRAPPING + ".!?"):
        before, texts = "", [before + texts[0]]  # "Show the board, @chat."
    label = plain(before)
    if label and not (label.endswith(_LABEL_ENDS) or fits("LEAD_IN", tokens_of(_NEW_CLAUSE.split(label)[-1], names))):
        raise doubtful(f"{CHAT} stands inside a sentence that perhaps only mentions it")
    commands: list[Command] = []
    has_prose = False
    for place, (handle, after) in enumerate(zip(handles, texts, strict=True), 1):
        reading = _after_handle(handle, after, names, last=place == len(handles))
        commands += reading.commands
        has_prose |= reading.has_prose
        check_count(len(commands))
    return label, Reading(tuple(commands), has_prose)


def _after_handle(handle: str, text: str, names: Names, *, last: bool) -> Reading:
    bare = text.rstrip(WRAPPING).removesuffix(".").removesuffix(";").rstrip(WRAPPING)
    form = [handle, *bare.lstrip(WRAPPING).split()]
    # In "@chat drop bo and @chat step", "and" is not the founder of that name.
    if (last or ";" in text[len(bare) :] or form[-1] not in vocabulary()) and (command := read_standard(form, names)):
        return Reading((command,))
    if (tokens := tokens_of(text, names)).words:
        if not last:
            tokens.words.append(NEXT_HANDLE)
        if (reading := read_english(tokens, for_planner=handle == PLANNER, addressed=True, alone=True)).commands:
            return reading
    raise NotUnderstood(f"No command follows {handle}. Put one on the same line, as in `{handle} help`.")


def _check_meant_now(commands: tuple[Command, ...], lead: str, above: list[Command], names: Names) -> None:
    """`lead` is the prose that runs straight into the commands."""
    clause = tokens_of(_NEW_CLAUSE.split(lead[-300:])[-1], names).words
    if (hedge := hedge_in(clause)) and not LOOKS.issuperset(map(kind_of, commands)):
        raise doubtful(f"{echo(hedge)} leaves it in doubt whether the command after it is meant now")
    if any(_may_replace(command, earlier) for command in commands for earlier in above):
        raise doubtful("This may repeat or replace a command above it")


def _may_replace(command: Command, earlier: Command) -> bool:
    """With prose between them, the later of two such commands may be a copy or a correction."""
    if isinstance(command, Queue) and isinstance(earlier, Queue):
        return command.gatekeeper == earlier.gatekeeper
    return command == earlier or (
        kind_of(earlier) is CommandKind.STEP and kind_of(command) in (CommandKind.STEP, CommandKind.QUEUE)
    )


def _check_not_retracted(below: Line, names: Names) -> None:
    for _, word, hedge_kind in hedges_in(tokens_of(below.text[:80], names).words[:2]):
        if hedge_kind is HedgeKind.RETRACTION:
            raise doubtful(f"{echo(word)} {hedge_kind.value}")


def _check_no_handle_is_missing(prose: str, sent: list[Command], names: Names) -> None:
    """Prose next to a command may say the same in English. A further command there has lost its handle."""
    if prose.endswith(":") or "ll " in prose or len(prose) > 100:
        return
    standard, tokens = read_standard([CHAT, *prose.split()], names), tokens_of(prose, names)
    command_kinds = {*map(kind_of, exactly(tokens, tokens.words, False))}
    if (standard and standard not in sent) or (command_kinds and command_kinds - {*map(kind_of, sent)}):
        raise doubtful(f"{echo(prose, 40)} reads as a command, and has no {CHAT}")


def check_handle(line: Line, names: Names, *, prose_allowed: bool) -> None:
    """The text never repeats the handle, so a game without a planner treats its handle like any other refused one."""
    opening = _OPENING.match(line.text)
    if not opening or not split_at_handles(line.text[opening.start("at") :], names)[0]:
        return
    if line.addressed or not prose_allowed or _is_meant_for_the_game(opening, names):
        raise NotUnderstood(f"Nobody here has that handle. Start a command with {CHAT}, as in `{CHAT} help`.")


def _is_meant_for_the_game(opening: re.Match[str], names: Names) -> bool:
    stem, handle = opening["stem"], opening["handle"]
    if stem in _VERBS or any(real in handle for real in _REAL) or get_close_matches(stem, _REAL, 1, _NEAR):
        return True
    whole = tokens_of(opening.string[opening.start("handle") :], names)
    if whole.words and any(sense.symbol in ("<founder>", "<gatekeeper>") for sense in whole.senses(0)):
        return True
    rest = tokens_of(opening.string[opening.end() :], names)
    verb = next((word for word in rest.words if word not in SOFT), "")
    about_game = any(word in names for word in rest.words) and any(word in CHAT_KINDS for word in rest.words)
    shaped = any(fits(rule, tokens) for rule in ("COMMAND_LINE", "PLANNER_LINE") for tokens in (rest, whole))
    return handle in names or verb in _VERBS or about_game or shaped
