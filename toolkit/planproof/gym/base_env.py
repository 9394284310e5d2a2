"""What the text and typed environments share: an endless stream of games played through the chat, and their rewards."""

from copy import copy, deepcopy
from functools import partial
from typing import Any, Self, TypeVar

import gymnasium

from planproof.benchmarks.gauntlet.local_game import LocalGame, log_of, npv_so_far, open_game
from planproof.benchmarks.gauntlet.training import training_game
from planproof.gym.arguments import check_options, check_render_mode
from planproof.harness.training_settings import checked_penalty
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import RUNWAY_FACTOR
from planproof_core.gauntlet.outcome import Reply

ObsT = TypeVar("ObsT")
ActT = TypeVar("ActT")
_MOST_SKIPPED = 300  # draws in a row


class StreamEnv(gymnasium.Env[ObsT, ActT]):
    """`reset(seed=s)` opens game 0 of the split's stream s, and each plain `reset()` opens its next game."""

    def __init__(
        self,
        size: int = 6,
        *,
        split: str = "train",
        graded: bool = True,
        planner: bool = False,
        noise: float = 1.0,
        questions_per_week: int | None = None,
        runway_factor: tuple[float, float] = RUNWAY_FACTOR,
        max_turns: int = 2_000,
        stop_penalty: float = 0.0,
        skip_easy: bool = False,
        render_mode: str | None = None,
    ) -> None:
        check_render_mode(render_mode)
        if skip_easy and not graded:
            raise BadInput("skip_easy needs each game's optimum, which graded=False does not prove.")
        if not 1 <= max_turns <= limits.TURNS - 2:
            raise BadInput(f"max_turns should be from 1 to {limits.TURNS - 2:,}, not {max_turns}.")
        self.size = size
        self._draw = partial(
            training_game,
            split=split,
            size=size,
            noise=noise,
            questions_per_week=questions_per_week,
            runway_factor=runway_factor,
        )
        self._graded, self._planner, self._max_turns = graded, planner, max_turns
        self._skip_easy, self._stop_penalty = skip_easy, checked_penalty(stop_penalty)
        self._stream: int | None = None
        self._episode = 0
        self._game: LocalGame | None = None
        self._turns = self._paid = 0
        self._over = True
        self._draw(0)  # so that bad settings are refused here and not at the first reset

    @property
    def game(self) -> LocalGame:
        """The game in play. It holds the hidden numbers."""
        if self._game is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._game

    def copy(self) -> Self:
        """An independent environment in the same position, with the same hidden numbers."""
        twin = copy(self)
        twin._game, twin._np_random = deepcopy(self._game), None
        return twin

    def _open(self, seed: int | None, options: dict[str, Any] | None) -> None:
        check_options(options)
        gymnasium.Env.reset(self, seed=seed)
        if seed is not None or self._stream is None:
            self._stream, self._episode = int(self.np_random.integers(2**63)) if seed is None else seed, 0
        self._game = self._next_game(self._stream)
        self._turns, self._paid, self._over = 0, 0, False

    def _next_game(self, stream: int) -> LocalGame:
        """The stream's next game. `skip_easy` passes over those in which a fixed player is optimal, and so passes."""
        for _ in range(_MOST_SKIPPED):
            instance = self._draw(stream, self._episode)
            self._episode += 1
            game = open_game(GameFile(instance), planner=self._planner, clock_seconds=0, graded=self._graded)
            bar = log_of(game).setup.bar
            if not (self._skip_easy and bar and bar.best_fixed == bar.optimum):
                return game
        raise BadInput(f"A fixed player was optimal in {_MOST_SKIPPED} draws in a row. Choose a larger size.")

    def _play(self, text: str) -> tuple[Reply, float, dict[str, Any]]:
        """The reply, the reward and the info."""
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in play. Call reset().")
        reply = self.game.send(text)
        info: dict[str, Any] = {"refused": bool(reply.outcome.refusal)}
        self._turns, penalty = self._turns + 1, 0.0
        if self._turns >= self._max_turns and not reply.game_over:
            # Played out and scored, not truncated: stalling must not dodge the losses that are coming.
            self.game.finish()
            reply = self.game.send("")
            info["stop"], penalty = f"it used its {self._max_turns:,} turns", self._stop_penalty
        self._over = reply.game_over
        if reply.outcome.ending:
            info["npv"] = reply.outcome.ending.npv
        if not self._graded:
            paid, self._paid = self._paid, npv_so_far(self.game)
            return reply, self._paid - paid - penalty, info
        if not reply.game_over:
            return reply, 0.0, info
        result = self.game.result()
        info |= {key: getattr(result, key) for key in ("passed", "score_vs_naive", "bar", "best_fixed", "optimum")}
        return reply, info["passed"] - penalty, info
