"""Reads the English of one line. It must have exactly one meaning, and every word must be accounted for."""

from contextlib import suppress
from dataclasses import replace

from planproof_chat.grammar.automaton import Match
from planproof_chat.grammar.diagnosis import explain, misspellings
from planproof_chat.grammar.meaning import commands_of, offer
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.phrases import phrase_book
from planproof_chat.grammar.refusal import Misread, NotUnderstood, quote
from planproof_chat.grammar.remarks import Place, is_remark
from planproof_chat.grammar.topics import words
from planproof_chat.grammar.words import NEXT_HANDLE, SOFT, Wording
from planproof_core.gauntlet.commands import Command

_REASON_OPENERS = words("because since")
_SUBJECTS = words("he she they who")
_PURPOSES = words("see check confirm verify refine compute estimate learn save free protect")
_LONGEST_RETRY = 250  # words; past it a misspelt name is suggested without the corrected command


def read_english(wording: Wording, *, for_planner: bool, addressed: bool, alone: bool) -> tuple[Command, ...]:
    """The line's commands; none if it is only a courtesy or a heading.

    `addressed`: it follows a handle. `alone`: no other line could be read together with it.
    """
    try:
        return _read(wording, for_planner, addressed, alone)
    except Misread as refusal:
        start, end = wording.sentence_at(refusal.at)
        if start == 0 and set(wording.words[end:]) <= {NEXT_HANDLE}:
            raise
        raise NotUnderstood(f"In {quote(wording.words[start:end])}: {refusal}") from None


def _read(wording: Wording, for_planner: bool, addressed: bool, alone: bool) -> tuple[Command, ...]:
    match = _match(wording, for_planner)
    if match.trails and match.end == len(wording.words):
        commands = _only_meaning(match, wording.names, for_planner)
        if not alone and any(("lone", "") in trail for trail in match.trails):
            raise NotUnderstood(f"Beside other lines, that could mean more than one thing. Use {offer(commands)}.")
        return commands
    if match.trails and (addressed or alone) and _opens_remark(wording, match.end, addressed):
        commands = _only_meaning(match, wording.names, for_planner)
        remark = wording.words[match.end :]
        remark, place = (remark[1:], Place.APART) if remark[0] == "#" else (remark, Place.TRAILING)
        if commands and NEXT_HANDLE not in remark and is_remark(remark, commands, wording.names, place):
            return commands
    raise _blame(wording, match, for_planner, addressed)


def is_command(wording: Wording) -> bool:
    """Whether these words have the shape of a command, for either handle."""
    return any(_fits(rule, wording) for rule in ("COMMAND_LINE", "PLANNER_LINE"))


def is_lead_in(wording: Wording) -> bool:
    """Whether these words only announce the command after them, as "Next, I'll send" does."""
    return _fits("LEAD_IN", wording)


def is_small_talk(wording: Wording) -> bool:
    return _fits("SMALL_TALK", wording)


def _fits(rule: str, wording: Wording) -> bool:
    match = phrase_book().match(rule, len(wording.words), wording.senses)
    return bool(match.trails) and match.end == len(wording.words)


def _match(wording: Wording, for_planner: bool) -> Match:
    return phrase_book().match("PLANNER_LINE" if for_planner else "CHAT_LINE", len(wording.words), wording.senses)


def _only_meaning(match: Match, names: Names, for_planner: bool) -> tuple[Command, ...]:
    first, *others = match.trails
    meaning = commands_of(first, names, for_planner=for_planner)
    for trail in others:
        other = commands_of(trail, names, for_planner=for_planner)
        if other != meaning:
            offers = " or ".join(dict.fromkeys(offer(commands) for commands in (meaning, other) if commands))
            raise NotUnderstood(f"That can be read in more than one way. Send the one you mean: {offers}.")
    return meaning


def _opens_remark(wording: Wording, at: int, addressed: bool) -> bool:
    before, word, after = wording.words[at - 1], wording.words[at], "".join(wording.words[at + 1 : at + 2])
    return (
        word == "#"
        or at in wording.bracketed
        or word in _REASON_OPENERS
        or before == "-"
        or (word == "as" and after in _SUBJECTS)
        or (before in SOFT and word in _SUBJECTS)
        or (addressed and (before in (".", "!") or (word == "to" and after in _PURPOSES)))
    )


def _blame(wording: Wording, match: Match, for_planner: bool, addressed: bool) -> Misread:
    """A reading can run past the end of a faulty sentence, so the one where it stopped may be blameless."""
    start, _ = wording.sentence_at(match.stuck)
    if start and not match.tangled:
        before = wording.words[:start]
        if _match(replace(wording, words=[*before, "help"]), for_planner).end <= start:
            wording = replace(wording, words=before[:-1])
            match = _match(wording, for_planner)
            if match.end == start - 1 and any(("lone", "") in trail for trail in match.trails):
                meant = offer(_only_meaning(match, wording.names, for_planner))
                return Misread(f"Beside other sentences, that could mean more than one thing. Use {meant}.", start - 1)
    return Misread(_why_not(wording, match, for_planner, addressed), match.stuck)


def _why_not(wording: Wording, match: Match, for_planner: bool, addressed: bool) -> str:
    """If mending one word's spelling gives a command, that command is the nearest valid form."""
    for cause, correction in misspellings(wording, match) if len(wording.words) <= _LONGEST_RETRY else ():
        mended = [correction if word == wording.words[match.stuck] else word for word in wording.words]
        retry = _match(Wording(mended, wording.bracketed, wording.names), for_planner)
        with suppress(NotUnderstood):
            if retry.end == len(mended) and (commands := _only_meaning(retry, wording.names, for_planner)):
                return f"{cause} If so, send {offer(commands)}."
    return explain(wording, match, for_planner=for_planner, addressed=addressed)
