"""What the sim needs from a database. A row never changes, and goes only with its whole game."""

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
    """Safe to share between threads. A write is whole or absent, and durable when it returns.

    A database's fault raises Unavailable. The write may then have been made, if it was the reply that got lost.
    """

    def create(self, game: GameRow) -> bool:
        """False if the id is taken."""

    def setup(self, game_id: str) -> bytes | None: ...

    def append(self, game_id: str, turn: TurnRow, previous_link: bytes) -> bool:
        """False, with nothing written, unless the log ends in `previous_link` and the request id is new."""

    def turns(self, game_id: str, start: int = 0) -> Iterator[TurnRow]: ...

    def turn_by_request(self, game_id: str, request_id: bytes) -> bytes | None:
        """The turn's body."""

    def summary(self, game_id: str) -> GameSummary | None: ...

    def summaries(self, idle_since_ms: int | None = None) -> Iterator[GameSummary]:
        """Oldest first. With a time, only games that were opened by then and have not been in play since."""

    def delete(self, game_id: str, turns: int) -> bool:
        """False, with nothing deleted, if the game is gone or has more than `turns` turns."""

    def probe(self) -> None:
        """Make a write that changes nothing, to learn whether writes work."""

    def confirm(self) -> None:
        """Return once all that has been read is durable. A row can be read before a standby has it."""

    def close(self) -> None: ...
