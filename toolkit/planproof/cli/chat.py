"""`planproof chat`. A shell agent runs it once for each message, so it imports little besides gRPC."""

import gc
import sys

from planproof.benchmarks.gauntlet.chat_command import chat_command

_PATIENCE = 5.0  # seconds: a person at a shell soon wants to know that the server is down


def chat(arguments: list[str]) -> None:
    print(chat_command(arguments, lambda: sys.stdin.buffer.read().decode(errors="replace"), _reply_to))


def _reply_to(text: str, request_id: str) -> str:
    gc.disable()  # collecting while modules load, and again at exit, would be a fifth of this process's time
    from planproof.client import connect, patience_from_environment

    with connect(patience=patience_from_environment(_PATIENCE)) as game:
        reply = game.exchange(text, request_id).text
    gc.freeze()
    return reply
