"""A game's names, looked up whatever their letter case."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from planproof_core.gauntlet.terms import Roster

# Normalising takes quadratic time on a long run of combining marks. No name is this long, even decomposed.
_OVERLONG = re.compile(r"[^\x00-\x7f\s]{300,}")


def fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", _OVERLONG.sub("\ufffd", text)).casefold()


@dataclass(frozen=True, slots=True, eq=False)
class Names:
    """From a folded name to its spelling in the game file, in the file's order."""

    founders: dict[str, str]
    gatekeepers: dict[str, str]
    planner: bool

    def __contains__(self, word: str) -> bool:
        return word in self.founders or word in self.gatekeepers


@lru_cache(maxsize=512)
def names_of(roster: Roster) -> Names:
    founders, gatekeepers = ({fold(name): name for name in kind} for kind in (roster.founders, roster.gatekeepers))
    return Names(founders, gatekeepers, roster.planner)
