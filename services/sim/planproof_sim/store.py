"""What the sim needs from a database. Rows are only ever added."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from planproof_core.gauntlet.log import GameSummary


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


class Store(Protocol):
    """Safe to share between threads. A write is durable when it returns. A database's fault raises Unavailable."""

    def create(self, game: GameRow) -> bool:
        """False if the id is taken."""

    def setup(self, game_id: str) -> bytes | None: ...

    def append(self, game_id: str, turn: TurnRow, previous_link: bytes) -> bool:
        """False, with nothing written, unless the log ends in `previous_link` and the request id is new."""

    def turns(self, game_id: str, start: int = 0) -> list[TurnRow]: ...

    def turn_by_request(self, game_id: str, request_id: bytes) -> bytes | None:
        """The turn's body."""

    def summary(self, game_id: str) -> GameSummary | None: ...

    def summaries(self) -> Iterator[GameSummary]:
        """Oldest first."""

    def close(self) -> None: ...
