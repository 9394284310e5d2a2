"""The store in one SQLite file."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from planproof_core.errors import BadInput, NotReady, Unavailable
from planproof_core.gauntlet.log import GameSummary
from planproof_sim.store import GameRow, TurnRow

_APPLICATION_ID = 0x504C5046  # "PLPF"
_PAGE = 500  # summaries a query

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
_APPEND = """
    INSERT INTO turns SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
    WHERE CASE ?2 WHEN 0 THEN EXISTS (SELECT 1 FROM games WHERE id = ?1)
        ELSE EXISTS (SELECT 1 FROM turns WHERE game = ?1 AND sequence = ?2 - 1 AND link = ?8) END
    ON CONFLICT DO NOTHING"""
_SUMMARIES = """
    SELECT id, task, created_ms, coalesce(last.sequence + 1, 0), first.at_ms + 1000 * nullif(clock_seconds, 0),
        coalesce(last.ends, 0)
    FROM games
    LEFT JOIN turns first ON first.game = id AND first.sequence = 0
    LEFT JOIN turns last ON last.game = id AND last.sequence = (SELECT max(sequence) FROM turns WHERE game = id)"""


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # it holds hidden numbers
            self._db = sqlite3.connect(path, timeout=5, isolation_level=None, check_same_thread=False)
            self._version(path)  # before anything is written
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = FULL")
            self._db.execute("PRAGMA foreign_keys = ON")
            self._migrate(path)
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"Cannot open the store {path}: {getattr(error, 'strerror', None) or error}.") from None

    def create(self, game: GameRow) -> bool:
        values = (game.game_id, game.task, game.created_ms, game.clock_seconds, game.setup)
        return self._write("INSERT INTO games VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", values)

    def setup(self, game_id: str) -> bytes | None:
        rows = self._read("SELECT setup FROM games WHERE id = ?", (game_id,))
        return rows[0][0] if rows else None

    def append(self, game_id: str, turn: TurnRow, previous_link: bytes) -> bool:
        values = (game_id, turn.sequence, turn.request_id, turn.at_ms, turn.ends, turn.link, turn.body, previous_link)
        return self._write(_APPEND, values)

    def turns(self, game_id: str, start: int = 0) -> list[TurnRow]:
        query = """SELECT sequence, request_id, at_ms, ends, link, body FROM turns
            WHERE game = ? AND sequence >= ? ORDER BY sequence"""
        return [TurnRow(*row) for row in self._read(query, (game_id, start))]

    def turn_by_request(self, game_id: str, request_id: bytes) -> bytes | None:
        rows = self._read("SELECT body FROM turns WHERE game = ? AND request_id = ?", (game_id, request_id))
        return rows[0][0] if rows else None

    def summary(self, game_id: str) -> GameSummary | None:
        rows = self._read(f"{_SUMMARIES} WHERE id = ?", (game_id,))
        return _summary(rows[0]) if rows else None

    def summaries(self) -> Iterator[GameSummary]:
        query = f"{_SUMMARIES} WHERE (created_ms, id) > (?, ?) ORDER BY created_ms, id LIMIT {_PAGE}"
        after = (-1, "")
        while page := [_summary(row) for row in self._read(query, after)]:
            yield from page
            after = (page[-1].created_ms, page[-1].game_id)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _version(self, path: Path) -> int:
        (owner,), (version,) = (
            self._db.execute(f"PRAGMA {key}").fetchone() for key in ("application_id", "user_version")
        )
        if owner != _APPLICATION_ID and self._db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            raise BadInput(f"{path} is another program's database. Choose another --data folder.")
        if version > len(_MIGRATIONS):
            raise NotReady(f"{path} has store version {version}, from a newer planproof. It was left untouched.")
        return int(version)

    def _migrate(self, path: Path) -> None:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            for version in range(self._version(path), len(_MIGRATIONS)):
                for statement in _MIGRATIONS[version]:
                    self._db.execute(statement)
                self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
                self._db.execute(f"PRAGMA user_version = {version + 1}")

    def _write(self, statement: str, values: Sequence[object]) -> bool:
        try:
            with self._lock:
                return self._db.execute(statement, values).rowcount == 1
        except sqlite3.Error as error:
            raise Unavailable(f"The store cannot be written ({error}), so nothing was done.") from None

    def _read(self, query: str, values: Sequence[object]) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise Unavailable(f"The store cannot be read ({error}).") from None


def _summary(row: Any) -> GameSummary:
    game_id, task, created_ms, turns, deadline_ms, ended = row
    return GameSummary(game_id, task, created_ms, turns, deadline_ms, bool(ended))
