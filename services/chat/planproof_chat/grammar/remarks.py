"""When words that share a line with a command are only a remark on it, and can be passed over."""

import re
from collections.abc import Sequence
from enum import Enum

from planproof_chat.grammar.cautions import Caution, cautions_in
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.numbers import number_at
from planproof_chat.grammar.topics import Topic, topic_of, words
from planproof_core.gauntlet.commands import Ask, Believe, Command, Step
from planproof_core.gauntlet.orders import Drop, Queue


class Place(Enum):
    TRAILING = "after the command, in brackets or after a dash, a full stop or 'because'"
    LABEL = "before the handle, up to a colon, a dash or 'so'"
    APART = "a # comment, or whole sentences before the handle"


# Enough to give a reason, and too little to negate, defer, limit or reorder anything.
_REASONS = words(
    """
    , . ! : - ; 's 're 'll 'm the a an is are am has have looks look seems seem he she they his her their this that
    it its i we me us my our let will of on to for with and so too very really clearly simply far much most because
    since as who which now here there please thanks hopeless doomed unviable infeasible unprofitable worthless weak
    weakest poor poorest worst lost cause broke bust low lowest small smallest tiny short shortest tight tightest
    thin high highest big biggest large largest long longest slow expensive costly negative urgent critical
    important valuable cheap quick fast cash burn burns burning round rounds runway npv value slack money route rate
    ratio work reviews bottleneck deadline priority capacity save saves saving frees free up protect reason losses
    running out going anyway little
    """
)
# "Need to confirm" explains a question, but beside a drop it would be a condition.
_INQUIRIES = """check checking verify confirm refine learn know see get need needs compute uncertain noisy estimate
    estimates estimated about what how"""
_REASONS_FOR = {
    Topic.ASK: words(f"{_INQUIRIES} better second again question review length"),
    Topic.PAGE: words(f"{_INQUIRIES} status state things stand where progress rules routes"),
    Topic.PLAN: words(_INQUIRIES),
    Topic.BELIEF: words("from answer answers average briefing estimate estimated my asked two three"),
    Topic.QUEUE: words("order orders top set setting busy idle"),
    Topic.STEP: words("see what happens result results get fresh new questions refresh progress time week weeks"),
    Topic.FINISH: words("game all set done queues orders"),
    Topic.DROP: words(""),
}
# Negations that speak of a founder's prospects, not of the command.
_PROSPECTS = re.compile(
    r"\b(?:(?:can't|cannot|won't|will not|can not|will never|can never|unlikely to|unable to) "
    r"(?:close|finish|make it|survive)(?: in time)?|(?:not|isn't|aren't) (?:worth (?:it|the burn)|viable|feasible)"
    r"|(?:not|isn't|aren't) going to (?:close|make it|survive)(?: in time)?"
    r"|not enough|no (?:chance|hope|slack|runway|questions left))\b"
)
_ORDER_WORDS = {
    **dict.fromkeys(("drop", "dropping", "remove", "cut"), Topic.DROP),
    **dict.fromkeys(("step", "stepping", "advance", "advancing"), Topic.STEP),
    **dict.fromkeys(("finish", "finishing"), Topic.FINISH),
    **dict.fromkeys(("ask", "asking"), Topic.ASK),
    **dict.fromkeys(("queue", "queues", "queueing", "queuing"), Topic.QUEUE),
    "board": Topic.PAGE,
}
_MODES = words("strict strictly loose loosely hold clear reverse reversed wait stop cancel")
_FACTS = words("cash burn round")
_IRREVOCABLE = frozenset({Topic.DROP, Topic.FINISH})
_LOOKS = frozenset({Topic.ASK, Topic.PAGE, Topic.PLAN})


def is_remark(text: Sequence[str], commands: Sequence[Command], names: Names, place: Place) -> bool:
    """The more a command can cost, and the closer the words stand to it, the fewer words will do."""
    topics = {topic_of(command) for command in commands}
    if not (Topic.FINISH in topics and "finish" in text):  # there, "I won't finish" negates the command
        text = [word for word in without_prospects(text) if word]
    if any(caution not in (Caution.PRONOUN, Caution.VAGUE) for _, _, caution in cautions_in(text)):
        return False
    if place is Place.TRAILING and text[:1] in (["and"], ["with"]):
        return False
    looks = topics <= _LOOKS
    any_words = (place is Place.APART and not topics & _IRREVOCABLE) or (place is Place.LABEL and looks)
    reasons = _REASONS.union(frozenset.intersection(*(_REASONS_FOR[topic] for topic in topics)))
    own = {word for command in commands for word in _words_of(command)}
    weeks = {command.weeks for command in commands if isinstance(command, Step)}
    restates = False
    for at, word in enumerate(text):
        if word in names:
            named = (names.founders.get(word) or names.gatekeepers[word]) in own
            fits, restates = named or (any_words and Topic.QUEUE not in topics), restates or named
        elif word in _ORDER_WORDS:
            fits = restates = _ORDER_WORDS[word] in topics and place is not Place.TRAILING
        elif word in _MODES:
            fits = word in own
        elif word in _FACTS and topics & {Topic.ASK, Topic.BELIEF}:
            fits = any_words or word in own
        elif word == "?":
            fits = any_words and looks
        elif number := number_at(text[at : at + 8], 0):
            fits = number[0] in weeks if Topic.STEP in topics else any_words or word in reasons
        else:
            fits = any_words or word in reasons
        if not fits:
            return False
    # A label such as "Weak:" may be a verdict on the command, not a reason for it.
    return restates or any_words or place is not Place.LABEL


def without_prospects(text: Sequence[str]) -> list[str]:
    """The words, each in its place, with those on a founder's prospects blanked."""
    return _PROSPECTS.sub(lambda found: " " * found[0].count(" "), " ".join(text)).split(" ")


def _words_of(command: Command) -> tuple[str, ...]:
    match command:
        case Drop(founders):
            return founders
        case Queue(gatekeeper, mode, founders):
            return gatekeeper, mode.value, *founders
        case Ask() | Believe():
            return command.founder, command.fact.value, command.gatekeeper
    return ()
