"""What can be done with stored games: by an agent, with a game token, and by an operator, with a game id."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace

from planproof_core.clock import wall_clock
from planproof_core.errors import BadInput, Conflict, Denied, NotFound, Stale
from planproof_core.gauntlet.gamefile import checked
from planproof_core.gauntlet.log import GameSummary, Message, Setup, Turn, TurnKind, check_repeat
from planproof_core.gauntlet.outcome import View
from planproof_core.gauntlet.rules import start_game
from planproof_core.gauntlet.terms import Roster
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.defaults import CACHED_GAMES
from planproof_core.rpc.logs import log
from planproof_core.rpc.tokens import SHORTEST_TOKEN, game_id_of
from planproof_core.stubs.game.v1 import outcome_pb2, truth_pb2
from planproof_sim import metrics
from planproof_sim.ledger import Head, Ledger
from planproof_sim.pace import Pace
from planproof_sim.store import GameRow, Store

_RACES = 20  # how often a turn is played again after another has got in first
_BUSY = "Other messages keep changing this game, so nothing was done. Send it again."


class Games:
    """Outcomes and logs come back as stored, still encoded, since all that a servicer does is send them on."""

    def __init__(
        self,
        store: Store,
        now_ms: Callable[[], int] = wall_clock,
        cached_games: int = CACHED_GAMES,
        pace: Pace | None = None,
    ) -> None:
        self._store = store
        self._now_ms = now_ms
        self._ledger = Ledger(store, cached_games)
        self._pace = pace

    def roster(self, game_token: str) -> Roster:
        return _admit(self._ledger.recent, game_token).game.roster()

    def view(self, game_token: str) -> tuple[View, int]:
        game = _admit(self._ledger.current, game_token).game
        return game.view(), game.turns

    def take(self, game_token: str, message: Message, expected_turns: int | None = None) -> outcome_pb2.Outcome:
        head = _admit(self._ledger.to_extend, game_token)
        if self._pace is not None:
            self._pace.admit(head.game_id)
        for _ in range(_RACES):
            game = head.game.copy()
            turn = game.take(message, self._now_ms()) if expected_turns in (None, game.turns) else None
            if isinstance(turn, Turn) and (stored := self._ledger.append(head, game, turn)):
                return stored.outcome
            if first := self._first_time(head.game_id, message):
                return first
            tried, head = head, _admit(self._ledger.current, game_token)
            if head.link == tried.link and not isinstance(turn, Turn):
                if turn is None:
                    break
                return encode(turn, outcome_pb2.Outcome)
        raise Stale(_BUSY)

    def create(self, setup: Setup, game_token: str) -> str:
        if len(game_token) < SHORTEST_TOKEN:
            raise BadInput(f"A game token needs at least {SHORTEST_TOKEN} random characters.")
        setup = start_game(replace(setup, instance=checked(setup.instance))).setup
        encoded = encode(setup, truth_pb2.Setup).SerializeToString(deterministic=True)
        row = GameRow(
            game_id_of(game_token), setup.instance.name, self._now_ms(), setup.settings.clock_seconds, encoded
        )
        if self._store.create(row):
            metrics.OPENED.inc()
            log(logging.INFO, "game opened", game=row.game_id)
        else:
            # Two proofs of one game may hold different tied schedules, and a retry may bring the other.
            first = decode(truth_pb2.Setup.FromString(self._store.setup(row.game_id) or b""), Setup)
            if replace(first, proof=None) != replace(setup, proof=None):
                raise Conflict("This game token already opens another game.")
        return row.game_id

    def summary(self, game_id: str) -> GameSummary:
        summary = self._store.summary(game_id)
        if summary is None:
            raise NotFound("There is no such game on this server.")
        if self._is_late(summary):
            self.finish(game_id)
            return self.summary(game_id)
        return summary

    def summaries(self) -> Iterator[GameSummary]:
        for summary in self._store.summaries():
            yield self.summary(summary.game_id) if self._is_late(summary) else summary

    def finish(self, game_id: str) -> None:
        for _ in range(_RACES):
            head, now = self._ledger.current(game_id), self._now_ms()
            if head.game.ending:
                return
            game = head.game.copy()
            turn = game.apply(TurnKind.EXPIRY if game.is_late(now) else TurnKind.FINISH, None, now)
            if self._ledger.append(head, game, turn):
                return
        raise Stale(_BUSY)

    def log(self, game_id: str) -> tuple[bytes, Iterator[bytes]]:
        """The encoded setup and turns."""
        self.summary(game_id)
        setup = self._store.setup(game_id)
        if setup is None:
            raise NotFound("There is no such game on this server.")
        return setup, (row.body for row in self._store.turns(game_id))

    def prune(self, idle_seconds: int, *, abandoned: bool = False, dry_run: bool = False) -> Iterator[GameSummary]:
        """Delete the ended games, and with `abandoned` the open ones too, that nobody has played for so long."""
        if idle_seconds < 0:
            raise BadInput("idle_seconds should be 0 or more.")
        for summary in self._store.summaries(max(-1, self._now_ms() - 1000 * idle_seconds)):
            ended = summary.ended or self._is_late(summary)
            if not (ended or abandoned):
                continue
            if not dry_run:
                if not self._store.delete(summary.game_id, summary.turns):
                    continue
                self._ledger.forget(summary.game_id)
                log(logging.INFO, "game pruned", game=summary.game_id)
            yield replace(summary, ended=ended)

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


def _admit(find: Callable[[str], Head], game_token: str) -> Head:
    try:
        return find(game_id_of(game_token))
    except NotFound:
        raise Denied("This game token opens no game on this server.") from None
