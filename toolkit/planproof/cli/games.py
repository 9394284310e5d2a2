"""`planproof games`: an operator's commands for the games on a server."""

import json
import re
import sys
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.result import Result
from planproof.benchmarks.gauntlet.trial_folder import RESULT, save_trial
from planproof.cli import options
from planproof.cli.options import DEFAULT_CONTROL_SERVER, ControlServer
from planproof.deployment.conformance.deployment import TASK as CHECKS_TASK
from planproof.deployment.launcher import STORE_FILE, data_folder
from planproof.harness.records import REMOTE_AGENT
from planproof_core.clients.operator import Operator, control_token
from planproof_core.errors import BadInput, Fault, NotFound, NotReady
from planproof_core.files import check_room
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.log import GameSummary, Settings
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.rpc.tokens import GAME_ID_PREFIX, GAME_TOKEN_VARIABLE, game_id_of
from planproof_sim import api as sim

app = typer.Typer(help="Open, grade, export, prune and back up the games on a server. Reads PLANPROOF_CONTROL_TOKEN.")
_Which = Annotated[str, typer.Argument(metavar="ID", envvar=GAME_TOKEN_VARIABLE, help="A game's id or its token.")]
_Isolated = Annotated[bool, typer.Option("--isolated", help="Record that the agent could not reach the game's files.")]
_Backup = Annotated[Path, typer.Argument(metavar="FILE", show_default=False)]
_Data = Annotated[Path | None, typer.Option(metavar="DIR", help="The SQLite store's folder. Default: planproof-data.")]
_Database = Annotated[str, typer.Option(metavar="URL", envvar="PLANPROOF_DATABASE", help="The PostgreSQL store.")]
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


@app.command()
def new(
    game: options.Game,
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    planner: options.Planner = False,
    clock: options.Clock = limits.CLOCK_SECONDS,
    seconds: options.ProofSeconds = PROOF_SECONDS,
) -> None:
    """Open a game, and print its token."""
    file = read_game(game)
    with Operator(server, control_token()) as operator:
        print(operator.open(file, Settings(planner, clock), seconds).game_token)


@app.command("list")
def list_games(
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object a line.")] = False,
) -> None:
    """List the games, oldest first: id, when it was opened, state, turns and task."""
    with Operator(server, control_token()) as operator:
        for game in operator.control.summaries():
            _show(game, as_json)


@app.command()
def finish(game: _Which, server: ControlServer = DEFAULT_CONTROL_SERVER) -> None:
    """Play an abandoned game out on its standing orders."""
    with Operator(server, control_token()) as operator:
        operator.control.finish(_game_id(game))
    print(f"{_game_id(game)} has ended.")


@app.command()
def result(
    game: _Which,
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Also save the trial in this folder.")] = None,
    label: options.Label = "remote",
    isolated: _Isolated = False,
) -> None:
    """Print an ended game's result as JSON."""
    agent = replace(REMOTE_AGENT, name=label, isolated=isolated)
    with Operator(server, control_token()) as operator:
        game_id = _game_id(game)
        if out:
            graded = save_trial(out, operator.control.log(game_id), agent)
        else:
            graded = Result.of(operator.grader.grade(game_id), agent)
    print(json.dumps(asdict(graded), indent=2))


@app.command()
def export(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets a trial's folder for each game, named by its id.")],
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    label: options.Label = "remote",
    isolated: _Isolated = False,
) -> None:
    """Save every ended game as a trial, for `grade` and `report`. Games that are saved already are skipped."""
    check_room(out)
    agent = replace(REMOTE_AGENT, name=label, isolated=isolated)
    counts = dict.fromkeys(("saved", "saved before", "still open", "without a grade"), 0)
    with Operator(server, control_token()) as operator:
        for game in list(operator.control.summaries()):  # whole, so that a long export holds no call open
            if game.task == CHECKS_TASK:
                continue
            if not game.ended:
                counts["still open"] += 1
            elif (out / game.game_id / RESULT).exists():
                counts["saved before"] += 1
            else:
                try:
                    save_trial(out / game.game_id, operator.control.log(game.game_id), agent)
                    counts["saved"] += 1
                except (Fault, NotFound, NotReady) as error:  # one game's trouble does not keep the rest from the disk
                    print(f"{game.game_id}: {error}", file=sys.stderr)
                    counts["without a grade"] += 1
    print(f"Games in {out}: " + ", ".join(f"{count:,} {what}" for what, count in counts.items()) + ".")
    if counts["without a grade"]:
        raise typer.Exit(2)


@app.command()
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Time since it was last played: 90m, 12h, 30d, 2w.")],
    server: ControlServer = DEFAULT_CONTROL_SERVER,
    abandoned: Annotated[bool, typer.Option("--abandoned", help="Also games that are still open.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List them, and delete nothing.")] = False,
) -> None:
    """Delete old ended games for good, and list them. Export them first to keep their trials."""
    if not (age := re.fullmatch(r"([0-9]{1,9})([smhdw])", older_than.strip())):
        raise BadInput("--older-than should be a whole number and a unit, such as 90m, 12h, 30d or 2w.")
    count = 0
    with Operator(server, control_token()) as operator:
        for game in operator.control.prune(int(age[1]) * _SECONDS[age[2]], abandoned=abandoned, dry_run=dry_run):
            _show(game)
            count += 1
    print(f"{'Would delete' if dry_run else 'Deleted'} {count:,} game{'' if count == 1 else 's'}.", file=sys.stderr)


@app.command()
def backup(file: _Backup, data: _Data = None, database: _Database = "") -> None:
    """Copy a store into a new file, while it is in use. The copy holds hidden numbers."""
    sim.back_up(data_folder(data, database) / STORE_FILE, database, file)
    print(f"Backed up to {file}.")


@app.command()
def restore(file: _Backup, data: _Data = None, database: _Database = "") -> None:
    """Make a store from a backup, in a folder or a database that holds no games."""
    sim.restore(file, data_folder(data, database) / STORE_FILE, database)
    print(f"Restored from {file}.")


def _show(game: GameSummary, as_json: bool = False) -> None:
    if as_json:
        print(json.dumps(asdict(game)))
        return
    opened = datetime.fromtimestamp(game.created_ms // 1000, UTC).isoformat()
    print(game.game_id, opened, "ended" if game.ended else "open ", f"{game.turns:5}", game.task, sep="  ")


def _game_id(id_or_token: str) -> str:
    return id_or_token if id_or_token.startswith(GAME_ID_PREFIX) else game_id_of(id_or_token)
