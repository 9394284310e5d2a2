"""Words that show a text is not a plain command for now.

They make nothing safe: a command is refused because some word of it is not accounted for. They name the cause, and they
keep a comment, or a founder who is called `not`, from hiding a change of meaning.
"""

from collections.abc import Sequence
from enum import Enum

from planproof_chat.grammar.topics import words


class Caution(Enum):
    """Each value follows the quoted word in a refusal."""

    NEGATION = "negates it, and what is not to be done needs no command"
    RETRACTION = "takes something back, so it is unclear what stands"
    CONDITION = "makes it conditional or tentative, and a command is carried out at once"
    CHOICE = "leaves a choice open"
    EXCEPTION = "makes an exception or a restriction, which no command can hold"
    PAST = "speaks of the past"
    LATER = "puts it off, and a command is carried out at once (step first, then give it)"
    MENTION = "makes it a mention of a command, not a command"
    PRONOUN = "does not say exactly who is meant"
    VAGUE = "is not an exact number of weeks"


_WORDS = {
    Caution.NEGATION: """not no never neither nor cannot dont wont cant shouldnt doesnt didnt isnt without avoid refuse
        nope nah don't won't can't shouldn't wouldn't couldn't mustn't doesn't didn't isn't aren't wasn't haven't
        hasn't needn't shan't ain't refrain against nothing none nobody""",
    Caution.RETRACTION: """actually nevermind nvm scratch undo oops kidding jk joke joking ignore disregard forget
        instead rather sorry mistake wrong correction retract disabled cancelled canceled rejected revoke""",
    Caution.CONDITION: """if unless maybe perhaps possibly might may should shall could would whether suppose supposing
        assuming imagine hypothetically hypothetical provided providing depending depends pending consider considering
        thinking wonder wondering probably tentative tentatively optional optionally otherwise else case unsure
        fallback contingency needed necessary why tempted""",
    Caution.CHOICE: "or either alternatively alternative option options versus vs",
    Caution.EXCEPTION: "except excepting but excluding besides apart only keep spare however though although",
    Caution.PAST: """dropped stepped advanced queued asked cleared removed did was were had already earlier previously
        yesterday ago sent said typed ran wrote tried""",
    Caution.LATER: """later tomorrow soon eventually afterwards when whenever once after until till yet someday
        sometime future upcoming todo""",
    Caution.MENTION: "example e.g eg syntax sample draft quote means mean simulate pretend preview dry test",
    Caution.PRONOUN: "him her them it he she they those others rest someone somebody anyone anybody whoever",
    Caution.VAGUE: "few several couple some while bit month months day days year years half",
}
CAUTIONS = {word: caution for caution, text in _WORDS.items() for word in text.split()}
NEVER_NAMES = frozenset({*CAUTIONS, "everyone", "everybody", "both"} - {"may"})

_PAIRS = {
    ("next", "week"): Caution.LATER,
    ("next", "turn"): Caution.LATER,
    ("next", "time"): Caution.LATER,
    ("in", "week"): Caution.LATER,
    ("at", "week"): Caution.LATER,
    ("on", "week"): Caution.LATER,
    ("by", "week"): Caution.LATER,
    ("from", "week"): Caution.LATER,
    ("last", "week"): Caution.PAST,
    ("last", "turn"): Caution.PAST,
    ("last", "time"): Caution.PAST,
    ("can", "i"): Caution.CONDITION,
    ("can", "we"): Caution.CONDITION,
    ("what", "about"): Caution.CONDITION,
    ("how", "about"): Caution.CONDITION,
    ("for", "now"): Caution.EXCEPTION,
    ("hold", "off"): Caution.NEGATION,
    ("cancel", "that"): Caution.RETRACTION,
    ("skip", "this"): Caution.RETRACTION,
}
_UNITS = words("week weeks")


def cautions_in(text: Sequence[str]) -> list[tuple[int, str, Caution]]:
    """Each caution's position, wording and kind."""
    found = []
    for at, word in enumerate(text):
        pair = (word, text[at + 1] if at + 1 < len(text) else "")
        if pair in _PAIRS:
            found.append((at, " ".join(pair), _PAIRS[pair]))
        elif word == "in" and at + 2 < len(text) and text[at + 2] in _UNITS:
            found.append((at, " ".join(text[at : at + 3]), Caution.LATER))
        elif word in CAUTIONS:
            found.append((at, word, CAUTIONS[word]))
    return found
