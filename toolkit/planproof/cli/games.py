"""`planproof games`: an operator's commands for the games on a server."""

import json
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planproof.cli import options
from planproof.cli.options import DEFAULT_CONTROL_SERVER, ControlServer
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.rpc.tokens import GAME_ID_PREFIX, GAME_TOKEN_VARIABLE, game_id_of

if TYPE_CHECKING:
    from planproof.operator import Operator

app = typer.Typer(help="Open, list, finish and grade the games on a server. Reads PLANPROOF_CONTROL_TOKEN.")
_Which = Annotated[str, typer.Argument(metavar="ID", envvar=GAME_TOKEN_VARIABLE, help="A game's id or its token.")]


@app.command()
def new(
    game: options.Game,
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    planner: options.Planner = False,
    clock: options.Clock = limits.CLOCK_SECONDS,
    seconds: options.ProofSeconds = PROOF_SECONDS,
) -> None:
    """Open a game, and print its token."""
    from planproof.tasks.catalog import read_game
    from planproof_core.gauntlet.log import Settings

    file = read_game(game)
    with _operator(server) as operator:
        print(operator.open(file, Settings(planner, clock), seconds).game_token)


@app.command("list")
def list_games(server: ControlServer = DEFAULT_CONTROL_SERVER) -> None:
    """List the games, oldest first: id, when it was opened, state, turns and task."""
    with _operator(server) as operator:
        for game in operator.control.summaries():
            opened = datetime.fromtimestamp(game.created_ms // 1000, UTC).isoformat()
            print(game.game_id, opened, "ended" if game.ended else "open ", f"{game.turns:5}", game.task, sep="  ")


@app.command()
def finish(game: _Which, server: ControlServer = DEFAULT_CONTROL_SERVER) -> None:
    """Play an abandoned game out on its standing orders."""
    with _operator(server) as operator:
        operator.control.finish(_game_id(game))
    print(f"{_game_id(game)} has ended.")


@app.command()
def result(
    game: _Which,
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the trial in this folder.")] = None,
    label: Annotated[str, typer.Option(metavar="NAME", help="The agent's name in the result.")] = "remote",
    isolated: Annotated[
        bool, typer.Option("--isolated", help="Record that the agent could not reach the game's files.")
    ] = False,
) -> None:
    """Print an ended game's result as JSON."""
    from planproof.trials.result import REMOTE_AGENT, Result

    agent = replace(REMOTE_AGENT, name=label, isolated=isolated)
    with _operator(server) as operator:
        game_id = _game_id(game)
        graded = operator.save(game_id, out, agent) if out else Result.of(operator.grader.grade(game_id), agent)
    print(json.dumps(asdict(graded), indent=2))


def _operator(server: str) -> "Operator":
    from planproof.operator import Operator, control_token

    return Operator(server, control_token())


def _game_id(id_or_token: str) -> str:
    return id_or_token if id_or_token.startswith(GAME_ID_PREFIX) else game_id_of(id_or_token)
