"""A run's lock on a trial's folder, so that no two runs play one trial at once."""

import fcntl
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from planproof.harness.agents import Interrupted, NotStarted
from planproof_core.errors import BadInput
from planproof_core.files import DRAFT_PREFIX, make_folder

# Locked while the trial is played. It gains a byte when play begins, and goes when the trial ends, so its size is
# the number of attempts that were cut off.
LOCK = ".playing"
_POLL = 0.2  # seconds between tries at a lock that another run holds


class TrialLocked(Exception):
    """Another run is playing the trial."""


@contextmanager
def locked(folder: Path, stopping: threading.Event | None = None) -> Iterator[int]:
    """Yields how many earlier attempts were cut off, and clears their drafts. An exception cuts off this one.

    While another run holds the lock, it waits until `stopping` is set, or without that raises TrialLocked.
    """
    path = folder / LOCK
    while (file := _try_to_lock(path)) is None:
        if stopping is None:
            raise TrialLocked
        if stopping.wait(_POLL):
            raise Interrupted
    with file:
        cut_off = file.tell() - 1
        for draft in folder.glob(f"{DRAFT_PREFIX}*") if cut_off else ():
            shutil.rmtree(draft, ignore_errors=True)
        try:
            yield cut_off
        except NotStarted:  # nothing was played, so the folder is left as it was found
            file.truncate(cut_off)
            if not cut_off:
                path.unlink()
                with suppress(OSError):
                    folder.rmdir()
            raise
        path.unlink(missing_ok=True)


def clear_stale_lock(folder: Path) -> None:
    """Removes what a run left in a trial's folder if it was killed just after grading."""
    if (folder / LOCK).exists():
        with suppress(TrialLocked, BadInput), locked(folder):
            pass


def _try_to_lock(path: Path) -> BinaryIO | None:
    """The system drops the lock when its holder dies, so a killed run blocks no other."""
    make_folder(path.parent)
    try:
        file = path.open("ab", 0)
        with suppress(BlockingIOError, FileNotFoundError):
            is_locked = _flock(file)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):  # or its last holder has just removed it
                file.write(b".")
                if is_locked or file.tell() == 1:
                    return file
                file.close()
                raise BadInput(
                    f"The file system of {path.parent.parent} has no locks, so there is no telling whether another "
                    f"run is playing {path.parent.name}: if none is, delete {path} and run again."
                )
    except OSError as error:
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from None
    file.close()
    return None


def _flock(file: BinaryIO) -> bool:
    """False on a file system that has no locks, where only the first to write to the file may play."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise
    except OSError:
        return False
    return True
