"""`planproof mcp`."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from planproof.cli import options
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE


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
    label: Annotated[str, typer.Option(metavar="NAME", help="The agent's name in the result.")] = "mcp",
    clock: options.Clock = limits.CLOCK_SECONDS,
) -> None:
    """Offer one game's chat as an MCP server on standard input and output."""
    from planproof.extras import require

    require("mcp", "mcp")
    from planproof.client import connect
    from planproof.integrations.mcp import chat_server
    from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS

    if game is None and {SERVER_VARIABLE, GAME_TOKEN_VARIABLE} & os.environ.keys():
        if planner or out or clock != limits.CLOCK_SECONDS:
            raise BadInput("--planner, --clock and --out need a GAME. A server's game is set up by `planproof games`.")
        with connect() as remote:
            chat_server(lambda text: remote.send(text).text).run()
    else:
        with _local(game or PUBLIC_TASKS[0], planner, clock, out, label) as send:
            chat_server(send).run()


@contextmanager
def _local(game: str, planner: bool, clock: int, out: Path | None, label: str) -> Iterator[Callable[[str], str]]:
    """The trial is saved when the game ends, or played out and saved when the client leaves it unfinished."""
    from planproof.benchmarks.gauntlet.local_game import open_game
    from planproof_core.files import make_folder

    opened = open_game(game, planner=planner, clock_seconds=clock)
    started = saved = False
    if out:
        make_folder(out)

    def save() -> None:
        nonlocal saved
        if out and started and not saved:
            opened.finish()
            opened.save(next(path for n in count(1) if not (path := out / f"session-{n}").exists()), label)
            saved = True

    def send(text: str) -> str:
        nonlocal started
        reply, started = opened.send(text), True
        if reply.game_over:
            save()
        return reply.text

    def terminated(*_: object) -> None:
        save()
        os._exit(0)  # the SDK's reader thread would keep the process alive until its input closes

    signal.signal(signal.SIGTERM, terminated)
    try:
        yield send
    finally:
        save()
