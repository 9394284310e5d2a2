"""`planproof chat`."""

import os
import sys
from typing import Annotated

import typer

_PATIENCE = 5.0  # seconds: a person at a shell soon wants to know that the server is down


def chat(
    text: Annotated[
        list[str], typer.Argument(metavar="TEXT", help="The message, or - to read it from standard input.")
    ],
    request_id: Annotated[
        str, typer.Option(metavar="ID", help="Sending the same id again returns the first reply and does nothing more.")
    ] = "",
) -> None:
    """Send one message to the game that PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN name, and print the reply."""
    from planproof.client import PATIENCE_VARIABLE, connect

    message = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if text == ["-"] else " ".join(text)
    with connect(patience=None if PATIENCE_VARIABLE in os.environ else _PATIENCE) as game:
        print(game.send(message, request_id).text)
