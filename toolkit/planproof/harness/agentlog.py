"""agent.log, which keeps what an agent's command printed: all of it, or else its beginning and its end."""

import os
import select
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

AGENT_LOG = "agent.log"
END_BYTES = 4 << 20  # kept from each end
_CHUNK_BYTES = 1 << 20  # no pipe holds more
_QUOTED_LINES, _QUOTED_BYTES = 12, 2000


@contextmanager
def logged(path: Path, *, private: bool) -> Iterator[int]:
    """Yields a file descriptor for the command to print to. The log is whole once the block has ended."""
    with open(path, "wb", 0, opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as log:
        (printed, printing), (woken, waking) = os.pipe(), os.pipe()
        copying = threading.Thread(target=_copy, args=(printed, woken, log), name="agent-log", daemon=True)
        copying.start()
        try:
            yield printing
        finally:
            os.close(waking)  # a process that outlives the command may hold the other pipe open for ever
            copying.join()
            for descriptor in (printed, printing, woken):
                os.close(descriptor)


def last_words(path: Path) -> str:
    """The end of a log, to quote in a message."""
    lines = path.read_bytes()[-_QUOTED_BYTES:].decode(errors="replace").strip().splitlines()
    return "\n".join(lines[-_QUOTED_LINES:])


def _copy(printed: int, woken: int, log: BinaryIO) -> None:
    poll, ready = select.poll(), dict[int, int]()
    for descriptor in (printed, woken):
        poll.register(descriptor, select.POLLIN)
    room, tail, left_out = END_BYTES, bytearray(), 0
    while woken not in ready:
        ready = dict(poll.poll())
        chunk = os.read(printed, _CHUNK_BYTES) if printed in ready else b""
        _write(log, chunk[:room])
        tail += chunk[room:]
        room = max(0, room - len(chunk))
        left_out += len(tail) - min(len(tail), END_BYTES)
        del tail[:-END_BYTES]
    _write(log, f"\n[planproof left out {left_out:,} bytes here]\n".encode() * bool(left_out) + tail)


def _write(log: BinaryIO, data: bytes) -> None:
    with suppress(OSError):  # on a full disk the command must not block, and the grade will fail to be written
        log.write(data)
