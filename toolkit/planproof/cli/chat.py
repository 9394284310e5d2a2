"""`planproof chat`. A shell agent runs it once for each message, so it imports little besides gRPC."""

import gc
import os
import sys

from planproof_core.errors import BadInput

_PATIENCE = 5.0  # seconds: a person at a shell soon wants to know that the server is down
_HELP = """Usage: planproof chat [OPTIONS] TEXT...

Send one message to the game that PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN name, and print the reply.

Arguments:
  TEXT             The message, or - to read it from standard input.

Options:
  --request-id ID  Sending the same id again returns the first reply and does nothing more.
  --help           Show this message."""


def chat(arguments: list[str]) -> None:
    """Sends the message and prints the reply. Any other word is text, since a message may open with a bullet."""
    words: list[str] = []
    rest, request_id = iter(arguments), ""
    for word in rest:
        if word == "--":
            words += rest
        elif word == "--help":
            print(_HELP)
            return
        elif word.startswith("--request-id="):
            request_id = word.partition("=")[2]
        elif word != "--request-id":
            words.append(word)
        elif (value := next(rest, None)) is not None:
            request_id = value
        else:
            raise BadInput("--request-id needs an id.")
    if not words:
        raise BadInput('Give a message, such as: planproof chat "@chat help"')
    text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace") if words == ["-"] else " ".join(words)
    print(_reply_to(text, request_id))


def _reply_to(text: str, request_id: str) -> str:
    gc.disable()  # collecting while modules load, and again at exit, would be a fifth of this process's time
    from planproof.client import PATIENCE_VARIABLE, connect

    with connect(patience=None if PATIENCE_VARIABLE in os.environ else _PATIENCE) as game:
        reply = game.exchange(text, request_id).text
    gc.freeze()
    return reply
