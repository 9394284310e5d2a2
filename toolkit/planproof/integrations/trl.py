"""`Episode` as an environment of TRL's GRPO trainer, in which a model acts by calling tools. It imports no TRL."""

from typing import Any

from planproof.benchmarks.gauntlet.episode import Episode
from planproof.benchmarks.gauntlet.exchange import BY_TOOL, instruction
from planproof_core.errors import BadInput, NotReady
from planproof_core.gauntlet import limits

_OVER = "The game is over. Call no more tools."


class TrlEnvironment:
    """Pass this class to `GRPOTrainer` as its `environment_factory`, with a dataset that has a `seed` column.

    TRL offers every other public method to the model as a tool, so `chat` must remain the only one.
    """

    def __init__(self) -> None:
        self._episode: Episode | None = None

    def reset(
        self, seed: int | None = None, size: int = 6, split: str = "train", planner: bool = False, **_: Any
    ) -> str:
        """Open the game that a row of the dataset names, and return the prompt."""
        if seed is None:
            raise BadInput("Give the dataset a `seed` column, so that the rollouts of a group play the same game.")
        self._episode = Episode.draw(seed, size, split=split, planner=planner)
        return instruction(limits.CLOCK_SECONDS, BY_TOOL)

    def chat(self, message: str) -> str:
        """Sends one message to the game's chat, and returns its answer.

        Args:
            message: Your commands between <send> and </send>, each on a line that starts with @chat.
        """
        episode = self._current()
        # An argument of the wrong type is an idle reply like any other, and counts towards the stall limits.
        return _OVER if episode.done else episode.step(message if isinstance(message, str) else "")

    def get_reward(self) -> float:
        """The episode's reward. A game that the model left unfinished is first played out on its standing orders."""
        episode = self._current()
        episode.finish()
        return episode.reward

    def _current(self) -> Episode:
        if self._episode is None:
            raise NotReady("No game is in play. Call reset() first.")
        return self._episode
