"""Episodes as environments of verifiers 0.4. A task stays in this process, so nothing hidden enters a trace."""

from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any, Literal

import verifiers.v1 as vf
from openai import APIStatusError, AsyncOpenAI, omit
from pydantic import Field
from verifiers.v1.dialects.chat import message_to_wire
from verifiers.v1.harnesses.utils.compaction import is_context_overflow

from planproof.benchmarks.allocbench.episode import AllocEpisode
from planproof.benchmarks.gauntlet.episode import Episode
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.harness.episode import UNFINISHED, BaseEpisode, in_thread
from planproof.harness.model_reply import BASH_SCHEMA
from planproof_core.gauntlet import limits


class _TasksetConfig(vf.TasksetConfig):
    """Each field that this and its subclasses add is an argument of the episode's `draw`."""

    split: Literal["train", "test"] = "train"
    """The two splits share no task."""
    stop_penalty: float = Field(0.0, ge=0)
    """Taken off the reward of a rollout that the model did not finish."""
    sandbox: Literal["auto", "bubblewrap", "docker"] = "auto"
    """Where the model's commands run."""


class GauntletTasksetConfig(_TasksetConfig):
    size: int = 6
    """The number of founders."""
    level: int = 1
    """The family of games."""
    noise: float | None = None
    """How rough the estimates are. By default, as at that level."""
    questions_per_week: int | None = None
    """By default, as at that level and size."""
    planner: bool = False
    """Whether the games have the planner."""
    tools: Literal["none", "code"] = "none"
    """`code` gives the model a `bash` tool."""


class AllocTasksetConfig(_TasksetConfig):
    level: int = 0
    """Level 0 is for training only."""
    tools: Literal["code"] = "code"
    """The model has a `bash` tool."""


class EpisodeData(vf.TaskData):
    settings: dict[str, Any]
    """The arguments of the episode's `draw`."""


class EpisodeTask(vf.Task[EpisodeData, vf.State, vf.TaskConfig]):
    """One game, or one AllocBench task."""


class GauntletTaskset(vf.Taskset[EpisodeTask, GauntletTasksetConfig]):
    """The games of the seeds 0, 1, 2 and so on."""

    INFINITE = True

    def load(self) -> Iterator[EpisodeTask]:
        config, settings = self.config, _settings(self.config)
        Episode.draw(0, **settings)  # so that a bad setting is refused once, and not in every rollout
        name = f"{config.size}x{config.size}" if config.level == 1 else f"l{config.level}-{config.size}"
        return _tasks(config, name, opening(limits.CLOCK_SECONDS, code=config.tools == "code"))


class AllocTaskset(vf.Taskset[EpisodeTask, AllocTasksetConfig]):
    """The tasks of the seeds 0, 1, 2 and so on. Each one's prompt is known only once it is drawn."""

    INFINITE = True

    def load(self) -> Iterator[EpisodeTask]:
        AllocEpisode.draw(0, **_settings(self.config))  # as above
        return _tasks(self.config, f"l{self.config.level}", None)


class OneCallHarness(vf.Harness[vf.HarnessConfig]):
    """Gets each reply with one call from this process. The stock `null` harness starts a program for every turn."""

    APPENDS_SYSTEM_PROMPT = SUPPORTS_RESUME = True
    EXECUTES_CODE = NEEDS_CONTAINER = False  # the episode runs the model's commands, in a sandbox of its own

    @cached_property
    def _client(self) -> AsyncOpenAI:
        return AsyncOpenAI(api_key="set for each call", timeout=None)

    async def launch(
        self, ctx: vf.ModelContext, trace: Any, runtime: Any, endpoint: str, secret: str, mcp_urls: Any, data: Any
    ) -> vf.ProgramResult:
        system, prompt = self.resolve_prompt(data)
        messages: list[Any] = [{"role": "system", "content": system}] if system else []
        messages += [{"role": "user", "content": prompt}] if isinstance(prompt, str) else map(message_to_wire, prompt)
        tools: Any = [BASH_SCHEMA] if data.settings["tools"] == "code" else omit
        client = self._client.with_options(base_url=endpoint, api_key=secret)
        try:  # verifiers records the reply
            await client.chat.completions.create(model=ctx.model, messages=messages, tools=tools)
        except APIStatusError as error:
            if not is_context_overflow(error):  # a full context ends the episode, and is scored
                raise
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")


class EpisodeEnvConfig(vf.EnvConfig):
    # The default runtime of verifiers is a sandbox in Prime Intellect's cloud, where this harness would run nothing.
    player: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())


class GauntletEnv(vf.Env[EpisodeEnvConfig]):
    async def run(self, task: EpisodeTask, agents: Any) -> None:
        episode = await in_thread(Episode.draw, **task.data.settings)
        if trace := await _play(episode, task, agents):
            trace.record_reward("npv_over_briefed_rounds", episode.reward)
            trace.record_metric("npv", episode.npv)


class AllocEnv(vf.Env[EpisodeEnvConfig]):
    async def run(self, task: EpisodeTask, agents: Any) -> None:
        episode = await in_thread(AllocEpisode.draw, **task.data.settings)
        if trace := await _play(episode, task, agents):
            trace.record_reward("credit_for_cases", await in_thread(lambda: episode.reward))
            trace.record_metric("score", episode.score)


def _settings(config: _TasksetConfig) -> dict[str, Any]:
    return dict(config.model_dump(exclude=set(vf.TasksetConfig.model_fields)))


def _tasks(config: _TasksetConfig, name: str, prompt: str | None) -> Iterator[EpisodeTask]:
    for seed in count():
        settings = _settings(config) | {"seed": seed}
        data = EpisodeData(name=f"{config.split}-{name}-{seed}", prompt=prompt, settings=settings)
        yield EpisodeTask(data, config.task)


async def _play(episode: BaseEpisode, task: EpisodeTask, agents: Any) -> Any:
    """Plays one rollout, and returns its trace. A fault of the provider leaves it with an error, and returns None."""
    with episode:
        async with agents.player.interaction(task) as interaction:
            answers = None if task.data.prompt else episode.messages[:]
            while not (episode.done or (segment := await interaction.turn(answers)).terminated):
                said, reply = len(episode.messages), message_to_wire(segment.messages[-1])
                await in_thread(episode.step, reply, interaction.trace.calls[-1].finish_reason)
                answers = _each_call_answered(reply, episode.messages[said:])
        trace, stalled = interaction.trace, bool(episode.stop)
        if not trace.ok:
            return None
        await in_thread(episode.finish, UNFINISHED)
    trace.record_metrics({"finished": episode.finished, "stalled": stalled})
    trace.info["stop"] = episode.stop
    return trace


def _each_call_answered(reply: dict[str, Any], turn: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """verifiers keeps a reply as it was sampled, so even a call that was not run needs a result, under its own id."""
    calls, (kept, *answers) = reply.get("tool_calls", ()), turn
    if not calls:
        return answers
    texts = [answer["content"] for answer in answers] * (1 if "tool_calls" in kept else len(calls))
    return [
        {"role": "tool", "tool_call_id": call["id"], "content": text} for call, text in zip(calls, texts, strict=True)
    ]
