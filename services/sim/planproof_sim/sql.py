"""The store's queries, in the SQL that SQLite and PostgreSQL share. Each write is one statement."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from planproof_core.gauntlet.log import GameSummary
from planproof_sim.store import GameRow, TurnRow

PAGE = 250  # rows a query, so that neither a long game nor a long list is ever in memory whole

_CREATE = "INSERT INTO games VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING"
_APPEND = """
    INSERT INTO turns SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
    WHERE CASE ?2 WHEN 0 THEN EXISTS (SELECT 1 FROM games WHERE id = ?1)
        ELSE EXISTS (SELECT 1 FROM turns WHERE game = ?1 AND sequence = ?2 - 1 AND link = ?8) END
    ON CONFLICT DO NOTHING"""
DELETE = "DELETE FROM games WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE game = ?1 AND sequence >= ?2)"
_TURNS = f"""
    SELECT sequence, request_id, at_ms, ends, link, body FROM turns
    WHERE game = ?1 AND sequence >= ?2 ORDER BY sequence LIMIT {PAGE}"""
_SUMMARIES = """
    SELECT id, task, created_ms, coalesce(latest.sequence + 1, 0), opening.at_ms + 1000 * nullif(clock_seconds, 0),
        latest.ends, coalesce(latest.at_ms, created_ms)
    FROM games
    LEFT JOIN turns opening ON opening.game = id AND opening.sequence = 0
    LEFT JOIN turns latest ON latest.game = id AND latest.sequence = (SELECT max(sequence) FROM turns WHERE game = id)
"""


class SqlStore(ABC):
    """Implements `Store`. Parameters are written ?1, ?2 and so on."""

    @abstractmethod
    def _write(self, statement: str, values: Sequence[object]) -> bool:
        """Whether it changed a row."""

    @abstractmethod
    def _read(self, query: str, values: Sequence[object]) -> list[Any]: ...

    @abstractmethod
    def close(self) -> None: ...

    def create(self, game: GameRow) -> bool:
        return self._write(_CREATE, (game.game_id, game.task, game.created_ms, game.clock_seconds, game.setup))

    def setup(self, game_id: str) -> bytes | None:
        rows = self._read("SELECT setup FROM games WHERE id = ?1", (game_id,))
        return rows[0][0] if rows else None

    def append(self, game_id: str, turn: TurnRow, previous_link: bytes) -> bool:
        values = (game_id, turn.sequence, turn.request_id, turn.at_ms, turn.ends, turn.link, turn.body, previous_link)
        return self._write(_APPEND, values)

    def turns(self, game_id: str, start: int = 0) -> Iterator[TurnRow]:
        while True:
            page = self._read(_TURNS, (game_id, start))
            yield from (TurnRow(*row) for row in page)
            if len(page) < PAGE:
                return
            start = page[-1][0] + 1

    def turn_by_request(self, game_id: str, request_id: bytes) -> bytes | None:
        rows = self._read("SELECT body FROM turns WHERE game = ?1 AND request_id = ?2", (game_id, request_id))
        return rows[0][0] if rows else None

    def summary(self, game_id: str) -> GameSummary | None:
        rows = self._read(f"{_SUMMARIES} WHERE id = ?1", (game_id,))
        return _summary(rows[0]) if rows else None

    def summaries(self, idle_since_ms: int | None = None) -> Iterator[GameSummary]:
        query = f"{_SUMMARIES} WHERE (created_ms, id) > (?1, ?2) ORDER BY created_ms, id LIMIT {PAGE}"
        after = (-1, "")
        while page := self._read(query, after):
            for row in page:
                summary, latest_ms = _summary(row), row[-1]
                # An expiry is logged whenever someone next looks, which may be long after play stopped.
                if idle_since_ms is None or min(latest_ms, summary.deadline_ms or latest_ms) <= idle_since_ms:
                    yield summary
            after = (summary.created_ms, summary.game_id)

    def delete(self, game_id: str, turns: int) -> bool:
        return self._write(DELETE, (game_id, turns))


def _summary(row: Any) -> GameSummary:
    game_id, task, created_ms, turns, deadline_ms, ended, _ = row
    return GameSummary(game_id, task, created_ms, turns, deadline_ms, bool(ended))
