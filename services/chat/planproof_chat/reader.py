"""Reads long messages in a process of its own.

One can take a fifth of a second, and a regular expression keeps the interpreter from every other game while it runs.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from planproof_chat.conversation import read
from planproof_core.gauntlet.limits import storable
from planproof_core.gauntlet.log import Message
from planproof_core.gauntlet.terms import Roster

_NICENESS = 5
_SECONDS = 5.0  # after which the process counts as stuck


class Reader:
    """Its process starts with the first message, and ends when ours does, however that happens."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "reader")
        self._process: subprocess.Popen[bytes] | None = None

    async def read(self, text: str, roster: Roster, request_id: str) -> tuple[Message | None, float]:
        """The message and the CPU time that it took. None if the process failed; the next message starts another."""
        return await asyncio.wrap_future(self._thread.submit(self._ask, storable(text), roster, request_id))

    def close(self) -> None:
        self._thread.submit(self._stop)
        self._thread.shutdown()

    def _ask(self, *arguments: object) -> tuple[Message | None, float]:
        try:
            self._process = self._process or _start()
            return _exchange(self._process, arguments)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            return None, 0.0

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
        self._process = None


def _start() -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,  # a traceback may quote an agent
        process_group=0,  # it works on through the drain after a Ctrl-C
    )
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + _NICENESS)
    return process


def _exchange(process: "subprocess.Popen[bytes]", arguments: object) -> tuple[Message, float]:
    assert process.stdin and process.stdout
    (watchdog := threading.Timer(_SECONDS, process.kill)).start()
    try:
        pickle.dump(arguments, process.stdin)
        process.stdin.flush()
        message, seconds = pickle.load(process.stdout)
    finally:
        watchdog.cancel()
    return message, seconds


def _serve() -> None:
    """The process's work. It ends with EOFError when its input does."""
    while True:
        arguments, began = pickle.load(sys.stdin.buffer), time.process_time()
        pickle.dump((read(*arguments), time.process_time() - began), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
