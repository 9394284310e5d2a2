"""Says why a line was not understood, and what to send instead. Nothing here decides whether it is refused."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import pairwise

from planproof_chat.grammar.automaton import Match
from planproof_chat.grammar.cautions import CAUTIONS, NEVER_NAMES, Caution, cautions_in
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import echo
from planproof_chat.grammar.remarks import without_prospects
from planproof_chat.grammar.topics import CHAT_TOPICS, PLANNER_TOPICS, Topic, words
from planproof_chat.grammar.words import NEXT_HANDLE, STOPS, Wording, vocabulary
from planproof_core.gauntlet import limits

_KEYWORDS = words(
    """help briefing answers board ask cash burn round review queue strict loose clear hold drop step event finish week
    weeks advance set runway plan beliefs"""
)
_QUEUE_EDITS = words("add append insert move swap bump front back top bottom from remove")
_AFTER_NAMES = _KEYWORDS | words(", . ; : ? > <handle> 's and then before first have has take see about at")
_WITH_NAMES = (Topic.ASK, Topic.QUEUE, Topic.DROP, Topic.BELIEF)
_JOINS = words(", . ; and then")
_WEAK_WORDS = words("next go wait end done stop")  # they give the topic only if nothing else does
_NAMES_LISTED = 20
_NEARBY = 40  # words on each side of the trouble that are searched for its cause
_GRAVEST = (Caution.NEGATION, Caution.RETRACTION)


def misspellings(wording: Wording, match: Match) -> list[tuple[str, str]]:
    """What the word where the reading stopped may be meant for, nearest first, each after a sentence on it."""
    if match.tangled or match.stuck == len(wording.words):
        return []
    word = wording.words[match.stuck]
    if word in vocabulary() or word in wording.names or len(word) > limits.NAME_LENGTH + 8 or not word[0].isalnum():
        return []
    known = _wanted_names(wording.names, match)
    keywords = () if word.startswith(("un", "non", "dont")) else sorted(_KEYWORDS)  # "undrop" is no slip for "drop"
    candidates = [*known, *filter(match.wanted, keywords)]
    parts = [name for name in known if word in name.split("-") or (len(word) > 2 and name.startswith(word))]
    jumbled = [other for other in candidates if len(other) == len(word) and sorted(other) == sorted(word)]
    close = get_close_matches(word, candidates, n=3, cutoff=0.5 if len(word) == 2 else 0.66)
    found = []
    for near in dict.fromkeys(jumbled[:1] + (parts if len(parts) == 1 else []) + close):
        if near in known:
            kind = "founder" if near in wording.names.founders else "gatekeeper"
            found.append((f"No {kind} is called {echo(word)}. Did you mean {known[near]}?", near))
        else:
            found.append((f"I did not understand {echo(word)}. Did you mean {near}?", near))
    return found


def explain(wording: Wording, match: Match, *, for_planner: bool, addressed: bool) -> str:
    topic = _topic(wording, match, for_planner)
    if topic:
        advice = f"The form is {_filled(topic, _around(wording, match)[0], wording.names)}."
    elif for_planner:
        advice = f"The forms are {Topic.BELIEF.value}, and {Topic.PLAN.value}."
    elif addressed:
        advice = "The commands are board, briefing, answers, ask, queue, drop, step and finish: see `@chat help`."
    else:
        advice = "Start each command's line with @chat, and other lines are ignored. `@chat help` lists the commands."
    return f"{_cause(wording, match, for_planner)} {advice}"


def _filled(topic: Topic, text: list[str], names: Names) -> str:
    """The topic's form, with the gatekeeper and the founder put in where the text leaves no doubt."""
    form: str = topic.value
    for blank, table in ("FOUNDER ", names.founders), ("GATEKEEPER", names.gatekeepers):
        named = {table[word] for word in text if word in table}
        if len(named) == 1:
            form = form.replace(blank, blank.replace(blank.strip(), named.pop()))
    return form


def _wanted_names(names: Names, match: Match) -> dict[str, str]:
    founders = names.founders if match.wanted("<founder>") or match.wanted("<beside>") else {}
    return {**founders, **(names.gatekeepers if match.wanted("<gatekeeper>") else {})}


def _around(wording: Wording, match: Match) -> tuple[list[str], int]:
    """The sentence in which the reading stopped, and where in it."""
    start, end = wording.sentence_at(match.stuck)
    has_topic = any(word in CHAT_TOPICS or word in wording.names for word in wording.words[start:end])
    if start and start == match.stuck and not has_topic:
        start, _ = wording.sentence_at(start - 1)  # "Actually, no." speaks of the sentence before it
    start = max(start, match.stuck - _NEARBY)
    return wording.words[start : min(end, match.stuck + _NEARBY)], match.stuck - start


def _topic(wording: Wording, match: Match, for_planner: bool) -> Topic | None:
    text, stuck = _around(wording, match)
    topics = PLANNER_TOPICS if for_planner else CHAT_TOPICS
    found = [(at, topics[word]) for at, word in enumerate(text) if word in topics and word not in wording.names]
    has_gatekeeper = any(word in wording.names.gatekeepers for word in text)
    if not for_planner and _edits_queue(text, wording.names):
        return Topic.QUEUE
    # The clause that failed began after the last comma or "then" that a keyword follows.
    joins = [at for at, _ in found if 0 < at <= stuck and text[at - 1] in _JOINS and text[at] not in _WEAK_WORDS]
    in_clause = [(at, topic) for at, topic in found if at >= max(joins, default=0)]
    for at, topic in in_clause:
        if text[at] not in _WEAK_WORDS or not (has_gatekeeper or in_clause[1:]):
            return topic
    if in_clause and not has_gatekeeper:
        return in_clause[0][1]
    return Topic.QUEUE if has_gatekeeper and not for_planner else None


def _edits_queue(text: list[str], names: Names) -> bool:
    about_queue = any(word in names.gatekeepers or word in ("queue", "queues") for word in text)
    asks = any(CHAT_TOPICS.get(word) is Topic.ASK for word in text)
    return about_queue and not asks and not _QUEUE_EDITS.isdisjoint(text) and any(w in names.founders for w in text)


def _cause(wording: Wording, match: Match, for_planner: bool) -> str:
    if match.tangled:
        return "That can be read in more than one way."
    text, stuck = _around(wording, match)
    names, topic = wording.names, _topic(wording, match, for_planner)
    word = text[stuck] if stuck < len(text) else ""
    if word in names and word in NEVER_NAMES:
        return f"{echo(word)} is a name here as well as an English word, so only the standard form can use it."
    reason_end = _reason_end(text, stuck)
    blanked = text if topic is Topic.FINISH else without_prospects(text)
    cautions = [
        found
        for found in cautions_in(blanked)
        if found[1] not in names
        and _matters(found, stuck, topic)
        and (found[0] >= reason_end or found[2] is Caution.CONDITION)
    ]
    grave = [found for found in cautions if found[2] in _GRAVEST]
    special = None if grave or for_planner else _known_wish(text, topic, names)
    if special:
        return special
    if not grave and stuck < len(text) and "" in blanked[stuck : stuck + 3]:
        reason_end, cautions = len(text), [found for found in cautions if found[2] is not Caution.PRONOUN]
    for _, wording_used, caution in grave or cautions:
        return f"{echo(wording_used)} {caution.value}."
    if reason_end:
        return "A reason is not a command. Leave it out."
    if topic in (Topic.DROP, Topic.STEP, Topic.FINISH) and text[0] in ("i", "we") and stuck <= 4:
        return "That tells of an intention, and is not an order."
    if word in ("", NEXT_HANDLE) or (word in STOPS and stuck):
        return "The command is incomplete."
    if word == "#" or match.stuck in wording.bracketed:
        return "The remark beside the command might change its meaning. Put it on a line of its own."
    return _odd_word(wording, match, topic)


def _reason_end(text: list[str], stuck: int) -> int:
    """Where the command starts in "Bo isn't close, so drop Bo", whose negation is no part of it; else 0."""
    ends = (at + 1 for at in range(stuck + 1, len(text) - 1) if text[at] == "so" and text[at + 1] in CHAT_TOPICS)
    return next(ends, 0)


def _matters(found: tuple[int, str, Caution], stuck: int, topic: Topic | None) -> bool:
    at, _, caution = found
    if caution is Caution.VAGUE:
        return topic is Topic.STEP and at >= stuck
    if caution is Caution.PRONOUN:
        return at == stuck and topic is not None
    if found[1] == "next week":
        return topic is not Topic.STEP
    return at >= stuck - 2 and (topic is not None or caution in _GRAVEST)


def _known_wish(text: list[str], topic: Topic | None, names: Names) -> str | None:
    """Things that agents often want and that no command does."""
    if topic is Topic.QUEUE and _edits_queue(text, names):
        return "A queue cannot be edited, only replaced: send its whole new list. (A drop ends a founder everywhere.)"
    if topic is Topic.ASK and "runway" in text:
        return "No question buys a runway. It is cash divided by burn, so ask for those."
    if topic is Topic.STEP and any(a in ("to", "until", "till") and b == "week" for a, b in pairwise(text)):
        return "A step takes a number of weeks to move on, not the week to stop at."
    if topic is Topic.DROP and any(word in ("all", "everyone", "everybody") for word in text):
        return "A drop cannot be undone, so it must name each founder."
    for verb, word in pairwise(text):
        if CHAT_TOPICS.get(verb) is Topic.DROP and CAUTIONS.get(word) is Caution.PRONOUN and word not in names:
            named = {names.founders[other] for other in text if other in names.founders}
            meant = f" To drop {min(named)} now, send `@chat drop {min(named)}`." if len(named) == 1 else ""
            return f"{echo(word)} {Caution.PRONOUN.value}. A drop cannot be undone, so name the founder.{meant}"
    return None


def _odd_word(wording: Wording, match: Match, topic: Topic | None) -> str:
    word, names = wording.words[match.stuck], wording.names
    founder = match.wanted("<founder>") or match.wanted("<beside>")
    gatekeeper = match.wanted("<gatekeeper>")
    if word in names.gatekeepers and founder and not gatekeeper:
        return f"{names.gatekeepers[word]} is a gatekeeper, and a founder belongs there."
    if word in names.founders and gatekeeper and not founder:
        return f"{names.founders[word]} is a founder, and a gatekeeper belongs there."
    following = "".join(wording.words[match.stuck + 1 : match.stuck + 2])
    placed_as_name = not following or following in _AFTER_NAMES or following not in vocabulary()
    if topic in _WITH_NAMES and placed_as_name and match.stuck and (founder or gatekeeper):
        for cause, near in misspellings(wording, match):
            if near in names:
                return cause
        if word not in vocabulary() and word not in names and word[0].isalpha():
            kinds = [("founder", names.founders)] * founder + [("gatekeeper", names.gatekeepers)] * gatekeeper
            lists = " ".join(f"The {kind}s are {_some(table.values())}." for kind, table in kinds)
            return f"No {' or '.join(kind for kind, _ in kinds)} is called {echo(word)}. {lists}"
    return f"I did not understand {echo(word)}{' there' if match.stuck else ''}."


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:_NAMES_LISTED]) + (" and more (see `@chat briefing`)" if listed[_NAMES_LISTED:] else "")
