"""Words that negate, postpone or qualify a command. A refusal names them, and no name in a game can hide one."""

from collections.abc import Sequence
from enum import Enum

from planproof_chat.grammar.command_kinds import words


class HedgeKind(Enum):
    """Each value follows the quoted word in a refusal."""

    NEGATION = "negates it, and what is not to be done needs no command"
    RETRACTION = "takes something back, so it is unclear what stands"
    CONDITION = "makes it conditional or tentative, and a command is carried out at once"
    CHOICE = "leaves a choice open"
    EXCEPTION = "makes an exception or a restriction, which no command can hold"
    PAST = "speaks of the past"
    LATER = "puts it off, and a command is carried out at once (step first, then give it)"
    MENTION = "makes it a mention of a command, not a command"
    PRONOUN = "does not say exactly who is meant, so name the founder"


_WORDS = {
    HedgeKind.NEGATION: """not no never neither nor cannot dont wont cant shouldnt doesnt didnt isnt without avoid
        refuse nope nah don't won't can't shouldn't wouldn't couldn't mustn't doesn't didn't isn't aren't wasn't haven't
        hasn't needn't shan't ain't refrain against nothing none nobody hold_off""",
    HedgeKind.RETRACTION: """actually nevermind nvm scratch undo oops kidding jk joke joking ignore disregard forget
        instead rather sorry mistake wrong correction retract disabled cancelled canceled rejected revoke
        cancel_that""",
    HedgeKind.CONDITION: """if unless maybe perhaps possibly might may should shall could would whether suppose
        supposing assuming imagine hypothetically hypothetical provided providing depending depends pending consider
        considering thinking wonder wondering probably tentative tentatively optional optionally otherwise else case
        unsure fallback contingency needed necessary why tempted can_i can_we what_about how_about""",
    HedgeKind.CHOICE: "or either alternatively alternative option options versus vs",
    HedgeKind.EXCEPTION: "except excepting but excluding besides apart only keep spare however though although for_now",
    HedgeKind.PAST: """dropped stepped advanced queued asked cleared removed did was were had already earlier previously
        previous yesterday ago sent said typed ran wrote tried last_week last_turn last_time""",
    HedgeKind.LATER: """later tomorrow soon eventually afterwards when whenever once after until till yet someday
        sometime future upcoming todo next_week next_turn next_time in_week at_week by_week from_week""",
    HedgeKind.MENTION: "example e.g eg syntax sample draft quote means mean simulate pretend preview dry test",
    HedgeKind.PRONOUN: "him her them it he she they those others rest someone somebody anyone anybody whoever",
}
_PHRASES = {phrase: hedge_kind for hedge_kind, text in _WORDS.items() for phrase in text.split()}
HEDGES = {word: hedge_kind for word, hedge_kind in _PHRASES.items() if "_" not in word}
_IN_REASONS = words("no nothing nobody can't cannot won't isn't doesn't would probably only keep avoid until")
NEVER_NAMES = frozenset({*HEDGES, "everyone", "everybody", "both"} - {"may"})


def hedges_in(text: Sequence[str]) -> list[tuple[int, str, HedgeKind]]:
    """Each hedge's position, wording and kind."""
    found = []
    for at, word in enumerate(text):
        pair = "_".join(text[at : at + 2])
        if hedge_kind := _PHRASES.get(pair) or HEDGES.get(word):
            found.append((at, pair.replace("_", " ") if pair in _PHRASES else word, hedge_kind))
    return found


def hedge_in(clause: Sequence[str]) -> str:
    """The word, if any, by which a command's own label or remark keeps it from being a plain order."""
    opening = 2 if len(clause) <= 4 else int(clause[0] != "not")  # "not yet" is a hedge, but "not worth..." a reason
    for at, word, hedge_kind in hedges_in(clause):
        if word in ("if", "unless") or (
            at < opening and hedge_kind is not HedgeKind.PRONOUN and word not in _IN_REASONS
        ):
            return word
    return ""
