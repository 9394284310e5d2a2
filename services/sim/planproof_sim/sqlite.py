"""The store in one SQLite file."""

import sqlite3
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from planproof_core.errors import BadInput, NotReady, Unavailable
from planproof_sim.sql import SqlStore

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
)


class SqliteStore(SqlStore):
    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it holds hidden numbers
            self._db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False)
            version_of(self._db, path)  # before anything is written
            self._use_write_ahead_log()
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute("PRAGMA foreign_keys = ON")
            self._migrate(path)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot open the store {path}: {getattr(error, 'strerror', None) or error}.") from None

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
        try:
            with self._lock:
                return self._db.execute(statement, values).rowcount == 1
        except sqlite3.Error as error:
            raise Unavailable(f"The store cannot be written ({error}).") from None

    def _read(self, query: str, values: Sequence[object]) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise Unavailable(f"The store cannot be read ({error}).") from None


def version_of(db: sqlite3.Connection, path: Path) -> int:
    """0 for a file with no store. Raises for one that this release must leave alone."""
    query = """SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
        FROM pragma_application_id, pragma_user_version"""
    ((owner, version, has_tables),) = db.execute(query).fetchall()
    if owner != _APPLICATION_ID and has_tables:
        raise BadInput(f"{path} is another program's database. It was left untouched.")
    if version > len(_MIGRATIONS):
        raise NotReady(f"{path} has store version {version}, from a newer planproof. It was left untouched.")
    return int(version)
