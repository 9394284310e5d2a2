"""JSON as editors and shells really save it."""

import json
from collections import Counter
from decimal import Decimal
from typing import Any

from planproof_core.errors import BadInput

_MOST_DIGITS = 30


def loads(data: bytes | str, source: str) -> Any:
    """Parse JSON in UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. `source` names it in errors.

    A whole number written as `3.0` or `4e6` comes back as an int. A repeated key, NaN and Infinity are refused.
    """

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            twice = next(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            owner = next((f" in {found[key]!r}" for key in ("name", "id") if key in found), "")
            raise BadInput(f"{source}: the key {twice!r} appears twice{owner}.")
        return found

    def refuse(constant: str) -> None:
        raise BadInput(f"{source}: {constant} is not a JSON number.")

    text = decode(data, source)
    if not text.strip():
        raise BadInput(f"{source} is empty.")
    try:
        return json.loads(text, parse_float=_number, parse_constant=refuse, object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}" if "\n" in text else f"column {error.colno}"
        raise BadInput(f"{source} is not JSON: {error.msg.removesuffix(' at')} at {place}.") from None
    except (RecursionError, ValueError, ArithmeticError):
        raise BadInput(f"{source} holds a number that is too long or nesting that is too deep.") from None


def decode(data: bytes | str, source: str) -> str:
    """The text of a file, without its byte-order mark."""
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise BadInput(f"{source} is not UTF-8 or UTF-16 text (byte {error.start}). Save it as UTF-8.") from None
    return text.lstrip("\ufeff")


def _number(text: str) -> int | float:
    exact = Decimal(text)
    if exact.adjusted() < _MOST_DIGITS and exact == exact.to_integral_value():
        return int(exact)
    return float(text)
