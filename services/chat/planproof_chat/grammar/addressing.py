"""Reads a line that carries a handle: the commands after each handle, and whatever stands before the first."""

import re
from dataclasses import replace

from planproof_chat.grammar.cautions import Caution, cautions_in
from planproof_chat.grammar.english import is_lead_in, read_english
from planproof_chat.grammar.meaning import check_count, offer
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import NotUnderstood, echo
from planproof_chat.grammar.remarks import is_remark
from planproof_chat.grammar.standard import CHAT, PLANNER, read_standard
from planproof_chat.grammar.topics import Topic, topic_of
from planproof_chat.grammar.wording import Wording, vocabulary, wording_of
from planproof_core.gauntlet.commands import Command

_HANDLE = r"(?<![^\W_])(?<!@)({})(?![^\W_]|[-@]|[._][^\W_])"
_CHAT_ONLY = re.compile(_HANDLE.format(CHAT))
_EITHER = re.compile(_HANDLE.format(f"{CHAT}|{PLANNER}"))
_WRAPPING = " \t*_`\"'"
_ENDS = (".", "!", "?")


def split_at_handles(text: str, names: Names) -> list[str]:
    """The text before the first handle, then each handle and the text after it."""
    return (_EITHER if names.planner else _CHAT_ONLY).split(text) if "@" in text else [text]


def read_addressed(pieces: list[str], names: Names) -> list[Command]:
    before, handles, texts = pieces[0], pieces[1::2], pieces[2::2]
    if len(handles) == 1 and not texts[0].strip(_WRAPPING + ".!?"):
        before, texts = "", [before + texts[0]]  # "Show the board, @chat."
    commands: list[Command] = []
    for place, (handle, text) in enumerate(zip(handles, texts, strict=True), 1):
        commands += _after_handle(handle, text, names, last=place == len(handles))
        check_count(len(commands))
    if before.strip(_WRAPPING):
        _check_opening(wording_of(before, names), commands, handles[0])
    return commands


def _after_handle(handle: str, text: str, names: Names, *, last: bool) -> tuple[Command, ...]:
    bare = text.rstrip(_WRAPPING + ".;")
    words = [handle, *bare.lstrip(_WRAPPING).split()]
    # In "@chat drop bo and @chat step", "and" is not the founder of that name.
    if last or ";" in text[len(bare) :] or words[-1] not in vocabulary():
        command = read_standard(words, names)
        if command:
            return (command,)
    wording = wording_of(text, names)
    if wording.words and not last:
        wording.words.append("@")
    commands = wording.words and read_english(wording, for_planner=handle == PLANNER, addressed=True, alone=True)
    if not commands:
        raise NotUnderstood(f"No command follows {handle}. Put one on the same line, as in `{handle} help`.")
    return commands


def _check_opening(opening: Wording, commands: list[Command], handle: str) -> None:
    """What stands before the handle may be whole sentences of prose, and then a lead-in or a label."""
    words, names = opening.words, opening.names
    start = max((at + 1 for at, word in enumerate(words) if word in _ENDS), default=0)
    prose, lead = words[:start], words[start:]
    labelled = bool(lead) and lead[-1] in (":", "-", ">", "so")
    only_looks = all(topic_of(command) in (Topic.ASK, Topic.PAGE, Topic.PLAN) for command in commands)
    if is_remark(prose, commands, names, set_apart=True) and (
        is_lead_in(replace(opening, words=lead, bracketed=frozenset()))
        or (labelled and is_remark(lead[:-1], commands, names, set_apart=only_looks))
    ):
        return
    cause = f"The words before {handle} leave it unclear whether the command is meant."
    for _, wording, caution in cautions_in(words):
        if caution not in (Caution.PRONOUN, Caution.VAGUE):
            cause = f"{echo(wording)}, before {handle}, {caution.value}."
            break
    raise NotUnderstood(
        f"{cause} If you mean it, put {offer(commands)} on a line of its own; if not, leave {handle} out."
    )
