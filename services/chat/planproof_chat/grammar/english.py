"""Reads the English of one line. It must have exactly one meaning, and every word must be accounted for."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from planproof_chat.grammar.command_builder import commands_of, offer
from planproof_chat.grammar.command_kinds import LOOKS, CommandKind, kind_of, words
from planproof_chat.grammar.error_messages import explain, misspellings
from planproof_chat.grammar.hedge_words import HedgeKind, hedge_in, hedges_in
from planproof_chat.grammar.matcher import Match
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.phrases import phrase_book
from planproof_chat.grammar.refusal import Misread, NotUnderstood, quote
from planproof_chat.grammar.tokenizer import NEXT_HANDLE, SOFT, Tokens
from planproof_core.gauntlet.commands import Command

_OPENERS = words("# because since reason")
_PRONOUNS = words("he she they who which so")
_SUBJECTS = words("he she they his her their it this that there i we no nothing nobody everyone the all")
_UNSURE = (HedgeKind.CONDITION, HedgeKind.LATER, HedgeKind.RETRACTION, HedgeKind.CHOICE, HedgeKind.EXCEPTION)
_PLACES = words("the a week weeks be next end last first front back top where when reach")
_FURTHER = re.compile(
    r"^(?:and|with|from|at|for \w+ weeks?|reversed?|all the way)\b"
    r"|(?:^|[,;.] )(?:then|also|plus|drop|queue)\b|^\w+ too\W*$"
)
_REASON = re.compile(
    r"(?P<subject>[\w-]+)(?:'s)?(?: [\w-]+){0,3}? "
    r"(?:is|are|looks?|seems?|has|can't|cannot|won't|isn't|burns|matters|needs?(?! to)|to change)\b"
    r"(?:[^.!?:]|\.\d){0,200}?(?:[.!](?: +|$)|,? so +)"
)
_DIRECTS = re.compile(
    r"\b(?:drop|step|advan|queue\b|ask|should|must|first|next|then|prio|goe?s?\b(?! bust)|out\W*$|if\b)"
)
_LONGEST_RETRY = 250  # words; past it a misspelt name is suggested without the corrected command


class Reading(NamedTuple):
    commands: tuple[Command, ...]
    has_prose: bool = False  # words were passed over, which the phrase book does not account for


def read_english(tokens: Tokens, *, for_planner: bool, addressed: bool, alone: bool) -> Reading:
    """The line's commands; none if it is only a courtesy or a heading.

    `addressed`: it follows a handle. `alone`: no other line could be read together with it.
    """
    try:
        return _read(tokens, for_planner, addressed, alone)
    except Misread as refusal:
        start, end = tokens.sentence_at(refusal.at)
        if start == 0 and set(tokens.words[end:]) <= {NEXT_HANDLE}:
            raise
        raise NotUnderstood(f"In {quote(tokens.words[start:end])}: {refusal}") from None


def _read(tokens: Tokens, for_planner: bool, addressed: bool, alone: bool) -> Reading:
    match = _match(tokens, for_planner)
    if match.trails:
        commands = _only_meaning(match, tokens.names, for_planner)
        if not alone and any(("lone", "") in trail for trail in match.trails):
            raise NotUnderstood(f"Beside other lines, that could mean more than one thing. Use {offer(commands)}.")
        return Reading(commands)
    # The reading may have run on into a remark, as in "ask cy cash (burn is known)".
    for at in range(min(match.end, len(tokens.words) - 1), max(match.end - 5, 0), -1) if addressed or alone else ():
        if _opens_remark(tokens, at, addressed) and (commands := exactly(tokens, tokens.words[:at], for_planner)):
            warned = not addressed and any(kind in _UNSURE for _, _, kind in hedges_in(tokens.words[at:]))
            if not warned and _is_remark(tokens, at, commands, for_planner):
                return Reading(commands, has_prose=True)
            break
    raise _blame(tokens, match, for_planner, addressed)


def without_reasons(text: str, names: Names) -> str:
    """The text from its first sentence that does more than describe, as "Bo looks hopeless." does."""
    while (reason := _REASON.match(text)) and (reason["subject"] in names or reason["subject"] in _SUBJECTS):
        if _DIRECTS.search(reason[0]) or hedge_in(reason[0].split()):
            break
        text = text[reason.end() :]
    return text


def fits(rule: str, tokens: Tokens) -> bool:
    """Whether a rule of the phrase book accounts for all the words."""
    return bool(phrase_book().match(rule, len(tokens.words), tokens.senses).trails)


def _match(tokens: Tokens, for_planner: bool) -> Match:
    return phrase_book().match("PLANNER_LINE" if for_planner else "CHAT_LINE", len(tokens.words), tokens.senses)


def _only_meaning(match: Match, names: Names, for_planner: bool) -> tuple[Command, ...]:
    first, *others = match.trails
    meaning = commands_of(first, names, for_planner=for_planner)
    for trail in others:
        other = commands_of(trail, names, for_planner=for_planner)
        if other != meaning:
            offers = " or ".join(dict.fromkeys(offer(commands) for commands in (meaning, other) if commands))
            raise NotUnderstood(f"That can be read in more than one way. Send the one you mean: {offers}.")
    return meaning


def exactly(tokens: Tokens, text: list[str], for_planner: bool) -> tuple[Command, ...]:
    """What `text` means in place of the line's own words, or nothing if it has no one meaning."""
    match = _match(replace(tokens, words=text), for_planner)
    with suppress(NotUnderstood):
        if match.trails:
            return _only_meaning(match, tokens.names, for_planner)
    return ()


def _opens_remark(tokens: Tokens, at: int, addressed: bool) -> bool:
    before, word, *after = tokens.words[at - 1 : at + 3]
    if word in ("to", "so") and len(after) == 2 and (addressed or before in tokens.names):  # a purpose
        return word == "so" or (after[0].isalpha() and after[0] not in tokens.names and after[0] not in _PLACES)
    if before in (".", "!", ";"):  # a sentence that describes, and not one more order
        return word in _SUBJECTS or (word in tokens.names.founders and len(after) == 2)
    clause = (before in SOFT and word in _PRONOUNS) or (word == "as" and not _PRONOUNS.isdisjoint(after[:1]))
    pointed = before == "-" or ((before in (":", ">") or word == "<") and len(after) == 2 and addressed)
    return clause or pointed or word in _OPENERS or at in tokens.bracketed


def _is_remark(tokens: Tokens, at: int, commands: tuple[Command, ...], for_planner: bool) -> bool:
    """It is not if it limits the command, gives another, or could be more of the same one."""
    head, comment = tokens.words[:at], tokens.words[at] == "#"
    rest = tokens.words[at + comment :]
    remark = " ".join(f", {word}" if i in tokens.bracketed else word for i, word in enumerate(rest, at + comment))
    remark, command_kinds = remark.strip(", "), set(map(kind_of, commands))
    listed = command_kinds & {CommandKind.DROP, CommandKind.QUEUE} and (
        head.count(head[-1]) > 1 or all(word in tokens.names for word in rest)
    )
    if not comment and (listed or _FURTHER.search(remark) or (head[-1] in ".!;" and _DIRECTS.search(remark))):
        return False
    if NEXT_HANDLE in rest or (not command_kinds <= LOOKS and hedge_in([word for word in rest if word not in SOFT])):
        return (remark, command_kinds) == ("next week", {CommandKind.STEP})
    return len(rest) > 8 or exactly(tokens, [*head, ",", *rest], for_planner) in ((), commands, commands * 2)


def _blame(tokens: Tokens, match: Match, for_planner: bool, addressed: bool) -> Misread:
    """A reading can run past the end of a faulty sentence, so the one where it stopped may be blameless."""
    start, _ = tokens.sentence_at(match.stuck)
    before = tokens.words[:start]
    if start and not match.tangled and _match(replace(tokens, words=[*before, "help"]), for_planner).end <= start:
        tokens = replace(tokens, words=before[:-1])
        match = _match(tokens, for_planner)
        if meant := exactly(tokens, tokens.words, for_planner):
            return Misread(f"Beside other sentences, that is unclear. Use {offer(meant)}.", start - 1)
    # If mending one word's spelling gives a command, that command is the nearest valid form.
    for cause, correction in misspellings(tokens, match) if len(tokens.words) <= _LONGEST_RETRY else ():
        mended = [correction if word == tokens.words[match.stuck] else word for word in tokens.words]
        if commands := exactly(tokens, mended, for_planner):
            return Misread(f"{cause} If so, send {offer(commands)}.", match.stuck)
    return Misread(explain(tokens, match, for_planner=for_planner, addressed=addressed), match.stuck)
