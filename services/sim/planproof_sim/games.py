"""Operations on stored games: an agent's, which take a game token, and an operator's, which take a game id."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from planproof_core.clock import wall_clock
from planproof_core.errors import BadInput, Conflict, Denied, NotFound, Stale, Unavailable
from planproof_core.gauntlet.commands import Finish
from planproof_core.gauntlet.gamefile import checked
from planproof_core.gauntlet.log import GameSummary, Message, Setup, Turn, TurnKind, check_repeat
from planproof_core.gauntlet.outcome import Outcome, View
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.gauntlet.terms import Roster
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.defaults import CACHED_GAMES, GAME_MEGABYTES
from planproof_core.rpc.logs import log
from planproof_core.rpc.tokens import SHORTEST_TOKEN, game_id_of
from planproof_core.stubs.game.v1 import outcome_pb2, truth_pb2
from planproof_sim import metrics
from planproof_sim.game_cache import CachedGame, GameCache
from planproof_sim.store import GameRow, Store
from planproof_sim.uptime import Heartbeat, outage_ms

T = TypeVar("T")

_RACES = 20  # how often a turn is played again after another has got in first
_BUSY = "Other messages keep changing this game, so nothing was done. Send it again."
_GAMES = 100_000  # remembered; those that failed longest ago are forgotten first
_ONGOING_MS = 5_000


class Games:
    """Outcomes and logs come back as stored, still encoded, since all that a servicer does is send them on."""

    def __init__(
        self,
        store: Store,
        now_ms: Callable[[], int] = wall_clock,
        cached_games: int = CACHED_GAMES,
        game_megabytes: float = GAME_MEGABYTES,
    ) -> None:
        self._store = store
        self._now_ms = now_ms
        self._cache = GameCache(store, cached_games)
        self._game_megabytes = game_megabytes or math.inf
        self._outages = Outages(now_ms)
        self.heartbeat = Heartbeat(store, self._outages.ongoing, now_ms)

    def works(self) -> bool:
        """Whether a turn can be stored now."""
        try:
            self._store.probe()
        except Unavailable:
            return False
        return not self._outages.ongoing()

    def roster(self, game_token: str) -> Roster:
        return self._play(game_token, lambda game_id: self._cache.recent(game_id).game.roster())

    def view(self, game_token: str) -> tuple[View, int]:
        game = self._play(game_token, self._cache.current).game
        return game.view(), game.turns

    def take(self, game_token: str, message: Message, expected_turns: int | None = None) -> outcome_pb2.Outcome:
        return self._play(game_token, lambda game_id: self._take(game_id, message, expected_turns))

    def note_failure(self, game_token: str) -> None:
        """Counts a message that failed before it came here. That says nothing of this sim's health."""
        self._outages.count_failure(self._play(game_token, self._cache.recent).game_id)

    def create(self, setup: Setup, game_token: str) -> str:
        if len(game_token) < SHORTEST_TOKEN:
            raise BadInput(f"A game token needs at least {SHORTEST_TOKEN} random characters.")
        setup = replace(setup, instance=checked(setup.instance))
        start_game(setup)  # refuses a rules version that this release cannot play
        encoded = encode(setup, truth_pb2.Setup).SerializeToString(deterministic=True)
        game_id, clock_seconds = game_id_of(game_token), setup.settings.clock_seconds
        if self._store.create(GameRow(game_id, setup.instance.name, self._now_ms(), clock_seconds, encoded)):
            metrics.OPENED.inc()
            log(logging.INFO, "game opened", game=game_id)
        else:
            # Two proofs of one game may hold different tied schedules, and a retry may bring the other.
            first = decode(truth_pb2.Setup.FromString(self._store.setup(game_id)), Setup)
            if replace(first, proof=None) != replace(setup, proof=None):
                raise Conflict("This game token already opens another game.")
        return game_id

    def summary(self, game_id: str) -> GameSummary:
        return self._up_to_date(self._store.summary(game_id))

    def summaries(self) -> Iterator[GameSummary]:
        for summary in self._store.summaries():
            with suppress(NotFound):  # it was pruned meanwhile
                yield self._up_to_date(summary)

    def finish(self, game_id: str) -> None:
        for _ in range(_RACES):
            cached, now = self._cache.current(game_id), self._now_ms()
            if cached.game.ending:
                return
            game = cached.game.copy()
            turn = game.apply(TurnKind.EXPIRY if game.is_late(now) else TurnKind.FINISH, None, now)
            if self._cache.append(cached, game, turn):
                self._outages.note_success()
                return
        raise Stale(_BUSY)

    def log(self, game_id: str) -> tuple[bytes, Iterator[bytes]]:
        """The encoded setup and turns."""
        self.summary(game_id)  # ends the game if its clock has run out
        return self._store.setup(game_id), (row.body for row in self._store.turns(game_id))

    def outage_ms(self, game_id: str) -> int:
        """How long no sim could take a turn while the game's clock ran."""
        return outage_ms(self._store, *self._store.play_time(game_id))

    def prune(self, idle_seconds: int, *, abandoned: bool = False, dry_run: bool = False) -> Iterator[GameSummary]:
        """Delete the ended games, and with `abandoned` the open ones too, that nobody has played for so long."""
        if idle_seconds < 0:
            raise BadInput("idle_seconds should be 0 or more.")
        for summary in self._store.summaries(self._now_ms() - 1000 * idle_seconds):
            ended = summary.ended or self._is_late(summary)
            if not (ended or abandoned):
                continue
            if not dry_run:
                if not self._store.delete(summary.game_id, summary.turns):
                    continue
                self._cache.forget(summary.game_id)
                log(logging.INFO, "game pruned", game=summary.game_id)
            yield replace(summary, ended=ended)

    def _play(self, game_token: str, action: Callable[[str], T]) -> T:
        """Run an agent's action on the id of its game."""
        game_id = game_id_of(game_token)
        try:
            return action(game_id)
        except NotFound:
            raise Denied("This game token opens no game on this server.") from None
        except Unavailable:
            self._outages.note_outage(game_id)
            raise

    def _take(self, game_id: str, message: Message, expected_turns: int | None) -> outcome_pb2.Outcome:
        cached = self._cache.to_extend(game_id)
        for _ in range(_RACES):
            game, turn = cached.game.copy(), None
            if expected_turns in (None, game.turns):
                turn = self._refusal_for_size(cached, message) or game.take(message, self._now_ms())
            if isinstance(turn, Turn) and (stored := self._cache.append(cached, game, turn)):
                self._outages.note_success()
                return stored.outcome
            if first := self._first_time(game_id, message):
                self._store.confirm()
                return first
            tried, cached = cached, self._cache.current(game_id)
            if cached.link == tried.link and not isinstance(turn, Turn):
                if turn is None:
                    break
                return encode(turn, outcome_pb2.Outcome)
        raise Stale(_BUSY)

    def _refusal_for_size(self, cached: CachedGame, message: Message) -> Outcome | None:
        """A game that has stored all that it may takes only the turn that ends it."""
        game = cached.game
        if cached.stored_bytes < 1e6 * self._game_megabytes or game.ending or game.is_late(self._now_ms()):
            return None
        if message.commands == (Finish(),) and not message.refusal:
            return None
        refusal = f"A game may store {self._game_megabytes:g} MB of messages and replies. Only `@chat finish` is left."
        return Outcome(game.desk.week, game.questions_left, refusal=refusal)

    def _up_to_date(self, stored: GameSummary) -> GameSummary:
        """Ends the game if its clock has run out, and adds this replica's count of its failed turns."""
        if self._is_late(stored):
            self.finish(stored.game_id)
            stored = self._store.summary(stored.game_id)
        return replace(stored, failed_turns=self._outages.failed_turns(stored.game_id))

    def _is_late(self, summary: GameSummary) -> bool:
        return not summary.ended and summary.deadline_ms is not None and self._now_ms() >= summary.deadline_ms

    def _first_time(self, game_id: str, message: Message) -> outcome_pb2.Outcome | None:
        """The stored outcome, if this request id has been seen."""
        body = self._store.turn_by_request(game_id, message.request_id.encode()) if message.request_id else None
        if body is None:
            return None
        turn = truth_pb2.Turn.FromString(body)
        check_repeat(decode(turn.message, Message), message)
        return turn.outcome


class Outages:
    """Counts the turns that the store failed to save. The counts are in memory, since the store is what failed."""

    def __init__(self, now_ms: Callable[[], int]) -> None:
        self._now_ms = now_ms
        self._failed: dict[str, int] = {}
        self._ongoing_until = 0
        self._lock = threading.Lock()

    def note_outage(self, game_id: str) -> None:
        self.count_failure(game_id)
        self._ongoing_until = self._now_ms() + _ONGOING_MS

    def count_failure(self, game_id: str) -> None:
        with self._lock:
            self._failed[game_id] = self._failed.pop(game_id, 0) + 1
            if len(self._failed) > _GAMES:
                del self._failed[next(iter(self._failed))]

    def note_success(self) -> None:
        self._ongoing_until = 0

    def failed_turns(self, game_id: str) -> int:
        return self._failed.get(game_id, 0)

    def ongoing(self) -> bool:
        """Whether a turn has just failed and none has been stored since. A nearly full disk may still take a probe."""
        return self._now_ms() < self._ongoing_until
