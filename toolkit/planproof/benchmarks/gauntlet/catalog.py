"""From what a user calls a game (a public task's name, a file or a folder) to its game files."""

from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

from planproof_core.errors import BadInput, NotFound
from planproof_core.files import read_bytes
from planproof_core.gauntlet.gamefile import GameFile, parse_game
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task

_parsed = lru_cache(maxsize=64)(parse_game)  # keyed by content, so an edited file is read afresh


def read_game(game: str | PathLike[str]) -> GameFile:
    if isinstance(game, str) and game in PUBLIC_TASKS:
        return public_task(game)
    path = Path(game)
    if path.is_dir():
        raise BadInput(f"{path} is a folder, and one game is needed here. Name a file in it.")
    if not path.exists():
        raise NotFound(f"{path} is neither a game file nor a public task ({', '.join(PUBLIC_TASKS)}).")
    return _parsed(read_bytes(path), str(path))


def read_games(games: Sequence[str | PathLike[str]]) -> list[GameFile]:
    """A folder stands for its `*.json` files, and no games at all for the public tasks. Repeats count once."""
    found: dict[tuple[str, str], GameFile] = {}
    for name in games or PUBLIC_TASKS:
        for game in map(read_game, _expand(name)):
            found.setdefault((game.instance.name, game.instance.digest), game)
    return list(found.values())


def _expand(game: str | PathLike[str]) -> Sequence[str | PathLike[str]]:
    if game in PUBLIC_TASKS or not Path(game).is_dir():
        return [game]
    files = sorted(path for path in Path(game).glob("*.json") if not path.name.startswith("."))
    if not files:
        raise NotFound(f"The folder {game} holds no game files (*.json).")
    return files
