"""agent.log, which keeps what an agent's command printed: all of it, or else its beginning and its end."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from planproof_core.sandbox.output import Output, as_text

AGENT_LOG = "agent.log"
END_BYTES = 4 << 20  # kept from each end
_QUOTED_LINES, _QUOTED_BYTES = 12, 2000


@contextmanager
def logged(path: Path, *, private: bool) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that adds to the log. Its beginning is written at once, and its end when the block ends."""
    output = Output(2 * END_BYTES)
    with open(path, "wb", 0, opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as log:

        def add(data: bytes) -> None:
            output.write(data)
            with suppress(OSError):  # on a full disk the grade will fail to be written
                log.write(output.head[log.tell() :])

        try:
            yield add
        finally:
            with suppress(OSError):
                log.write(bytes(output)[log.tell() :])


def last_words(path: Path) -> str:
    """The end of a log, to quote in a message."""
    lines = as_text(path.read_bytes()[-_QUOTED_BYTES:]).strip().splitlines()
    return "\n".join(lines[-_QUOTED_LINES:])
