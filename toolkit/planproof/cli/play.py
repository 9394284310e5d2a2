"""`planproof play`."""

import contextlib
import io
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof.benchmarks.gauntlet.trial_folder import check_unused, save_trial
from planproof.cli import options
from planproof.cli.progress import stop_on_signals
from planproof.harness.records import AgentRecord
from planproof_core.errors import BadInput
from planproof_core.files import check_room
from planproof_core.gauntlet import limits


def play(
    game: options.Game,
    planner: options.Planner = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the trial in this folder.")] = None,
    clock: options.Clock = limits.CLOCK_SECONDS,
) -> None:
    """Play a game yourself. Each line is a message, and the end of input finishes the game."""
    opened = open_game(game, planner=planner, clock_seconds=clock)
    if out:
        check_unused(out)
        check_room(out)
    stop_on_signals()
    over = False
    try:
        for message in _typed() if sys.stdin.isatty() else _piped():
            reply = opened.send(message)
            typer.echo(reply.text + "\n")
            if over := reply.game_over:
                break
    except UnicodeDecodeError:
        out = None  # the game's score would not be that of the messages
        raise BadInput("The input is not UTF-8 text, so the game is not scored. Save it as UTF-8.") from None
    finally:  # an interrupted game is played out and kept, like an agent's
        opened.finish()
        if out:
            save_trial(out, log_of(opened), AgentRecord("person", "person", isolated=False, can_run_code=True))
    if not over:
        typer.echo(opened.send("").text)
    opened.result()  # raises if the game has no score, which is never the player's fault


def _typed() -> Iterator[str]:
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401  (gives input() line editing and history)
    print("Type `help` for the rules. Ctrl-D plays the game out on your standing orders.")
    with contextlib.suppress(EOFError):
        while True:
            if (line := input("> ")).strip():
                yield line


def _piped() -> Iterator[str]:
    """Line by line, so that a program can hold a conversation through the pipes."""
    return filter(str.strip, (line.rstrip("\n") for line in io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig")))
