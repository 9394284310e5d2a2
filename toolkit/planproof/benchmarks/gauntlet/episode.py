"""One game as chat messages and a reward, for training a language model."""

from os import PathLike
from typing import Any, Self

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.local_game import LocalGame, LocalSim, new_game, npv_so_far
from planproof.benchmarks.gauntlet.model_turns import ModelTurns
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.benchmarks.gauntlet.sandbox_relay import serve_chat
from planproof.benchmarks.gauntlet.training import reward_of, training_game
from planproof.harness.episode import BaseEpisode, sandbox_spec
from planproof.harness.model_reply import ModelReply
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import AUTO, check_sandbox_name


class Episode(BaseEpisode):
    """A game with the prompt, the tools, the reasoning rule and the stall limits of `planproof run --model`.

    The prompt and `help` state `clock_seconds`, as in an evaluation, but the clock stands still: time that an episode
    spends waiting for its batch is not the model's.
    """

    def __init__(
        self,
        game: str | PathLike[str] | GameFile,
        *,
        planner: bool = False,
        clock_seconds: int = limits.CLOCK_SECONDS,
        tools: str = "none",
        sandbox: str = AUTO,
        stop_penalty: float = 0.0,
    ) -> None:
        """Open a public task by name, or a game file. It needs no proof, but with one the last reply shows the bar."""
        if tools not in ("none", "code"):
            raise BadInput(f"tools should be 'none' or 'code', not {tools!r}.")
        if planner not in (True, False):
            raise BadInput(f"planner should be True or False, not {planner!r}.")
        check_sandbox_name(sandbox)
        file, code = read_game(game), tools == "code"
        started = new_game(file, Settings(planner, clock_seconds), graded=file.proof is not None)
        super().__init__(opening(clock_seconds, code=code), sandbox_spec(sandbox) if code else None, stop_penalty)
        self._briefing = started.briefing()
        self._game = LocalGame(LocalSim(started, _stopped_clock))
        self._turns = ModelTurns(self._game.send)

    @classmethod
    def draw(
        cls,
        seed: int,
        size: int = 6,
        *,
        split: str = "train",
        level: int = 1,
        noise: float | None = None,
        questions_per_week: int | None = None,
        **settings: Any,
    ) -> Self:
        """A fresh game: the one that the text environment opens for `reset(seed=seed)`. `settings` are Episode's."""
        instance = training_game(
            seed, split=split, size=size, level=level, noise=noise, questions_per_week=questions_per_week
        )
        return cls(GameFile(instance), **settings)

    @property
    def npv(self) -> int:
        """The final NPV in dollars. Raises PlanproofError before the end."""
        self._check_done()
        return npv_so_far(self._game)

    def _prepare(self, sandbox: Sandbox) -> None:
        serve_chat(sandbox, self._turns.pass_on)

    def _respond(self, reply: ModelReply) -> str:
        return self._turns.respond(reply, code=bool(self.tools))

    def _ending(self) -> str | None:
        return "" if self._turns.ending else self._turns.stop or None

    def _conclude(self, sandbox: Sandbox | None) -> None:
        if sandbox:
            sandbox.stop_serving()
            sandbox.check()
        self._game.finish()

    def _reward(self) -> float:
        return reward_of(self.npv, self._briefing)


def _stopped_clock() -> int:
    return 0
