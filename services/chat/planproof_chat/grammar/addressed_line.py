"""Reads a line that carries a handle: the commands after each handle, and whatever stands before the first."""

from dataclasses import replace

from planproof_chat.grammar.cautions import Caution, cautions_in
from planproof_chat.grammar.english import is_lead_in, read_english
from planproof_chat.grammar.layout import WRAPPING
from planproof_chat.grammar.meaning import check_count, offer
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import NotUnderstood, echo
from planproof_chat.grammar.remarks import Place, is_remark
from planproof_chat.grammar.standard import PLANNER, read_standard
from planproof_chat.grammar.words import NEXT_HANDLE, Wording, vocabulary, wording_of
from planproof_core.gauntlet.commands import Command

_ENDS = (".", "!", "?")


def read_addressed(pieces: list[str], names: Names) -> list[Command]:
    before, handles, texts = pieces[0], pieces[1::2], pieces[2::2]
    if len(handles) == 1 and not texts[0].strip(WRAPPING + ".!?"):
        before, texts = "", [before + texts[0]]  # "Show the board, @chat."
    commands: list[Command] = []
    for place, (handle, text) in enumerate(zip(handles, texts, strict=True), 1):
        commands += _after_handle(handle, text, names, last=place == len(handles))
        check_count(len(commands))
    if before.strip(WRAPPING):
        _check_opening(wording_of(before, names), commands, handles[0])
    return commands


def _after_handle(handle: str, text: str, names: Names, *, last: bool) -> tuple[Command, ...]:
    bare = text.rstrip(WRAPPING).removesuffix(".").removesuffix(";").rstrip(WRAPPING)
    words = [handle, *bare.lstrip(WRAPPING).split()]
    # In "@chat drop bo and @chat step", "and" is not the founder of that name.
    if last or ";" in text[len(bare) :] or words[-1] not in vocabulary():
        command = read_standard(words, names)
        if command:
            return (command,)
    wording = wording_of(text, names)
    if wording.words and not last:
        wording.words.append(NEXT_HANDLE)
    commands = read_english(wording, for_planner=handle == PLANNER, addressed=True, alone=True) if wording.words else ()
    if not commands:
        raise NotUnderstood(f"No command follows {handle}. Put one on the same line, as in `{handle} help`.")
    return commands


def _check_opening(opening: Wording, commands: list[Command], handle: str) -> None:
    """What stands before the handle may be whole sentences of prose, and then a lead-in or a label."""
    words, names = opening.words, opening.names
    start = max((at + 1 for at, word in enumerate(words) if word in _ENDS), default=0)
    prose, lead = words[:start], words[start:]
    labelled = bool(lead) and lead[-1] in (":", "-", ">", "so")
    if is_remark(prose, commands, names, Place.APART) and (
        is_lead_in(replace(opening, words=lead, bracketed=frozenset()))
        or (labelled and is_remark(lead[:-1], commands, names, Place.LABEL))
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
