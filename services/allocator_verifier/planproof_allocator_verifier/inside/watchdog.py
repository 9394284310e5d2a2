"""Holds a process and all its descendants to the limits, and leaves none of them running."""

import contextlib
import mmap
import os
import select
import signal
import sys
import time
from collections.abc import Iterable
from typing import Any

# Waiting for a busy machine's CPU is not held against a submission, up to this many times its limit.
PATIENCE = 4
_CORES_OWED = 2  # a pod may use no more, however many its node has
_POLL_SECONDS = 0.05
LINGER_SECONDS = 1.0  # multiprocessing's own processes end a moment after their parent


class Stop(Exception):
    """The rule that the submission broke, and a sentence about it."""


def private_memory(size: int) -> mmap.mmap:
    """For bytes that a submission chose. On the heap they would linger, and later calls would inherit them."""
    return mmap.mmap(-1, size, mmap.MAP_PRIVATE)


def _descendants() -> dict[int, tuple[int, int]]:
    """Threads and resident bytes, by process id. Orphans come to this process, which is their subreaper."""
    children: dict[int, list[tuple[int, int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", 0) as file:
            with private_memory(4096) as line:  # it holds the name that the process gave itself
                size = file.readinto(line)
                fields = line[line.rfind(b")") + 1 : size].split()
            children.setdefault(int(fields[1]), []).append((int(name), int(fields[17]), int(fields[21])))
    found = {}
    parents = [os.getpid()]
    while parents:
        for pid, threads, pages in children.pop(parents.pop(), ()):
            found[pid] = threads, pages * os.sysconf("SC_PAGE_SIZE")
            parents.append(pid)
    return found


def _share(pid: int, resident: int) -> int:
    """A process's bytes, with shared pages divided among their users."""
    with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/smaps_rollup", "rb") as file:
        return int(file.read().partition(b"\nPss:")[2].split()[0]) << 10
    return resident


def lost_to_others(span: float, ran: list[float], waited: float, cores: int) -> float:
    """How much less than `span` some threads would have needed for what each `ran`, with the cores to themselves."""
    wanted = min(sum(ran) + waited, span * cores)
    return max(0.0, min((wanted - sum(ran)) / max(1.0, wanted / span), span - max(ran)))


class _Crowding:
    """Adds up the `seconds` that all of a call's threads lose to other work on the machine."""

    def __init__(self) -> None:
        self.seconds, self._noted_at = 0.0, time.monotonic()
        self._threads: dict[str, list[int]] = {}  # the nanoseconds that each has run, and has waited for a core

    def note(self, pids: Iterable[int]) -> None:
        before, self._threads, cores = self._threads, {}, set[int]()
        for pid in pids:
            with contextlib.suppress(OSError):
                for thread in os.listdir(f"/proc/{pid}/task"):
                    with contextlib.suppress(OSError), open(f"/proc/{pid}/task/{thread}/schedstat", "rb", 0) as file:
                        cores |= os.sched_getaffinity(int(thread))
                        self._threads[thread] = list(map(int, file.read().split()))
        ran, waited = (
            [(times[kind] - before.get(thread, (0, 0))[kind]) / 1e9 for thread, times in self._threads.items()]
            for kind in (0, 1)
        )
        span, self._noted_at = (now := time.monotonic()) - self._noted_at, now
        if any(waited):
            self.seconds += lost_to_others(span, ran, sum(waited), min(_CORES_OWED, len(cores)))


class Watchdog:
    """Reads a child's prints and answer. Each has been written up to its `tell()`."""

    def __init__(self, child: int, prints: int, answer: int, limits: dict[str, Any], uid: int | None) -> None:
        self.child, self.limits, self._uid = child, limits, uid
        self.prints, self.answer = (private_memory(limits["output_bytes"] + 1) for _ in range(2))
        self._open = {prints: self.prints, answer: self.answer}
        self._began = time.monotonic()
        self._queued, self._crowding = 0.0, _Crowding()  # of the main thread, and of all
        self._status: int | None = None

    def outcome(self) -> dict[str, Any]:
        """The `seconds` taken, with the child's exit `status` or else the `rule` that it broke and a `message`."""
        try:
            return {"status": self._wait(), "seconds": self._seconds()}
        except Stop as stop:
            return {"rule": stop.args[0], "message": stop.args[1], "seconds": self._seconds()}
        finally:
            self._end_all()

    def _seconds(self) -> float:
        return max(0.0, time.monotonic() - self._began - max(self._queued, self._crowding.seconds))

    def _wait(self) -> int:
        next_check = time.monotonic() + _POLL_SECONDS
        while self._status is None:
            self._read(_POLL_SECONDS if self._open else 0.001)
            self._note_queueing()
            self._reap()
            if time.monotonic() >= next_check:
                self._enforce()
                next_check = time.monotonic() + _POLL_SECONDS
        while self._read(0):
            pass
        patience = time.monotonic() + LINGER_SECONDS
        while self._reap():
            self._enforce()
            if time.monotonic() > patience:
                raise Stop("processes", "The submission left a process running.")
            time.sleep(_POLL_SECONDS)
        return os.waitstatus_to_exitcode(self._status)

    def _end_all(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.child, signal.SIGKILL)
        while self._reap():
            for pid in _descendants():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.001)

    def _read(self, wait: float) -> bool:
        ready = select.select(list(self._open), [], [], wait)[0]
        for pipe in ready:
            written = self._open[pipe]
            if size := os.readv(pipe, [memoryview(written)[written.tell() :]]):
                written.seek(size, os.SEEK_CUR)
            else:
                del self._open[pipe]
        for verb, written in (("printed", self.prints), ("returned", self.answer)):
            if written.tell() > self.limits["output_bytes"]:
                raise Stop("output", f"The submission {verb} more than {self.limits['output_bytes']:,} bytes.")
        return bool(ready)

    def _reap(self) -> bool:
        """Whether any child is still alive."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.child:
                    self._status = ended[1]
        except ChildProcessError:
            return False
        return True

    def _note_queueing(self) -> None:
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{self.child}/schedstat", "rb", 0) as file:
            self._queued = int(file.read().split()[1]) / 1e9

    def _fits_in_memory(self, residents: dict[int, int]) -> bool:
        most = self.limits["memory_mib"] << 20
        if sum(residents.values()) <= most:
            return True
        if not (reader := os.fork()):  # only a process of their own user is told what they share
            try:
                if self._uid is not None:
                    os.setgid(self._uid)
                    os.setuid(self._uid)
                os._exit(sum(_share(*process) for process in residents.items()) > most)
            finally:
                os._exit(1)
        return os.waitpid(reader, os.WUNTRACED)[1] == 0

    def _enforce(self) -> None:
        limits, alive = self.limits, _descendants()
        if len(alive) > limits["processes"]:
            raise Stop("processes", f"The submission ran more than {limits['processes']} processes at once.")
        if sum(threads for threads, _ in alive.values()) > limits["threads"]:
            raise Stop("processes", f"The submission ran more than {limits['threads']} threads at once.")
        if not self._fits_in_memory({pid: resident for pid, (_, resident) in alive.items()}):
            raise Stop("memory", f"The submission used more than {limits['memory_mib']} MiB of memory.")
        self._crowding.note(alive)
        if max(self._seconds(), (time.monotonic() - self._began) / PATIENCE) > limits["seconds"]:
            raise Stop("time", f"The submission did not finish within {limits['seconds']:g} seconds.")
