"""A cache on disk of the best plan from each position, which lasts from one report to the next."""

import json
import sqlite3
import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from planproof.benchmarks.gauntlet.replay.regret import PositionSolver, Schedule
from planproof_core.errors import BadInput, NotReady
from planproof_core.files import make_folder
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import Booking, Solution, Status
from planproof_core.gauntlet.scheduling.problem import Position

_APPLICATION_ID = int.from_bytes(b"pprg")
_FORMAT = 1
_TABLE = "CREATE TABLE positions (key BLOB PRIMARY KEY, digest TEXT, npv INT, bound INT, seconds REAL, schedule TEXT)"
_LOCK_SECONDS = 60.0  # that one report waits for another's write


class SolveFrom(Protocol):
    def __call__(
        self, instance: Instance, position: Position, seconds: float, *, hint: Sequence[Booking], ceiling: int | None
    ) -> Solution: ...


class Stopped(Exception):
    """The report is being given up."""


class CacheFailed(NotReady):
    """It ends the report, since it is no fault of the trial at hand."""


class SearchCache:
    """Safe to share between threads. With `seconds` 0 it answers from the file alone."""

    def __init__(self, path: Path, solve_from: SolveFrom, seconds: float, stopping: threading.Event) -> None:
        self._path = path
        self._solve_from = solve_from
        self._seconds = seconds
        self._stopping = stopping
        self._lock = threading.Lock()
        self._under_way: WeakValueDictionary[bytes, threading.Lock] = WeakValueDictionary()
        make_folder(path.parent)
        with suppress(OSError):  # SQLite names the cause
            path.touch(mode=0o600)  # a schedule gives a game's hidden numbers away
        with self._guarded():
            self._database = sqlite3.connect(path, _LOCK_SECONDS, isolation_level=None, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._database.close()
                raise

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def keep_only(self, digests: Collection[str]) -> None:
        """Forget other games, leaving no trace in the file: a schedule gives their hidden numbers away."""
        with self._guarded():
            query = "DELETE FROM positions WHERE digest NOT IN (SELECT value FROM json_each(?))"
            if self._database.execute(query, (json.dumps(list(digests)),)).rowcount:
                self._database.execute("VACUUM")

    def solver_for(self, instance: Instance, optimum: int) -> PositionSolver:
        """Every ceiling follows from the optimum on file, so a game with a false one shares no answers."""

        def search(position: Position, hint: Schedule, ceiling: int) -> Solution | None:
            opened = [[progress.founder, progress.started] for progress in position.open]
            running = [[review.founder, review.gatekeeper, review.start] for review in position.running]
            facts = [RULES_VERSION, instance.digest, optimum, position.week, position.settled, opened, running]
            key = sha256(json.dumps(facts).encode()).digest()
            with self._lock:
                only_searcher = self._under_way.setdefault(key, threading.Lock())
            with only_searcher:
                return self._answer(key, instance, position, hint, ceiling)

        return search

    def _answer(
        self, key: bytes, instance: Instance, position: Position, hint: Schedule, ceiling: int
    ) -> Solution | None:
        known, tried_for = self._recall(key)
        is_proved = known and known.npv >= min(known.bound, ceiling)
        if is_proved or tried_for >= self._seconds:
            return known
        if known:
            hint, ceiling = known.schedule, min(ceiling, known.bound)
        found = self._solve_from(instance, position, self._seconds, hint=hint, ceiling=ceiling)
        if self._stopping.is_set():
            raise Stopped  # the search was cut short, and must not be remembered as a full one
        bookings = [[b.founder, b.gatekeeper, b.start, b.end] for b in found.schedule]
        row = (key, instance.digest, found.npv, found.bound, self._seconds, json.dumps(bookings, separators=(",", ":")))
        with self._guarded():
            self._database.execute("INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?, ?, ?)", row)
        return found

    def _recall(self, key: bytes) -> tuple[Solution | None, float]:
        with self._guarded():
            query = "SELECT npv, bound, seconds, schedule FROM positions WHERE key = ?"
            row = self._database.execute(query, (key,)).fetchone()
        if row is None:
            return None, 0.0
        npv, bound, seconds, schedule = row
        status = Status.OPTIMAL if npv == bound else Status.FEASIBLE
        bookings = (Booking(founder=f, gatekeeper=g, start=start, end=end) for f, g, start, end in json.loads(schedule))
        return Solution(status, npv, bound, tuple(bookings)), seconds

    def _prepare(self) -> None:
        run = self._database.execute
        run("BEGIN IMMEDIATE")
        owner, version = (run(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version"))
        if not owner and not run("SELECT 1 FROM sqlite_master").fetchone():
            run(f"PRAGMA application_id = {_APPLICATION_ID}")
            run(f"PRAGMA user_version = {_FORMAT}")
            run(_TABLE)
        elif owner != _APPLICATION_ID:
            raise BadInput(f"{self._path} is some other database, and not a regret cache. Choose another --cache.")
        elif version > _FORMAT:
            raise NotReady(f"{self._path} has format {version}, which needs a newer planproof.")
        run("COMMIT")
        run("PRAGMA synchronous = OFF")  # a cache is not worth a disk flush a position

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            advice = "--cache names a file, which is safe to delete if it is a damaged cache."
            raise CacheFailed(f"Cannot use the regret cache {self._path}: {error}. {advice}") from None
