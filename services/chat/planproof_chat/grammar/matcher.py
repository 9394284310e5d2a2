"""Finds every way in which a phrase book reads a run of words, in one pass and without backtracking.

A phrase book is a list of rules, `NAME = pattern`, none of them recursive. In a pattern:

    a b      a, then b               [a]      a, or nothing           <founder>  a value, which is noted in the trail
    a|b c    a or b, then c          {a}      a, any number of times  =drop      reads nothing; notes a mark
    a | b c  a, or else b then c     (a b)    a group                 NAME       another rule

Regular expressions would report one reading and hide the others, and a second reading is a reason to refuse.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Note = tuple[str, str | float]  # a mark and "", or a kind of value and the value
Trail = tuple[Note, ...]

_END = ""
_MOST_THREADS = 200  # ordinary sentences need under 40
_RULE = re.compile(r"^([A-Z_]+) = ", re.MULTILINE)
_PIECE = re.compile(r"[()\[\]{}]|[^\s()\[\]{}]+")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Sense(NamedTuple):
    """One way to take the words from some position up to `end`."""

    symbol: str
    end: int
    note: Note | None = None


SKIP = "<skip>"  # the symbol of punctuation that a pattern may use, but need not


@dataclass(frozen=True, slots=True, eq=False)
class _Pattern:
    kind: Literal["word", "mark", "all", "any", "repeat"]
    text: str = ""
    parts: tuple[_Pattern, ...] = ()


@dataclass(slots=True, eq=False)
class _State:
    """What is still to be read: `pattern`, then `rest`. States and their moves are made when first needed."""

    pattern: _Pattern | None
    rest: _State | None
    before: dict[_Pattern, _State] = field(default_factory=dict)
    moves: dict[str, list[tuple[Trail, _State]]] | None = None

    def after(self, pattern: _Pattern) -> _State:
        return self.before.get(pattern) or self.before.setdefault(pattern, _State(pattern, self))

    def explore(self) -> dict[str, list[tuple[Trail, _State]]]:
        moves: dict[str, list[tuple[Trail, _State]]] = {}
        pending: list[tuple[Trail, _State]] = [((), self)]
        seen = set()
        while pending:
            marks, state = here = pending.pop()
            if here in seen:
                continue
            seen.add(here)
            pattern, rest = state.pattern, state.rest
            if pattern is None or rest is None:
                moves.setdefault(_END, []).append(here)
            elif pattern.kind == "word":
                moves.setdefault(pattern.text, []).append((marks, rest))
            elif pattern.kind == "mark":
                pending.append(((*marks, (pattern.text, "")), rest))
            elif pattern.kind == "any":
                pending.extend((marks, rest.after(part)) for part in pattern.parts)
            elif pattern.kind == "repeat":
                pending += [(marks, rest), (marks, state.after(pattern.parts[0]))]
            else:
                for part in reversed(pattern.parts):
                    rest = rest.after(part)
                pending.append((marks, rest))
        self.moves = moves
        return moves


@dataclass(frozen=True, slots=True)
class Match:
    trails: tuple[Trail, ...]  # every reading that accounts for all the words
    end: int  # of the longest prefix that has a reading
    stuck: int  # the first word that no reading got past; the length, if the words ran out first
    states: tuple[_State, ...]  # where the readings stood then
    tangled: bool = False  # there were too many readings to follow

    def wanted(self, symbol: str) -> bool:
        """Whether this could have stood where the readings got stuck."""
        return any(symbol in (state.moves or ()) for state in self.states)


class PhraseBook:
    def __init__(self, text: str) -> None:
        self.words: set[str] = set()
        self._rules: dict[str, _Pattern] = {}
        self._starts = _State(None, None)
        pieces = _RULE.split(text)
        for name, pattern in zip(pieces[1::2], pieces[2::2], strict=True):
            self._rules[name] = self._choice(iter(_PIECE.findall(pattern)), None)

    def match(self, rule: str, length: int, senses: Callable[[int], Sequence[Sense]]) -> Match:
        trails = _Trails()
        # Dicts, not sets, so that the order of readings, and with it a refusal's text, is the same in every process.
        ahead: dict[int, dict[tuple[_State, int], None]] = {0: {(self._starts.after(self._rules[rule]), 0): None}}
        complete: list[tuple[int, Trail]] = []
        end = at = 0
        threads: dict[tuple[_State, int], None] = {}
        while ahead:
            at = min(ahead)
            threads = ahead.pop(at)
            if len(threads) > _MOST_THREADS:
                return Match((), 0, at, (), tangled=True)
            here = senses(at) if at < length else ()
            ended = []
            for state, trail in threads:
                moves = state.moves or state.explore()
                if _END in moves:
                    ended += [(trail, marks) for marks, _ in moves[_END]]
                for symbol, stop, note in here:
                    if symbol in moves:
                        for marks, target in moves[symbol]:
                            longer = trails.extend(trail, marks, note) if marks or note else trail
                            ahead.setdefault(stop, {})[target, longer] = None
                    elif symbol == SKIP:
                        ahead.setdefault(stop, {})[state, trail] = None
            if ended:
                complete, end = ended, at
        readings = dict.fromkeys(trails.extend(trail, marks, None) for trail, marks in complete if end == length)
        return Match(tuple(map(trails.spell, readings)), end, at, tuple(state for state, _ in threads))

    def _choice(self, pieces: Iterator[str], closer: str | None) -> _Pattern:
        choices: list[list[_Pattern]] = [[]]
        for piece in pieces:
            if piece == closer:
                break
            if piece == "|":
                choices.append([])
            elif piece in _CLOSERS:
                inner = self._choice(pieces, _CLOSERS[piece])
                if piece == "[":
                    inner = _Pattern("any", parts=(inner, _Pattern("all")))
                choices[-1].append(_Pattern("repeat", parts=(inner,)) if piece == "{" else inner)
            else:
                choices[-1].append(_joined("any", [self._atom(word) for word in piece.split("|")]))
        return _joined("any", [_joined("all", choice) for choice in choices])

    def _atom(self, word: str) -> _Pattern:
        if not word or word in _CLOSERS.values():
            raise ValueError("A phrase has a stray bar or bracket.")
        if word.isupper():
            return self._rules[word]
        if word.startswith("="):
            return _Pattern("mark", word[1:])
        self.words.add(word)
        return _Pattern("word", word)


def _joined(kind: Literal["all", "any"], parts: list[_Pattern]) -> _Pattern:
    return parts[0] if len(parts) == 1 else _Pattern(kind, parts=tuple(parts))


class _Trails:
    """Trails as numbers, so that comparing or extending one takes constant time. 0 is the empty trail."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, Note], int] = {}
        self._links: list[tuple[int, Note]] = []

    def extend(self, trail: int, marks: Trail, note: Note | None) -> int:
        for added in (*marks, note) if note else marks:
            link = trail, added
            trail = self._numbers.get(link, 0)
            if not trail:
                self._links.append(link)
                trail = self._numbers[link] = len(self._links)
        return trail

    def spell(self, trail: int) -> Trail:
        notes = []
        while trail:
            trail, note = self._links[trail - 1]
            notes.append(note)
        return tuple(reversed(notes))
