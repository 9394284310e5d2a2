"""When words that share a line with a command are only a remark on it, and can be passed over."""

import re
from collections.abc import Sequence

from planproof_chat.grammar.cautions import Caution, cautions_in
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.numbers import may_open_number
from planproof_chat.grammar.topics import Topic, topic_of, words
from planproof_core.gauntlet.commands import Command
from planproof_core.gauntlet.orders import Drop, Queue

# Enough to give a reason, and too little to negate, defer, limit or reorder anything.
REASON_WORDS = words(
    """
    , . ! : - ; 's 're 'll the a an is are has have looks look seems seem he she they his her their this that it its i we
    me us my our let will of on to for with and so too very really clearly simply just way far much most more less
    because since as who which now here there please thanks
    hopeless doomed unviable infeasible unprofitable worthless weak weakest poor poorest worst bad lost cause broke bust
    low lowest small smallest tiny short shortest tight tightest thin high highest big biggest large largest long longest
    slow expensive costly risky negative urgent critical important valuable best top good cheap quick fast uncertain noisy
    cash burn burns burning round rounds runway npv value slack risk money route rate ratio work review reviews bottleneck
    deadline priority capacity estimate estimates estimated answer answers average briefing results result
    save saves saving free frees up protect check checking verify confirm refine learn know see get need needs compute
    reason losses running out going anyway happens what fresh questions progress update things set all ready
    """
)
# Negations that speak of a founder's prospects, not of the command.
_PROSPECTS = re.compile(
    r"\b(?:(?:can't|cannot|won't|will not|can not|will never|can never|unlikely to|unable to) "
    r"(?:close|finish|make it|survive)(?: in time)?|(?:not|isn't|aren't) (?:worth (?:it|the burn|keeping)|viable|feasible)"
    r"|not enough|no (?:chance|hope|slack|runway|questions left))\b"
)
_ORDER_WORDS = {
    **dict.fromkeys(("drop", "dropping", "remove", "cut"), Topic.DROP),
    **dict.fromkeys(("step", "stepping", "advance", "advancing"), Topic.STEP),
    **dict.fromkeys(("finish", "finishing"), Topic.FINISH),
    **dict.fromkeys(("ask", "asking"), Topic.ASK),
    **dict.fromkeys(("board",), Topic.PAGE),
}
_MODE_WORDS = words("strict strictly loose loosely hold clear queue reverse reversed wait stop cancel")
_IRREVOCABLE = frozenset({Topic.DROP, Topic.FINISH})
_NO_MATTER = (Caution.PRONOUN, Caution.VAGUE)


def is_remark(text: Sequence[str], commands: Sequence[Command], names: Names, *, set_apart: bool) -> bool:
    """A comment or a sentence that is `set_apart` may use any words but cautions, unless it is beside a drop or finish."""
    topics = {topic_of(command) for command in commands}
    free = set_apart and not topics & _IRREVOCABLE
    text = _PROSPECTS.sub("", " ".join(text)).split()
    if any(caution not in _NO_MATTER for _, _, caution in cautions_in(text)):
        return False
    named = {name for command in commands for name in _named_in(command)}
    modes = {word for command in commands if isinstance(command, Queue) for word in ("queue", command.mode.value)}
    for word in text:
        if word in names:
            spelt = names.founders.get(word) or names.gatekeepers[word]
            fits = spelt in named or (free and Topic.QUEUE not in topics)
        elif word in _ORDER_WORDS:
            fits = set_apart and _ORDER_WORDS[word] in topics
        elif word in _MODE_WORDS:
            fits = word in modes or (free and word == "wait" and topics == {Topic.STEP} and len(text) > 2)
        elif word == "?":
            fits = free and topics <= {Topic.ASK, Topic.PAGE}
        elif word != "-" and may_open_number(word) and word != "a":
            fits = free and Topic.STEP not in topics
        else:
            fits = free or word in REASON_WORDS
        if not fits:
            return False
    return True


def _named_in(command: Command) -> tuple[str, ...]:
    if isinstance(command, Drop):
        return command.founders
    if isinstance(command, Queue):
        return (command.gatekeeper, *command.founders)
    return getattr(command, "founder", ""), getattr(command, "gatekeeper", "")
