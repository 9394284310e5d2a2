"""`planproof/GauntletDispatch-v0` as Gymnasium's two interfaces: one game, and a vector of games."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from planproof.gym.arguments import check_options, check_render_mode
from planproof.gym.dispatch import spaces
from planproof.gym.dispatch.arguments import checked_actions, checked_autoreset, checked_reset_mask, checked_seeds
from planproof.gym.dispatch.batch import Batch
from planproof.gym.dispatch.spaces import Array, Arrays
from planproof_core.errors import BadInput
from planproof_core.gauntlet.gamefile import GameFile, dump_game

Info = dict[str, Any]


class DispatchEnv(gymnasium.Env[Arrays, np.int64]):
    """One step is one decision: a question, a drop, or whom a free gatekeeper sees. A masked action changes nothing.

    `reset(seed=s)` opens the first game of the split's stream s, and each plain `reset()` opens its next game.
    """

    def __init__(self, size: int = 6, *, render_mode: str | None = None, **settings: Any) -> None:
        check_render_mode(render_mode)
        self._batch = Batch(1, size, **settings)
        self.size = self._batch.size
        self.action_space = Discrete(spaces.action_count(self.size))
        self.observation_space = spaces.observation_space(self.size)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Arrays, Info]:
        check_options(options)
        (seed,) = checked_seeds(seed, 1)
        super().reset(seed=seed)
        self._batch.reset([seed], self.np_random, np.ones(1, bool))
        return self._observation(), self._info(masked=False)

    def step(self, action: np.int64 | int) -> tuple[Arrays, float, bool, bool, Info]:
        if self._batch.is_over(0):
            raise ResetNeeded("No game is in play. Call reset().")
        results = self._batch.step(checked_actions(action, (), self.size).reshape(1))
        info, over = self._info(bool(results.masked[0])), bool(results.over[0])
        if over:
            info["npv"] = int(results.npvs[0])
        return self._observation(), float(results.rewards[0]), over, False, info

    def action_masks(self) -> Array:
        """True for each legal action, under the name that maskable trainers call."""
        return np.array(self._batch.boards.mask[0], bool)

    def game_file(self) -> str:
        """The game in play, as the text of a game file. It holds the hidden numbers."""
        return dump_game(GameFile(self._batch.instance(0)))

    def messages(self) -> list[str]:
        """The chat messages that play the finished episode in `game_file`, to the same NPV."""
        return self._batch.messages(0)

    def _observation(self) -> Arrays:
        return {key: array[0] for key, array in self._batch.observations().items()}

    def _info(self, masked: bool) -> Info:
        return {"action_mask": self._batch.boards.mask[0].copy(), "masked": masked}


class DispatchVectorEnv(VectorEnv[Arrays, Array, Array]):
    """`num_envs` games of `DispatchEnv`, stepped by one compiled call. It behaves as their SyncVectorEnv does."""

    def __init__(
        self,
        num_envs: int = 1,
        size: int = 6,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        check_render_mode(render_mode)
        self.autoreset_mode = checked_autoreset(autoreset_mode)
        if max_episode_steps is not None and not (isinstance(max_episode_steps, Integral) and max_episode_steps > 0):
            raise BadInput(f"max_episode_steps should be a whole number, 1 or more, not {max_episode_steps!r}.")
        self._batch = Batch(num_envs, size, **settings)
        self.num_envs, self.size = int(num_envs), self._batch.size
        self.metadata = {"render_modes": [], "autoreset_mode": self.autoreset_mode}
        self._most_steps = max_episode_steps
        self._steps = np.zeros(self.num_envs, np.int64)  # in each game's episode; counted only under a limit
        self._ended = np.zeros(self.num_envs, bool)  # and not reset since
        self.single_action_space = Discrete(spaces.action_count(self.size))
        self.single_observation_space = spaces.observation_space(self.size)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Arrays, Info]:
        """Game i follows stream `seed + i`, or `seed[i]`. Equal seeds give equal games, with the same answers.

        `options={"reset_mask": flags}` resets only the flagged games.
        """
        others = dict(options or {})
        chosen = checked_reset_mask(others.pop("reset_mask", None), self.num_envs)
        check_options(others)
        seeds = checked_seeds(seed, self.num_envs)
        super().reset(seed=None if seeds[0] is None else int(seeds[0]))
        self._batch.reset(seeds, self.np_random, chosen)
        self._steps[chosen], self._ended[chosen] = 0, False
        return self._batch.observations(), self._info(np.zeros(self.num_envs, bool))

    def step(self, actions: Array) -> tuple[Arrays, Array, Array, Array, Info]:
        actions = checked_actions(actions, (self.num_envs,), self.size)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise ResetNeeded(f"Game {self._ended.argmax()} has ended. Reset it, with options={{'reset_mask': ...}}.")
        if self._most_steps:
            self._batch.abandon(self._ended)
        results, truncated = self._batch.step(actions), np.zeros(self.num_envs, bool)
        if self._most_steps:
            self._steps = np.where(self._ended, 0, self._steps + 1)
            truncated = self._steps >= self._most_steps
        self._ended = results.over | truncated
        info = self._info(results.masked) | {"npv": results.npvs, "_npv": results.over.copy()}
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            info = self._reset_ended(info)
        return self._batch.observations(), results.rewards, results.over, truncated, info

    def action_masks(self) -> Array:
        """True for each game's legal actions."""
        return self._batch.boards.mask.astype(bool)

    def game_file(self, game: int) -> str:
        """One game of the batch, as the text of a game file. It holds the hidden numbers."""
        return dump_game(GameFile(self._batch.instance(game)))

    def messages(self, game: int) -> list[str]:
        """The chat messages that play a game's episode in its `game_file`. Call it after the step that ended it."""
        return self._batch.messages(game)

    def _reset_ended(self, last_info: Info) -> Info:
        """Opens a new game for each that has ended, and returns the info, which keeps the last of the old ones."""
        ended, self._ended = self._ended, np.zeros(self.num_envs, bool)
        final_obs, last = np.full(self.num_envs, None), self._batch.observations(ended)
        final_obs[ended] = [dict(zip(last, arrays, strict=True)) for arrays in zip(*last.values(), strict=True)]
        final_info = last_info | {"_action_mask": ended.copy(), "_masked": ended.copy()}
        self._batch.open_next(ended)
        self._steps[ended] = 0
        final = {"final_obs": final_obs, "_final_obs": ended, "final_info": final_info, "_final_info": ended.copy()}
        return self._info(last_info["masked"] & ~ended) | final

    def _info(self, masked: Array) -> Info:
        """As in Gymnasium's own vectors, `_key` says which games have `key`."""
        every = np.ones(self.num_envs, bool)
        return {
            "action_mask": self._batch.boards.mask.copy(),
            "_action_mask": every,
            "masked": masked,
            "_masked": every,
        }
