"""The store of games, in the SQL that SQLite and PostgreSQL share. A game's rows never change."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from planproof_core.errors import NotFound
from planproof_core.gauntlet.log import GameSummary

PAGE = 250  # rows a query, so that neither a long game nor a long list is ever in memory whole

_CREATE = "INSERT INTO games VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING"
_APPEND = """
    INSERT INTO turns SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7
    WHERE CASE ?2 WHEN 0 THEN EXISTS (SELECT 1 FROM games WHERE id = ?1)
        ELSE EXISTS (SELECT 1 FROM turns WHERE game = ?1 AND sequence = ?2 - 1 AND link = ?8) END
    ON CONFLICT DO NOTHING"""
DELETE = "DELETE FROM games WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM turns WHERE game = ?1 AND sequence >= ?2)"
_NOTE_UPTIME = "INSERT INTO sim_uptime VALUES (?1, ?2) ON CONFLICT (first_ms) DO UPDATE SET last_ms = ?2"
_UPTIMES = "SELECT first_ms, last_ms FROM sim_uptime WHERE last_ms >= ?1 AND first_ms <= ?2 ORDER BY first_ms"
_TURNS = f"""
    SELECT sequence, request_id, at_ms, ends, link, body FROM turns
    WHERE game = ?1 AND sequence >= ?2 ORDER BY sequence LIMIT {PAGE}"""
_SUMMARIES = """
    SELECT id, task, created_ms, coalesce(latest.sequence + 1, 0), opening.at_ms + 1000 * nullif(clock_seconds, 0),
        latest.ends, opening.at_ms, coalesce(latest.at_ms, created_ms)
    FROM games
    LEFT JOIN turns opening ON opening.game = id AND opening.sequence = 0
    LEFT JOIN turns latest ON latest.game = id AND latest.sequence = (SELECT max(sequence) FROM turns WHERE game = id)
"""


@dataclass(frozen=True, slots=True)
class GameRow:
    game_id: str
    task: str
    created_ms: int
    clock_seconds: int
    setup: bytes  # a planproof.game.v1.Setup


@dataclass(frozen=True, slots=True)
class TurnRow:
    sequence: int
    request_id: bytes | None
    at_ms: int
    ends: bool
    link: bytes  # a hash of this turn and all before it
    body: bytes  # a planproof.game.v1.Turn


class Store(ABC):
    """Safe to share between threads. A write is one statement: whole or absent, and durable when it returns.

    A database's fault raises Unavailable. The write may then have been made, if it was the reply that got lost.
    Asking for the setup or the summary of a game that is not there raises NotFound.
    """

    @abstractmethod
    def _write(self, statement: str, values: Sequence[object]) -> bool:
        """Whether it changed a row. Parameters are written ?1, ?2 and so on."""

    @abstractmethod
    def _read(self, query: str, values: Sequence[object]) -> list[Any]: ...

    @abstractmethod
    def probe(self) -> None:
        """Make a write that changes nothing, to learn whether writes work."""

    @abstractmethod
    def confirm(self) -> None:
        """Return once all that has been read is durable. A row can be read before a standby has it."""

    @abstractmethod
    def close(self) -> None: ...

    def create(self, game: GameRow) -> bool:
        """False if the id is taken."""
        return self._write(_CREATE, (game.game_id, game.task, game.created_ms, game.clock_seconds, game.setup))

    def setup(self, game_id: str) -> bytes:
        return bytes(self._game("SELECT setup FROM games", game_id)[0])

    def append(self, game_id: str, turn: TurnRow, previous_link: bytes) -> bool:
        """False, with nothing written, unless the log ends in `previous_link` and the request id is new."""
        values = (game_id, turn.sequence, turn.request_id, turn.at_ms, turn.ends, turn.link, turn.body, previous_link)
        return self._write(_APPEND, values)

    def turns(self, game_id: str, start: int = 0) -> Iterator[TurnRow]:
        while True:
            page = self._read(_TURNS, (game_id, start))
            for sequence, request_id, at_ms, ends, link, body in page:
                yield TurnRow(sequence=sequence, request_id=request_id, at_ms=at_ms, ends=ends, link=link, body=body)
            if len(page) < PAGE:
                return
            start = sequence + 1

    def turn_by_request(self, game_id: str, request_id: bytes) -> bytes | None:
        rows = self._read("SELECT body FROM turns WHERE game = ?1 AND request_id = ?2", (game_id, request_id))
        return rows[0][0] if rows else None

    def summary(self, game_id: str) -> GameSummary:
        return _summary(self._game(_SUMMARIES, game_id))

    def summaries(self, idle_since_ms: int | None = None) -> Iterator[GameSummary]:
        """Oldest first. With a time, only games that were opened by then and have not been in play since."""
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
        """False, with nothing deleted, if the game is gone or has more than `turns` turns."""
        return self._write(DELETE, (game_id, turns))

    def note_uptime(self, first_ms: int, last_ms: int) -> None:
        self._write(_NOTE_UPTIME, (first_ms, last_ms))

    def uptimes(self, from_ms: int, to_ms: int) -> list[tuple[int, int]]:
        """The first and last beat of each span that reaches into this time, earliest first."""
        return self._read(_UPTIMES, (from_ms, to_ms))

    def play_time(self, game_id: str) -> tuple[int, int]:
        """From a game's first turn to its latest, or to an earlier deadline. Empty with no clock or no turn."""
        *_, deadline_ms, _, first_ms, latest_ms = self._game(_SUMMARIES, game_id)
        return (first_ms, min(latest_ms, deadline_ms)) if deadline_ms else (0, 0)

    def _game(self, query: str, game_id: str) -> Any:
        if rows := self._read(f"{query} WHERE id = ?1", (game_id,)):
            return rows[0]
        raise NotFound("There is no such game on this server.")


def _summary(row: Any) -> GameSummary:
    game_id, task, created_ms, turns, deadline_ms, ended, *_ = row
    return GameSummary(game_id, task, created_ms, turns, deadline_ms, bool(ended))
