"""Numbers, in digits or in words, and sums of money."""

import re
from collections.abc import Sequence

LONGEST_STEP = 10**9  # weeks; far past the end of any game

Found = tuple[float, int]  # a value, and the position after its last word

_DIGITS = r"-?(?:[1-9][0-9]{0,2}(?:,[0-9]{3})++|[0-9]++)(?:\.[0-9]++)?"
_NUMERAL = re.compile(rf"{_DIGITS}(?:e[+-]?[0-9]{{1,3}})?")
_SUFFIXED = re.compile(rf"({_DIGITS})([a-z]{{1,8}})")
_ORDINAL = re.compile(r"([0-9]{1,3})(?:st|nd|rd|th)")


def _counted(text: str, start: int, stride: int = 1) -> dict[str, int]:
    return {word: start + stride * place for place, word in enumerate(text.split())}


_UNITS = _counted("zero one two three four five six seven eight nine", 0)
_TEENS = _counted("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _counted(
    """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth
    fifteenth sixteenth seventeenth eighteenth nineteenth twentieth""",
    1,
)
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9}
_MONEY_SCALES = {**_SCALES, "k": 1e3, "grand": 1e3, "m": 1e6, "mm": 1e6, "mn": 1e6, "mil": 1e6, "b": 1e9, "bn": 1e9}
_OPENERS = frozenset({*_UNITS, *_TEENS, *_TENS, "a", "half"})
NUMBER_WORDS = frozenset({*_OPENERS, *_ORDINALS, *_SCALES, "hundred", "dozen", "point"})


def numeral(word: str) -> float | None:
    return float(word.replace(",", "")) if _NUMERAL.fullmatch(word) else None


def ordinal(word: str) -> int | None:
    return int(found[1]) if (found := _ORDINAL.fullmatch(word)) else _ORDINALS.get(word)


def may_open_number(word: str) -> bool:
    return word in _OPENERS or word[0] in "-0123456789"


def number_at(words: Sequence[str], at: int) -> Found | None:
    """The longest number that starts here: "21", "twenty one", "two and a half", "1.2 million"."""
    if tuple(words[at : at + 2]) == ("half", "a") and _word(words, at + 2) in _SCALES:
        return _SCALES[words[at + 2]] / 2, at + 3
    if (found := _group(words, at)) is None:
        return None
    total, previous = 0.0, float("inf")
    while True:
        value, end = found
        scale = _SCALES.get(_word(words, end))
        if scale is None:
            return total + value, end
        if scale >= previous:
            return None
        total, previous = total + _scaled(value, scale), scale
        found = _group(words, end + 1 + (_word(words, end + 1) == "and"))
        if found is None:
            return total, end + 1
        # "A million two" and "two million five hundred" are said of 1,200,000 and 2,500,000.
        if not 0 < found[0] < 1000 or (scale > 1e3 and _word(words, found[1]) not in _SCALES):
            return None


def money_at(words: Sequence[str], at: int) -> Found | None:
    """A sum with a short scale: "4.2m", "120 k", "fifty grand"."""
    suffixed = _SUFFIXED.fullmatch(words[at])
    if suffixed and suffixed[2] in _MONEY_SCALES:
        return _scaled(float(suffixed[1].replace(",", "")), _MONEY_SCALES[suffixed[2]]), at + 1
    found = _group(words, at)
    if found and (scale := _word(words, found[1])) in _MONEY_SCALES and scale not in _SCALES:
        return _scaled(found[0], _MONEY_SCALES[scale]), found[1] + 1
    return None


def _scaled(value: float, scale: float) -> float:
    return float(f"{value * scale:.15g}")  # 1.1 × 1e6 is not 1,100,000 in binary


def _word(words: Sequence[str], at: int) -> str:
    return words[at] if at < len(words) else ""


def _group(words: Sequence[str], at: int) -> Found | None:
    """What can stand before "thousand" or "million"."""
    if (digits := numeral(_word(words, at))) is not None:
        return digits, at + 1
    found = _below_hundred(words, at)
    if _word(words, at) == "a" and (_word(words, at + 1) in ("hundred", "dozen") or _word(words, at + 1) in _SCALES):
        found = 1, at + 1
    if found is None:
        return None
    value, end = found
    if _word(words, end) == "dozen":
        return value * 12.0, end + 1
    if _word(words, end) == "hundred":
        rest, end = _below_hundred(words, end + 1 + (_word(words, end + 1) == "and")) or (0, end + 1)
        return value * 100.0 + rest, end
    if tuple(words[end : end + 3]) == ("and", "a", "half"):
        return value + 0.5, end + 3
    if _word(words, end) == "point" and _word(words, end + 1) in _UNITS:
        decimals, end = "", end + 1
        while _word(words, end) in _UNITS:
            decimals, end = decimals + str(_UNITS[words[end]]), end + 1
        return float(f"{value}.{decimals}"), end
    return float(value), end


def _below_hundred(words: Sequence[str], at: int) -> tuple[int, int] | None:
    word = _word(words, at)
    if word in _TENS:
        unit = _UNITS.get(_word(words, at + 1), 0)
        return _TENS[word] + unit, at + 1 + (unit > 0)
    small = _UNITS.get(word, _TEENS.get(word))
    return None if small is None else (small, at + 1)
