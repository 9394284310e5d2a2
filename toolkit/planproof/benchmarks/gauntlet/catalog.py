"""Finds and reads game files by a public task's name, a file or a folder."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from os import PathLike
from pathlib import Path

from planproof.benchmarks.gauntlet.certificate import was_edited
from planproof.harness.benchmark import Task
from planproof.harness.suite import Catalog
from planproof_core.errors import BadInput, NotFound
from planproof_core.files import read_bytes, read_json
from planproof_core.gauntlet.gamefile import GameFile, parse_game
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, TASK_NAMES, public_task


def read_game(game: str | PathLike[str] | GameFile) -> GameFile:
    if isinstance(game, GameFile):
        return game
    if isinstance(game, str) and game in TASK_NAMES:
        return public_task(game)
    path = Path(game)
    if path.is_dir():
        raise BadInput(f"{path} is a folder, and one game is needed here. Name a file in it.")
    if not path.exists():
        raise NotFound(f"{path} does not exist. It is neither a game file nor a public task ({', '.join(TASK_NAMES)}).")
    return _parsed(read_bytes(path), str(path))


def read_games(names: Sequence[str]) -> list[GameFile]:
    """A folder stands for its `*.json` files, and no names at all for the public tasks."""
    return [read_game(game) for name in names or PUBLIC_TASKS for game in _expand(name)]


def task_of(game: GameFile) -> Task[GameFile]:
    return Task(game.instance.name, game.instance.digest, game.secret, game)


def _is_game(path: Path) -> bool:
    try:
        record = read_json(path) if path.suffix == ".json" else None
    except BadInput:
        return False
    return isinstance(record, dict) and str(record.get("format")).startswith("planproof.gauntlet/")


GAMES = Catalog("gauntlet", lambda names: [task_of(game) for game in read_games(names)], _is_game)


@lru_cache(maxsize=64)  # keyed by content, so an edited file is read afresh
def _parsed(content: bytes, source: str) -> GameFile:
    game = parse_game(content, source)
    if was_edited(game):
        logging.getLogger(__name__).warning(
            "Warning: %s was edited after it was certified, so it is uncertified.", source
        )
    return game


def _expand(name: str) -> Sequence[str | Path]:
    if name in TASK_NAMES or not Path(name).is_dir():
        return [name]
    if not (files := sorted(Path(name).glob("[!.]*.json"))):
        raise NotFound(f"The folder {name} holds no game files (*.json).")
    return files
