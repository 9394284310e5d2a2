"""A run's claim on a trial's folder, so that no two runs play one trial at once."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from planproof.harness.agents import Interrupted, Withheld
from planproof_core.errors import BadInput
from planproof_core.files import make_folder

# Locked while the trial is played. It gains a byte when play begins, and goes when the trial ends, so its size is
# the number of attempts that were cut off.
_CLAIM = ".playing"
_POLL = 0.2  # seconds between tries at a claim that another run holds


@contextmanager
def claimed(folder: Path, stopping: threading.Event) -> Iterator[int]:
    """Waits for the claim, and yields how many earlier attempts were cut off. An exception cuts off this one."""
    path = folder / _CLAIM
    while (claim := _try_to_claim(path)) is None:
        if stopping.wait(_POLL):
            raise Interrupted
    with claim:
        cut_off = claim.tell() - 1
        try:
            yield cut_off
        except Withheld:  # nothing was played, so the folder is left as it was found
            claim.truncate(cut_off)
            if not cut_off:
                path.unlink()
                with suppress(OSError):
                    folder.rmdir()
            raise
        path.unlink(missing_ok=True)


def _try_to_claim(path: Path) -> BinaryIO | None:
    """The system drops the lock when its holder dies, so a killed run blocks no other."""
    make_folder(path.parent)
    try:
        claim = path.open("ab", 0)
        with suppress(BlockingIOError, FileNotFoundError):
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(claim.fileno()), path.stat()):  # or its last holder has just removed it
                claim.write(b".")
                return claim
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from None
    claim.close()
    return None
