"""Says why a line was not understood, and what to send instead. Nothing here decides whether it is refused."""

from difflib import get_close_matches
from itertools import pairwise
from textwrap import shorten

from planproof_chat.grammar.command_kinds import CHAT_KINDS, PLANNER_KINDS, CommandKind, words
from planproof_chat.grammar.hedge_words import NEVER_NAMES, HedgeKind, hedges_in
from planproof_chat.grammar.matcher import Match
from planproof_chat.grammar.names import Names
from planproof_chat.grammar.refusal import echo
from planproof_chat.grammar.tokenizer import NEXT_HANDLE, STOPS, Tokens, vocabulary
from planproof_core.gauntlet import limits

_KEYWORDS = words(
    """help briefing answers board ask cash burn round review queue strict loose clear hold drop step event finish week
    weeks advance set runway plan beliefs"""
)
_QUEUE_EDITS = words("add append insert move swap bump front back top bottom from remove")
_AFTER_NAMES = _KEYWORDS | words(", . ; : ? > <handle> 's and then before first have has take see about at")
_WITH_NAMES = (CommandKind.ASK, CommandKind.QUEUE, CommandKind.DROP, CommandKind.BELIEF)
_ORDERS = (CommandKind.DROP, CommandKind.STEP, CommandKind.FINISH)
_JOINS = words(", . ; and then")
_WEAK_WORDS = words("next go wait end done stop")  # they give the kind of command only if nothing else does
_NAMES_LISTED = 180  # characters
_NEARBY = 40  # words on each side of the trouble that are searched for its cause
_GRAVEST = (HedgeKind.NEGATION, HedgeKind.RETRACTION)


def misspellings(tokens: Tokens, match: Match) -> list[tuple[str, str]]:
    """What the word where the reading stopped may be meant for, nearest first, each after a sentence on it."""
    if match.tangled or match.stuck == len(tokens.words):
        return []
    word = tokens.words[match.stuck]
    if word in vocabulary() or word in tokens.names or len(word) > limits.NAME_LENGTH + 8 or not word[0].isalnum():
        return []
    known = {folded: name for _, table in _wanted(tokens.names, match) for folded, name in table.items()}
    keywords = () if word.startswith(("un", "non", "dont")) else sorted(_KEYWORDS)  # "undrop" is no slip for "drop"
    candidates = [*known, *filter(match.wanted, keywords)]
    parts = [name for name in known if word in name.split("-") or (len(word) > 2 and name.startswith(word))]
    jumbled = [other for other in candidates if len(other) == len(word) and sorted(other) == sorted(word)]
    close = get_close_matches(word, candidates, n=3, cutoff=0.5 if len(word) == 2 else 0.66)
    nearest = dict.fromkeys(jumbled[:1] + (parts if len(parts) == 1 else []) + close)
    return [(f"{_unknown(word, near, tokens.names)} Did you mean {known.get(near, near)}?", near) for near in nearest]


def _unknown(word: str, near: str, names: Names) -> str:
    kind = "founder" if near in names.founders else "gatekeeper"
    return f"No {kind} is called {echo(word)}." if near in names else f"I did not understand {echo(word)}."


def explain(tokens: Tokens, match: Match, *, for_planner: bool, addressed: bool) -> str:
    text, stuck = _around(tokens, match)
    if command_kind := _command_kind(text, stuck, tokens.names, for_planner):
        advice = f"The form is {_filled(command_kind, text, tokens.names)}."
    elif for_planner:
        advice = f"The forms are {CommandKind.BELIEF.value}, and {CommandKind.PLAN.value}."
    elif addressed:
        advice = "The commands are board, briefing, answers, ask, queue, drop, step and finish: see `@chat help`."
    else:
        advice = "Put your commands between <send> and </send>, and all else is ignored. `@chat help` lists them."
    return f"{_cause(tokens, match, command_kind, for_planner)} {advice}"


def _filled(command_kind: CommandKind, text: list[str], names: Names) -> str:
    """The command's form, with the gatekeeper and the founder put in where the text leaves no doubt."""
    form: str = command_kind.value
    for blank, table in ("FOUNDER ", names.founders), ("GATEKEEPER", names.gatekeepers):
        named = {table[word] for word in text if word in table}
        if len(named) == 1:
            form = form.replace(blank, blank.replace(blank.strip(), named.pop()))
    return form


def _wanted(names: Names, match: Match) -> list[tuple[str, dict[str, str]]]:
    """The kinds of name that could have stood where the reading stopped, each with its names."""
    kinds = [("founder", names.founders)] if match.wanted("<founder>") or match.wanted("<beside>") else []
    return [*kinds, ("gatekeeper", names.gatekeepers)] if match.wanted("<gatekeeper>") else kinds


def _around(tokens: Tokens, match: Match) -> tuple[list[str], int]:
    """The sentence in which the reading stopped, and where in it."""
    start, end = tokens.sentence_at(match.stuck)
    has_topic = any(word in CHAT_KINDS or word in tokens.names for word in tokens.words[start:end])
    if start and start == match.stuck and not has_topic:
        start, _ = tokens.sentence_at(start - 1)  # "Actually, no." speaks of the sentence before it
    start = max(start, match.stuck - _NEARBY)
    return tokens.words[start : min(end, match.stuck + _NEARBY)], match.stuck - start


def _command_kind(text: list[str], stuck: int, names: Names, for_planner: bool) -> CommandKind | None:
    """What the sentence seems to be an attempt at."""
    kinds = PLANNER_KINDS if for_planner else CHAT_KINDS
    if not for_planner and _edits_queue(text, names):
        return CommandKind.QUEUE
    found = [at for at, word in enumerate(text) if word in kinds and word not in names]
    # The clause that failed began after the last comma or "then" that a keyword follows.
    if firm := [at for at in found if text[at] not in _WEAK_WORDS]:
        return kinds[text[max((at for at in firm if 0 < at <= stuck and text[at - 1] in _JOINS), default=firm[0])]]
    if not for_planner and any(word in names.gatekeepers for word in text):
        return CommandKind.QUEUE
    return kinds[text[found[0]]] if found else None


def _edits_queue(text: list[str], names: Names) -> bool:
    about_queue = any(word in names.gatekeepers or word in ("queue", "queues") for word in text)
    asks = any(CHAT_KINDS.get(word) is CommandKind.ASK for word in text)
    return about_queue and not asks and not _QUEUE_EDITS.isdisjoint(text) and any(w in names.founders for w in text)


def _cause(tokens: Tokens, match: Match, command_kind: CommandKind | None, for_planner: bool) -> str:
    if match.tangled:
        return "That can be read in more than one way."
    text, stuck = _around(tokens, match)
    names = tokens.names
    word = text[stuck] if stuck < len(text) else ""
    if word in names and word in NEVER_NAMES:
        return f"{echo(word)} is a name here as well as an English word, so only the standard form can use it."
    hedges = [found for found in hedges_in(text) if found[1] not in names and _matters(found, stuck, command_kind)]
    grave = [found for found in hedges if found[2] in _GRAVEST]
    if not (grave or for_planner) and (special := _known_wish(text, command_kind, names)):
        return special
    for _, phrase, hedge_kind in grave or hedges:
        return f"{echo(phrase)} {hedge_kind.value}."
    if command_kind in _ORDERS and text[0] in ("i", "we") and stuck <= 4:
        return "That tells of an intention, and is not an order."
    if word in ("", NEXT_HANDLE) or (word in STOPS and stuck):
        return "The command is incomplete."
    if word == "#" or match.stuck in tokens.bracketed:
        return "The remark may change the command. Leave it out, or put it outside a <send>...</send> block."
    return _odd_word(tokens, match, command_kind)


def _matters(found: tuple[int, str, HedgeKind], stuck: int, command_kind: CommandKind | None) -> bool:
    at, _, hedge_kind = found
    if hedge_kind is HedgeKind.PRONOUN:
        return at == stuck and command_kind is not None
    if found[1] == "next week":
        return command_kind is not CommandKind.STEP
    return at >= stuck - 2 and (command_kind is not None or hedge_kind in _GRAVEST)


def _known_wish(text: list[str], command_kind: CommandKind | None, names: Names) -> str | None:
    """Things that agents often want and that no command does."""
    if command_kind is CommandKind.QUEUE and _edits_queue(text, names):
        return "A queue cannot be edited, only replaced: send its whole new list. (A drop ends a founder everywhere.)"
    if command_kind is CommandKind.ASK and "runway" in text:
        return "No question buys a runway. It is cash divided by burn, so ask for those."
    if command_kind is CommandKind.STEP and any((word, "week") in pairwise(text) for word in ("to", "until", "till")):
        return "A step takes a number of weeks to move on, not the week to stop at."
    if command_kind is CommandKind.DROP and any(word in ("all", "everyone", "everybody") for word in text):
        return "A drop cannot be undone, so it must name each founder."
    return None


def _odd_word(tokens: Tokens, match: Match, command_kind: CommandKind | None) -> str:
    word, names = tokens.words[match.stuck], tokens.names
    kinds = _wanted(names, match)
    if word in names and len(kinds) == 1 and word not in kinds[0][1]:
        other = "founder" if word in names.founders else "gatekeeper"
        return f"{(names.founders | names.gatekeepers)[word]} is a {other}, and a {kinds[0][0]} belongs there."
    following = "".join(tokens.words[match.stuck + 1 : match.stuck + 2])
    placed_as_name = not following or following in _AFTER_NAMES or following not in vocabulary()
    if command_kind in _WITH_NAMES and placed_as_name and match.stuck and kinds:
        for cause, near in misspellings(tokens, match):
            if near in names:
                return cause
        if word not in vocabulary() and word not in names and word[0].isalpha():
            lists = " ".join(
                f"The {kind}s are {shorten(', '.join(table.values()), _NAMES_LISTED)}." for kind, table in kinds
            )
            return f"No {' or '.join(kind for kind, _ in kinds)} is called {echo(word)}. {lists}"
    return f"I did not understand {echo(word)}{' there' if match.stuck else ''}."
