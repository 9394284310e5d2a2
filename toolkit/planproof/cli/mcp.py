"""`planproof mcp`."""

import os
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.local_game import LocalGame, log_of, open_game
from planproof.benchmarks.gauntlet.stored_game import StoredGame
from planproof.benchmarks.gauntlet.trial_folder import RESULT, save_trial
from planproof.cli import options
from planproof.cli.progress import stop_on_signals
from planproof.client import connect
from planproof.deployment.launcher import STORE_FILE
from planproof.extras import require
from planproof.harness.records import AgentRecord
from planproof.integrations.mcp import serve
from planproof_core.errors import BadInput
from planproof_core.files import check_room
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE
from planproof_sim.api import Games, open_store


def mcp(
    game: Annotated[
        str | None,
        typer.Argument(
            metavar="[GAME]",
            help="Play this game in process. Default: the game that PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN name, "
            "or the smallest public task if neither is set.",
        ),
    ] = None,
    planner: options.Planner = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save each session's trial under here.")] = None,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the game here, so that every session goes on with the same one."),
    ] = None,
    label: options.Label = "mcp",
    clock: options.Clock = limits.CLOCK_SECONDS,
) -> None:
    """Offer one game's chat as an MCP server on standard input and output."""
    require("mcp", "mcp")
    if game is None and {SERVER_VARIABLE, GAME_TOKEN_VARIABLE} & os.environ.keys():
        if planner or out or data or clock != limits.CLOCK_SECONDS:
            raise BadInput("--planner, --clock, --data and --out need a GAME. `planproof games` sets up a server's.")
        with connect() as remote:
            serve(remote)
        return
    if out:
        check_room(out)
    file = read_game(game or PUBLIC_TASKS[0])
    if data:
        _serve_stored(data, file, Settings(planner, clock), out, label)
    else:
        _serve_local(open_game(file, planner=planner, clock_seconds=clock), out, label)


def _serve_local(game: LocalGame, out: Path | None, label: str) -> None:
    """The trial is saved when the game ends, or played out and saved when the client leaves it unfinished."""
    saved = False

    def save() -> None:
        nonlocal saved
        if out and not saved and log_of(game).turns:
            game.finish()
            game.save(next(path for n in count(1) if not (path := out / f"session-{n}").exists()), label)
            saved = True

    def terminated(*_: object) -> None:
        save()
        os._exit(0)  # the SDK's reader thread would keep the process alive until its input closes

    stop_on_signals(terminated)
    try:
        serve(game, on_game_over=save)
    finally:
        save()


def _serve_stored(data: Path, file: GameFile, settings: Settings, out: Path | None, label: str) -> None:
    """The game stays open when the client leaves. Its trial is saved by the first session that finds it ended."""

    def save() -> None:
        if out and not (out / game.game_id / RESULT).exists() and (log := game.log()).ended:
            save_trial(out / game.game_id, log, AgentRecord(label, "python", isolated=False, can_run_code=True))

    with closing(open_store(data / STORE_FILE)) as store:
        game = StoredGame(Games(store), file, settings, label)
        serve(game, on_game_over=save)
        save()
