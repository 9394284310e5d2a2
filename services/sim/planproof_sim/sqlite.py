"""The store in one SQLite file."""

import os
import shutil
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planproof_core.errors import BadInput, NotReady, Unavailable
from planproof_sim.store import DELETE, Store

_APPLICATION_ID = 0x504C5046  # "PLPF"
_BUSY_SECONDS = 5.0  # that another process may hold the file

# The file's version is how many of these it has had. Add to the end, and never edit one.
_MIGRATIONS = (
    (
        """CREATE TABLE games (
            id TEXT PRIMARY KEY, task TEXT NOT NULL, created_ms INTEGER NOT NULL, clock_seconds INTEGER NOT NULL,
            setup BLOB NOT NULL)""",
        "CREATE INDEX games_by_age ON games (created_ms, id)",
        """CREATE TABLE turns (
            game TEXT NOT NULL REFERENCES games ON DELETE CASCADE, sequence INTEGER NOT NULL, request_id BLOB,
            at_ms INTEGER NOT NULL, ends INTEGER NOT NULL, link BLOB NOT NULL, body BLOB NOT NULL,
            PRIMARY KEY (game, sequence), UNIQUE (game, request_id))""",
    ),
    ("CREATE TABLE sim_uptime (first_ms INTEGER PRIMARY KEY, last_ms INTEGER NOT NULL)",),
)
_LEFT_FREE = 5 * 2**20  # bytes: SQLite's write-ahead log grows to 4 MB between checkpoints


@dataclass(slots=True)
class _Write:
    statement: str
    values: Sequence[object]
    result: bool | sqlite3.Error | None = None  # None until its commit has ended


class SqliteStore(Store):
    """Writes that arrive during a commit share the next one. `reserve_bytes` of the disk are kept for pruning."""

    def __init__(self, path: Path, reserve_bytes: int = 0) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[_Write] = deque()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it holds hidden numbers
            self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            version_of(self._db, path)  # before anything is written
            self._use_write_ahead_log()
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute("PRAGMA foreign_keys = ON")
            self._db.execute("PRAGMA secure_delete = FAST")  # or deleting a game would write as much as it holds
            self._migrate(path)
            self._reserve = Reserve(path.with_name(f"{path.name}-reserve"), reserve_bytes)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot open the store {path}: {getattr(error, 'strerror', None) or error}.") from None

    def delete(self, game_id: str, turns: int) -> bool:
        try:
            return super().delete(game_id, turns)
        except Unavailable:  # a deletion is a write too, so on a full disk it needs room first
            with self._lock, self._reserve.released():
                self._empty_log()
                self._commit([write := _Write(DELETE, (game_id, turns))])
                self._empty_log()
            return _result(write)

    def probe(self) -> None:
        self._write(f"PRAGMA application_id = {_APPLICATION_ID}", ())

    def confirm(self) -> None:
        """SQLite shows a row only once it is durable."""

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _use_write_ahead_log(self) -> None:
        """SQLite does not wait for this lock, so servers that start together on a new file have to."""
        give_up = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._db.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > give_up:
                    raise
            time.sleep(0.01)

    def _migrate(self, path: Path) -> None:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for version in range(version_of(self._db, path), len(_MIGRATIONS)):
                for statement in _MIGRATIONS[version]:
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {version + 1}")

    def _write(self, statement: str, values: Sequence[object]) -> bool:
        self._waiting.append(write := _Write(statement, values))
        with self._lock:
            if write.result is None:
                self._commit([self._waiting.popleft() for _ in range(len(self._waiting))])
        return _result(write)

    def _commit(self, writes: list[_Write]) -> None:
        """All or none. No write gets its result before the commit is durable."""
        try:
            with self._db:
                if len(writes) > 1:
                    self._db.execute("BEGIN IMMEDIATE")
                changed = [self._db.execute(write.statement, write.values).rowcount for write in writes]
        except sqlite3.Error as error:
            for write in writes:
                write.result = error
        else:
            for write, rows in zip(writes, changed, strict=True):
                write.result = rows == 1

    def _empty_log(self) -> None:
        """Move the write-ahead log into the file, if there is room, and give its space back to the disk."""
        with suppress(sqlite3.Error):
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _read(self, query: str, values: Sequence[object]) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise Unavailable(f"The store cannot be read ({error}).") from None


def _result(write: _Write) -> bool:
    if not isinstance(write.result, bool):
        raise Unavailable(f"The store cannot be written ({write.result or 'its commit was cut short'}).")
    return write.result


def version_of(db: sqlite3.Connection, path: Path) -> int:
    """0 for a file with no store. Raises for one that this release must leave alone."""
    query = """SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_master)
        FROM pragma_application_id, pragma_user_version"""
    ((owner, version, has_tables),) = db.execute(query).fetchall()
    if owner != _APPLICATION_ID and has_tables:
        raise BadInput(f"{path} is another program's database. It was left untouched.")
    if version > len(_MIGRATIONS):
        raise NotReady(f"{path} has store version {version}, from a newer planproof. It was left untouched.")
    return int(version)


class Reserve:
    """An empty file that is given up to delete games on a full disk: `size` bytes, or a quarter of the free space."""

    def __init__(self, path: Path, size: int) -> None:
        self._path = path
        kept = path.stat().st_size if path.exists() else 0
        self._size = min(size, max(kept, (kept + self._free()) // 4))
        self._fill(self._size)

    @contextmanager
    def released(self) -> Iterator[None]:
        """Give the space to the disk for the block."""
        with suppress(OSError):
            self._path.unlink()
        try:
            yield
        finally:
            self._fill(min(self._size, self._free() - _LEFT_FREE))

    def _free(self) -> int:
        return shutil.disk_usage(self._path.parent).free

    def _fill(self, size: int) -> None:
        """A system that cannot set space aside, as macOS and ZFS cannot, goes without."""
        if size > 0 and hasattr(os, "posix_fallocate"):
            with suppress(OSError), self._path.open("ab") as file:
                os.posix_fallocate(file.fileno(), 0, size)
