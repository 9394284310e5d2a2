"""`Episode` as an environment of verifiers 0.4. The game stays in this process, so no hidden number enters a trace."""

import asyncio
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any, Literal

import verifiers.v1 as vf
from openai import APIStatusError, AsyncOpenAI
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.harnesses.utils.compaction import is_context_overflow

from planproof.benchmarks.gauntlet.episode import Episode
from planproof.benchmarks.gauntlet.exchange import instruction
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.generator import LARGEST_SIZE


class GauntletTasksetConfig(vf.TasksetConfig):
    size: int = Field(6, ge=2, le=LARGEST_SIZE)
    """The number of founders, and of gatekeepers."""
    split: Literal["train", "test"] = "train"
    """The two splits share no game."""
    planner: bool = False
    """Whether the games have the planner."""


class GauntletData(vf.TaskData):
    """The arguments of `Episode.draw`."""

    seed: int
    size: int
    split: str
    planner: bool


class GauntletTask(vf.Task[GauntletData, vf.State, vf.TaskConfig]):
    """One game."""


class GauntletTaskset(vf.Taskset[GauntletTask, GauntletTasksetConfig]):
    """The games of the seeds 0, 1, 2 and so on."""

    INFINITE = True

    def load(self) -> Iterator[GauntletTask]:
        size, split, planner = self.config.size, self.config.split, self.config.planner
        for seed in count():
            name, prompt = f"{split}-{size}x{size}-{seed}", instruction(limits.CLOCK_SECONDS)
            data = GauntletData(name=name, prompt=prompt, seed=seed, size=size, split=split, planner=planner)
            yield GauntletTask(data, self.config.task)


class OneCallHarness(vf.Harness[vf.HarnessConfig]):
    """Gets each reply with one call from this process. The stock `null` harness starts a program for every turn."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False

    @cached_property
    def _client(self) -> AsyncOpenAI:
        return AsyncOpenAI(api_key="set for each call", timeout=None)

    async def launch(
        self, ctx: vf.ModelContext, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> vf.ProgramResult:
        system, prompt = self.resolve_prompt(data)
        messages: list[Any] = [{"role": "system", "content": system}] if system else []
        messages += [{"role": "user", "content": prompt}] if isinstance(prompt, str) else map(message_to_wire, prompt)
        client = self._client.with_options(base_url=endpoint, api_key=secret)
        try:
            await client.chat.completions.create(model=ctx.model, messages=messages)  # verifiers records the reply
        except APIStatusError as error:
            if not is_context_overflow(error):  # a full context ends the game, and is scored
                raise
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class GauntletEnvConfig(vf.EnvConfig):
    # The default runtime of verifiers is a sandbox in Prime Intellect's cloud. This model runs no code.
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class GauntletEnv(vf.Env[GauntletEnvConfig]):
    async def run(self, task: GauntletTask, agents: Any) -> None:
        """Plays one rollout. A fault of the provider leaves it with an error and no reward."""
        data = task.data
        episode = Episode.draw(data.seed, data.size, split=data.split, planner=data.planner)
        async with agents.player.interaction(task) as interaction:
            answer = None
            while not (episode.done or (segment := await interaction.turn(answer)).terminated):
                finish_reason = interaction.trace.calls[-1].finish_reason
                # In a thread, since a request for a plan can take seconds.
                answer = await asyncio.to_thread(episode.step, segment.last_reply, finish_reason)
        trace = interaction.trace
        if trace.ok:
            finished = episode.done and not episode.stop
            episode.finish()
            trace.record_reward("npv_over_briefed_rounds", episode.reward)
            trace.record_metrics({"npv": episode.npv, "finished": finished, "stalled": bool(episode.stop)})
