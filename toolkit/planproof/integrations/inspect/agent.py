"""A model as the agent of `planproof run`, with our loop or with a user's coding agent, on either benchmark."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from inspect_ai.model import GenerateConfig

from planproof.benchmarks.allocbench import model_turns, workspace
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.harness.benchmark import Task
from planproof.harness.identity import digest_of
from planproof.harness.records import AgentRecord, GradedTrial
from planproof.harness.trial_loop import Attempt
from planproof.harness.usage import Usage
from planproof.integrations.inspect.allocbench import AllocationTrial
from planproof.integrations.inspect.gauntlet import GameTrial
from planproof.integrations.inspect.provider import check_provider, endpoint_of, open_model
from planproof.integrations.inspect.run_eval import RunAttempts, RunEval, submit
from planproof.integrations.inspect.sample_trial import Scaffold, build_task
from planproof.integrations.inspect.sandbox import bash
from planproof.integrations.inspect.settings import recorded
from planproof.integrations.inspect.usage_meter import Meter


class ModelConfig:
    """A model with its settings and its eval, which both benchmarks' agents share. `token_limit` is for one trial."""

    def __init__(
        self, name: str, config: GenerateConfig, out: Path, *, token_limit: int | None = None, private: bool = False
    ) -> None:
        self.name, self.settings = name, recorded(config, token_limit)
        self.connect = cache(partial(open_model, name, config))  # raises if its name, key or package is missing
        self.eval = RunEval(self.connect, token_limit, out, private=private)
        self.first_calls: dict[bool, Meter] = {}  # by whether the model was asked to call a tool


class ModelAgent:
    """The model on one benchmark. Its trials are samples of an Inspect task, for as long as it is entered."""

    def __init__(
        self, model: ModelConfig, benchmark: str, clock: int, scaffold: Scaffold, settings: Mapping[str, Any]
    ) -> None:
        self._model, self._scaffold, self._clock = model, scaffold, clock
        self._is_game = benchmark == "gauntlet"
        if command := scaffold.command:
            record = replace(command.record, name=f"{model.name} in {command.record.name}")
        else:
            code = scaffold.sandbox is not None
            told = digest_of(opening(clock, code=code) if self._is_game else model_turns.SURROUNDINGS)
            record = AgentRecord(model.name, "model", isolated=True, can_run_code=code, instruction=told)
        self.record = replace(record, settings={**model.settings, **settings})

    def check(self, task: Task[Any]) -> Usage | None:
        """Raises unless the provider answers, and where our own loop has a tool, unless the model can call it."""
        if not self._is_game:
            workspace.handover(task.content, self._clock)
        if command := self._scaffold.command:
            command.check(task)
        model, calls = self._model.connect(), self._model.first_calls
        self.record = replace(self.record, endpoint=endpoint_of(model))  # known even if the provider is gone
        needs_tools = self.record.can_run_code and not command
        if is_first := not (needs_tools in calls or True in calls):
            meter = Meter(self._scaffold.spending)
            submit(check_provider(model, [bash()] if needs_tools else [], meter)).result()
            calls[needs_tools] = meter
        first = calls[max(calls)]
        self.record = replace(self.record, served_model=first.served_model)
        return first.usage if is_first else None

    def lead(self, attempt: Attempt[Any, Any]) -> GradedTrial:
        return self._model.eval.play(self._attempts, attempt)

    def __enter__(self) -> Self:
        kind = GameTrial if self._is_game else AllocationTrial
        self._attempts = RunAttempts()
        self._model.eval.tasks[self._attempts] = build_task(kind, self._attempts, self._scaffold)
        return self

    def __exit__(self, *_: object) -> None:
        self._model.eval.close()
