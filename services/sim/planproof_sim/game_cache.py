"""A cache of games, which are rebuilt from their logs. A stale entry can never add a turn."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import blake2b

from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.instance import Review
from planproof_core.gauntlet.log import Setup, Turn
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.defaults import CACHED_GAMES
from planproof_core.rpc.logs import log
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_sim import metrics
from planproof_sim.store import Store, TurnRow


@dataclass(frozen=True, slots=True)
class CachedGame:
    """A game as of some turn. Nobody changes `game`: a turn is played on a copy."""

    game_id: str
    game: Game
    link: bytes = b""
    stored_bytes: int = 0  # of its turns


class GameCache:
    """A cached game may be behind its log, since another replica may have added to it. An append to it then fails."""

    def __init__(self, store: Store, cached_games: int = CACHED_GAMES) -> None:
        self._store = store
        self._room = cached_games
        self._games: OrderedDict[str, CachedGame] = OrderedDict()
        self._lock = threading.Lock()

    def recent(self, game_id: str) -> CachedGame:
        return self._games.get(game_id) or self._rebuild(game_id)

    def to_extend(self, game_id: str) -> CachedGame:
        """As `recent`, but a cached game with no turn is read again: no link shows that it is still the same game."""
        cached = self._games.get(game_id)
        return cached if cached and cached.game.turns else self._rebuild(game_id)

    def current(self, game_id: str) -> CachedGame:
        cached = self._games.get(game_id)
        if cached is None or not cached.game.turns:
            return self._rebuild(game_id)
        rows = self._store.turns(game_id, cached.game.turns - 1)
        latest = next(rows, None)
        if latest is None or latest.link != cached.link:  # the database was restored or pruned under us
            return self._rebuild(game_id)
        return self._advance(cached, rows)

    def append(self, cached: CachedGame, game: Game, turn: Turn) -> truth_pb2.Turn | None:
        """Store the turn that took `cached` to `game`. None if the log has moved on or has its request id."""
        encoded = encode(turn, truth_pb2.Turn)
        body = encoded.SerializeToString()
        link = blake2b(body, key=cached.link, digest_size=8).digest()
        request_id = turn.message.request_id.encode() if turn.message and turn.message.request_id else None
        row = TurnRow(
            sequence=turn.sequence, request_id=request_id, at_ms=turn.at_ms, ends=game.desk.over, link=link, body=body
        )
        started = time.perf_counter()
        if not self._store.append(cached.game_id, row, cached.link):
            return None
        metrics.COMMIT_SECONDS.observe(time.perf_counter() - started)
        metrics.TURNS.inc()
        if game.ending:
            metrics.ENDED.labels(game.ending.ended_by.value).inc()
            log(logging.INFO, "game ended", game=cached.game_id, by=game.ending.ended_by.value, turns=game.turns)
        self._keep(CachedGame(cached.game_id, game, link, cached.stored_bytes + len(body)))
        return encoded

    def forget(self, game_id: str) -> None:
        with self._lock:
            self._games.pop(game_id, None)
            metrics.CACHED.set(len(self._games))

    def _rebuild(self, game_id: str) -> CachedGame:
        self.forget(game_id)
        game = start_game(_setup(self._store.setup(game_id)))
        return self._advance(CachedGame(game_id, game), self._store.turns(game_id))

    def _advance(self, cached: CachedGame, rows: Iterable[TurnRow]) -> CachedGame:
        game, link, stored_bytes = cached.game.copy(), cached.link, cached.stored_bytes
        for row in rows:
            game.replay([_without_outcome(row)])
            link, stored_bytes = row.link, stored_bytes + len(row.body)
        metrics.REPLAYED.inc(game.turns - cached.game.turns)
        cached = CachedGame(cached.game_id, game, link, stored_bytes)
        self._keep(cached)
        return cached

    def _keep(self, cached: CachedGame) -> None:
        with self._lock:
            self._games[cached.game_id] = cached
            # A game that has ended is the first to make room.
            self._games.move_to_end(cached.game_id, last=cached.game.ending is None)
            if len(self._games) > self._room:
                self._games.popitem(last=False)
            metrics.CACHED.set(len(self._games))


@lru_cache(maxsize=256)
def _setup(encoded: bytes) -> Setup:
    """Cached so that games of one task share its instance. The proof is of no use in play."""
    message = truth_pb2.Setup.FromString(encoded)
    message.ClearField("proof")
    setup = decode(message, Setup)
    founders = tuple(replace(one, route=tuple(map(_shared, one.route))) for one in setup.instance.founders)
    return replace(setup, instance=replace(setup.instance, founders=founders))


@lru_cache(maxsize=4_096)
def _shared(review: Review) -> Review:
    """Few reviews differ, even between tasks, and a game's own copies would be a third of its memory."""
    return review


def _without_outcome(row: TurnRow) -> Turn:
    message = truth_pb2.Turn.FromString(row.body)
    message.ClearField("outcome")
    return decode(message, Turn)
