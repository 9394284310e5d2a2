"""The two commands that decide who is reviewed: a gatekeeper's queue, and a drop."""

from dataclasses import dataclass
from enum import Enum

ALL = "all"  # in place of a gatekeeper's name: every gatekeeper
RESERVED_NAMES = frozenset({ALL, "clear", "hold", "strict", "loose"})


class Mode(Enum):
    CLEAR = "clear"  # first come, first served
    LOOSE = "loose"
    STRICT = "strict"
    HOLD = "hold"


@dataclass(frozen=True, slots=True)
class Queue:
    gatekeeper: str
    mode: Mode
    founders: tuple[str, ...] = ()  # empty for CLEAR and HOLD, and never otherwise


@dataclass(frozen=True, slots=True)
class Drop:
    founders: tuple[str, ...]
