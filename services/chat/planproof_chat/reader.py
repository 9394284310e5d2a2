"""Reads long messages in a process of its own.

One can take a fifth of a second, and a regular expression keeps the interpreter from every other game while it runs.
"""

import asyncio
import os
import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from planproof_chat.conversation import read
from planproof_core.gauntlet.limits import storable
from planproof_core.gauntlet.log import Message
from planproof_core.gauntlet.terms import Roster

_NICENESS = 5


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
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a traceback may quote an agent
                start_new_session=True,  # it works on through the drain after a Ctrl-C
            )
            assert self._process.stdin and self._process.stdout
            pickle.dump(arguments, self._process.stdin)
            self._process.stdin.flush()
            message, seconds = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            return None, 0.0
        return message, seconds

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._process:
                self._process.kill()
        self._process = None


def _serve() -> None:
    """Until its input ends, which raises EOFError."""
    while True:
        arguments, began = pickle.load(sys.stdin.buffer), time.process_time()
        pickle.dump((read(*arguments), time.process_time() - began), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(_NICENESS)
    _serve()
