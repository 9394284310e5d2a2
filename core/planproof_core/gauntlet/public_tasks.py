"""The practice tasks that ship in the package. Anyone can read their hidden numbers."""

from functools import cache
from importlib.resources import files

from planproof_core.errors import NotFound
from planproof_core.gauntlet.gamefile import GameFile, parse_game

PUBLIC_TASKS = (
    "gauntlet-6x6-s6003",
    "gauntlet-8x8-s8013",
    "gauntlet-10x10-s10007",
    "gauntlet-14x14-s14001",
    "gauntlet-14x14-s14004",
)


@cache
def public_task(name: str) -> GameFile:
    if name not in PUBLIC_TASKS:
        raise NotFound(f"There is no public task called {name[:80]!r}. They are {', '.join(PUBLIC_TASKS)}.")
    return parse_game((files("planproof_core.gauntlet") / "public" / f"{name}.json").read_bytes(), name)
