"""Episodes as environments of TRL's GRPO trainer, in which a model acts by calling tools. This imports no TRL.

TRL offers each public method but `reset` and `get_reward` to the model as a tool, so there must be no others.
"""

import asyncio
from collections.abc import Callable, Collection
from inspect import signature
from typing import Any, ClassVar

from planproof.benchmarks.allocbench.episode import AllocEpisode
from planproof.benchmarks.gauntlet.episode import Episode
from planproof.benchmarks.gauntlet.prompts import bash_instruction, opening
from planproof.harness import bash_tool
from planproof.harness.episode import UNFINISHED, BaseEpisode, in_thread
from planproof_core.errors import BadInput, NotReady
from planproof_core.gauntlet import limits

_OVER = "This task is over. Call no more tools."
_TRL_COLUMNS = ("prompt", "image", "images", "environment")
_CLASSES = {"none": "TrlEnvironment", "code": "TrlCodeEnvironment"}


class _Environment:
    _episodes: ClassVar[type[Episode] | type[AllocEpisode]] = Episode
    _named_by: ClassVar[str] = "game"  # the column that can take the place of `seed`
    _tools: ClassVar[str] = "code"

    def __init__(self, *, ignore: Collection[str] = (), **settings: Any) -> None:
        """`settings` hold for each row that does not give its own. `ignore` names the columns that are not settings."""
        self._settings, self._ignored = settings, {*_TRL_COLUMNS, *ignore}
        self._episode: BaseEpisode | None = None

    def reset(self, seed: int | None = None, **row: Any) -> str:
        """Open the task that a row of the dataset names, and return the prompt."""
        if self._episode:
            self._episode.close()
            self._episode = None
        given = {name: value for name, value in {"seed": seed, **row}.items() if name not in self._ignored}
        settings = self._settings | {name: value for name, value in given.items() if value is not None}
        if (tools := settings.setdefault("tools", self._tools)) != self._tools and self._episodes is Episode:
            choices = ", and ".join(f"planproof.{name} has {kind!r}" for kind, name in _CLASSES.items())
            raise BadInput(f"TRL takes the tools from the class, so this one cannot give tools={tools!r}: {choices}.")
        self._episode = self._opener(settings)(**settings)
        self._one_at_a_time = asyncio.Lock()
        return self._prompt(settings.get("clock_seconds", limits.CLOCK_SECONDS))

    def get_reward(self) -> float:
        """The episode's reward, once it has been ended. This raises any fault of a tool, which TRL itself hides."""
        self._current.finish(UNFINISHED)
        return self._current.reward

    @property
    def stop(self) -> str:
        """Why the model did not finish, or nothing. For a reward function to read from `environments`."""
        return self._current.stop if self._current.done else UNFINISHED

    @property
    def _current(self) -> BaseEpisode:
        if self._episode is None:
            raise NotReady("No task is in play. Call reset() first.")
        return self._episode

    def _opener(self, settings: dict[str, Any]) -> Callable[..., BaseEpisode]:
        """The constructor that takes these settings."""
        episodes, named = self._episodes, self._named_by in settings
        if not (named or "seed" in settings):
            raise BadInput("Give the dataset a `seed` column, so that the rollouts of a group have the same task.")
        known = set(signature(episodes).parameters)
        if not named:
            known = known - {self._named_by} | set(signature(episodes.draw).parameters) - {"settings"}
        if unknown := sorted(settings.keys() - known):
            raise BadInput(
                f"A row with a `{self._named_by if named else 'seed'}` has no setting `{unknown[0]}`. It can have "
                f"{', '.join(sorted(known))}. For a column of your own, give the class ignore=[{unknown[0]!r}]."
            )
        return episodes if named else episodes.draw

    def _prompt(self, clock_seconds: int) -> str:
        return str(self._current.messages[0]["content"])


class TrlEnvironment(_Environment):
    """Gauntlet through a `chat` tool. Pass the class to `GRPOTrainer` as its `environment_factory`."""

    _tools = "none"

    def chat(self, message: str) -> str:
        """Sends one message to the game's chat, and returns its answer.

        Args:
            message: Your commands, each on a line that starts with @chat.
        """
        # An argument of the wrong type is an idle reply like any other, and counts towards the stall limits.
        return _OVER if self._current.done else self._current.step(message if isinstance(message, str) else "")

    def _prompt(self, clock_seconds: int) -> str:
        return opening(clock_seconds, chat_tool=True)


class _BashEnvironment(_Environment):
    async def bash(self, command: str) -> str:
        # TRL runs all of a batch's async calls at once, and those of one reply must keep their order.
        async with self._one_at_a_time:
            call = {"type": "function", "function": {"name": bash_tool.NAME, "arguments": {"command": command}}}
            return _OVER if self._current.done else await in_thread(self._current.step, {"tool_calls": [call]})

    bash.__doc__ = f"{bash_tool.DESCRIPTION}\n\nArgs:\n    command: {bash_tool.PARAMETERS['command']}"


class TrlCodeEnvironment(_BashEnvironment):
    """Gauntlet through the evaluation's `bash` tool, in whose sandbox `chat` sends a message."""

    def _prompt(self, clock_seconds: int) -> str:
        return bash_instruction(clock_seconds)


class TrlAllocEnvironment(_BashEnvironment):
    """AllocBench, with the evaluation's prompt and its `bash` tool."""

    _episodes, _named_by = AllocEpisode, "task"

    def get_reward(self) -> float:
        """The reward for what is in `allocator/`. This raises any fault of a tool, which TRL itself hides."""
        self._take_last_word()
        return self._current.reward

    @property
    def stop(self) -> str:
        """Why the model did not finish, or nothing. Reading it ends the episode."""
        self._take_last_word()
        return self._current.stop

    def _take_last_word(self) -> None:
        """TRL ends a rollout at the first reply with no call, and does not show us that reply."""
        if not self._current.done:
            self._current.step("Finished.")
