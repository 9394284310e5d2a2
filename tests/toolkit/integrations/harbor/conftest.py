import shutil
from dataclasses import replace

import pytest

from planproof.benchmarks.allocbench.catalog import public_task_folder
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.integrations.harbor.export import export
from planproof.integrations.harbor.inside import chatd
from planproof.integrations.harbor.scripts import chat
from planproof_core.gauntlet.gamefile import dump_game
from planproof_core.gauntlet.log import Settings


@pytest.fixture(scope="session")
def game():
    return read_game("gauntlet-6x6-s6003")


@pytest.fixture
def game_file(game, tmp_path):
    """Writes the game, with some fields replaced, and gives its path."""

    def write(file="game.json", **changes):
        path = tmp_path / file
        path.parent.mkdir(exist_ok=True)
        path.write_text(dump_game(replace(game, **changes)))
        return str(path)

    return write


@pytest.fixture(scope="session")
def alloc_folder(tmp_path_factory):
    """Copy it before changing it."""
    folder = tmp_path_factory.mktemp("task")
    return shutil.copytree(public_task_folder(), folder, dirs_exist_ok=True)


@pytest.fixture(scope="session")
def exported(game, alloc_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("export")
    export([game.instance.name, str(alloc_folder)], out)
    return out


@pytest.fixture
def sidecar(game, tmp_path, monkeypatch):
    """Starts chatd on loopback, where the `chat` client then finds it."""

    def start(planner=False, control_hash="", port=0):
        return chatd.serving(game, Settings(planner), tmp_path / "games.sqlite", "127.0.0.1", port, control_hash)

    def send(address, text, **options):
        monkeypatch.setenv("CHAT_ADDRESS", address)
        return chat.send(text, **options)

    start.send, start.store = send, tmp_path / "games.sqlite"
    return start
