"""Reads a line that carries a handle: the commands after each handle, unless the line only mentions them."""

import re

from planproof_chat.grammar.doubt import hedge_in, last_clause
from planproof_chat.grammar.english import fits, read_english
from planproof_chat.grammar.layout import WRAPPING, plain
from planproof_chat.grammar.meaning import check_count
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import NotUnderstood
from planproof_chat.grammar.standard import PLANNER, read_standard
from planproof_chat.grammar.topics import words
from planproof_chat.grammar.words import NEXT_HANDLE, vocabulary, wording_of
from planproof_core.gauntlet.commands import Command

LABEL_ENDS = (*":.!?=>→–—-{[", " so")
_SENDS = re.compile(
    r"(?:\b(?:send|sending|run|issue|submit|go(?:ing)? with|choose|let's|i'll|i will|going to|then|now|chat|echo|print)"
    r"|\b(?:answer|move|decision|command|action|order|message) is)\W*$"
)
_BEFORE_NOUNS = words("the my a an of from in per each any last previous earlier no before after until")
_AS_SUBJECT = re.compile(r"[^.!?@`]*` (?:would|could|was|is(?:n't| not| too)|shows|showed|gave|said|says|returned)\b")
_NOT_NOW = re.compile(
    r" (?:command|line|handle|prefix|message|count|are\b|is\b)|[^.!?@#(]*\b(?:later|yet|next (?:turn|time))\b"
)


def is_mention(pieces: list[str]) -> bool:
    """Whether each handle stands inside a sentence that speaks about it, as in "I won't use @chat finish yet"."""
    for before, after in zip(map(plain, pieces[::2]), pieces[2::2], strict=False):
        inside = before and not before.endswith(LABEL_ENDS)
        spoken_of = inside and (before.split()[-1] in _BEFORE_NOUNS or hedge_in(before) or _NOT_NOW.match(after))
        if not (spoken_of or _AS_SUBJECT.match(after)):
            return False
    return True


def announces(lead: str, names: Names) -> bool:
    """Whether these words before a handle hand over to a command, as a label and "Next, I'll send" do."""
    clause = last_clause(lead)
    return lead.endswith(LABEL_ENDS) or bool(_SENDS.search(clause)) or fits("LEAD_IN", wording_of(clause, names))


def read_addressed(pieces: list[str], names: Names) -> tuple[str, list[Command]]:
    """The prose before the first handle, and the commands."""
    before, handles, texts = pieces[0], pieces[1::2], pieces[2::2]
    if len(handles) == 1 and not texts[0].strip(WRAPPING + ".!?"):
        before, texts = "", [before + texts[0]]  # "Show the board, @chat."
    commands: list[Command] = []
    for place, (handle, text) in enumerate(zip(handles, texts, strict=True), 1):
        commands += _after_handle(handle, text, names, last=place == len(handles))
        check_count(len(commands))
    return plain(before), commands


def _after_handle(handle: str, text: str, names: Names, *, last: bool) -> tuple[Command, ...]:
    bare = text.rstrip(WRAPPING).removesuffix(".").removesuffix(";").rstrip(WRAPPING)
    form = [handle, *bare.lstrip(WRAPPING).split()]
    # In "@chat drop bo and @chat step", "and" is not the founder of that name.
    if (last or ";" in text[len(bare) :] or form[-1] not in vocabulary()) and (command := read_standard(form, names)):
        return (command,)
    wording = wording_of(text, names)
    if wording.words and not last:
        wording.words.append(NEXT_HANDLE)
    commands = read_english(wording, for_planner=handle == PLANNER, addressed=True, alone=True) if wording.words else ()
    if not commands:
        raise NotUnderstood(f"No command follows {handle}. Put one on the same line, as in `{handle} help`.")
    return commands
