"""A trial in a Harbor job. Harbor's result.json says who played; the grade is in what our verifier left."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from planproof.harness.credentials import without_credentials
from planproof.harness.endings import Evidence, decide
from planproof.harness.records import AgentRecord, EndedTrial, ErroredTrial
from planproof_core.errors import BadInput, NotReady
from planproof_core.files import read_json, read_record

KIND = "harbor"
_RESULT, _TRIAL_LOG, _VERIFIER = "result.json", "trial.log", "verifier"
_SCHEMA_VERSION = 1
_CRASH = "NonZeroAgentExitCodeError"
# An agent that crashes, hangs, refuses or runs out of tokens is scored. Any other exception is not the agent's.
_AGENTS_FAULTS = frozenset(
    {
        "AgentTimeoutError",
        _CRASH,
        "AgentSafetyRefusalError",
        "ContentPolicyViolationError",
        "ContextWindowExceededError",
        "ContextLengthExceededError",
        "OutputTokenExceededError",
        "OutputLengthExceededError",
    }
)


class _Model(BaseModel):
    name: str
    provider: str | None = None


class _Agent(BaseModel):
    name: str
    version: str | None = None
    model_info: _Model | None = None


class _Usage(BaseModel):
    n_input_tokens: int | None = None
    n_cache_tokens: int | None = None
    n_output_tokens: int | None = None
    cost_usd: float | None = None


class _AgentConfig(BaseModel):
    kwargs: dict[str, Any] = {}
    override_timeout_sec: float | None = None


class _Config(BaseModel):
    agent: _AgentConfig = _AgentConfig()


class _Rewards(BaseModel):
    rewards: dict[str, float] | None = None


class _Exception(BaseModel):
    exception_type: str
    exception_message: str = ""


class _Timing(BaseModel):
    started_at: datetime | None = None
    finished_at: datetime | None = None


class _Result(BaseModel):
    schema_version: int = _SCHEMA_VERSION
    task_name: str
    agent_info: _Agent
    config: _Config = _Config()
    agent_result: _Usage | None = None
    verifier_result: _Rewards | None = None
    exception_info: _Exception | None = None
    agent_execution: _Timing | None = None


class _Stats(BaseModel):
    n_retries: int = 0


class _Job(BaseModel):
    stats: _Stats


@dataclass(frozen=True)
class HarborTrial:
    folder: Path
    task: str
    agent: AgentRecord
    reward: float | None
    error: str  # why it has no score

    def left_by_verifier(self, name: str) -> Path | None:
        """The folder that holds the file. `agent/` and `artifacts/` are the agent's to write, and are never read."""
        found = sorted((self.folder / _VERIFIER).rglob(name), key=lambda path: (len(path.parts), path))
        return found[0].parent if found else None

    def ended(self, verified: EndedTrial) -> EndedTrial:
        """How the trial ended, from what its verifier left and what Harbor saw of its agent."""
        conditions = verified.conditions and replace(verified.conditions, isolated=self.agent.isolated)
        if isinstance(verified, ErroredTrial):
            return replace(verified, folder=self.folder, agent=self.agent, conditions=conditions)
        stop = self.agent.stop
        evidence = Evidence(stop=stop, crashed=stop == _CRASH, started=verified.measures.started)
        if error := decide(evidence).error:
            return ErroredTrial(
                self.folder, verified.task, verified.digest, self.agent, conditions, error, suite=verified.suite
            )
        return replace(verified, folder=self.folder, agent=self.agent, conditions=conditions or verified.conditions)

    def check_reward(self, passed: bool) -> None:
        if self.reward != passed:
            raise BadInput(f"Harbor's reward is {self.reward:g}, but the verifier's files give {passed:d}.")


def is_harbor_trial(folder: Path, names: set[str]) -> bool:
    if _TRIAL_LOG in names and names & {"config.json", _VERIFIER}:
        return True
    if _RESULT in names and "reward.json" not in names:
        with suppress(BadInput):
            record = read_json(folder / _RESULT)
            return isinstance(record, dict) and {"trial_name", "agent_info"} <= record.keys()
    return False


def read_harbor_trial(folder: Path) -> HarborTrial:
    path = folder / _RESULT
    if not path.exists():
        raise BadInput(f"Harbor has written no {_RESULT}: the trial is still running, or its job was stopped.")
    result = read_record(path, _Result)
    if result.schema_version > _SCHEMA_VERSION:
        raise NotReady(f"{path} has Harbor's schema version {result.schema_version}, which needs a newer planproof.")
    rewards = (result.verifier_result or _Rewards()).rewards or {}
    reward, failure = rewards.get("reward"), result.exception_info
    fault = ""
    if failure and (reward is None or failure.exception_type not in _AGENTS_FAULTS):
        fault = f"{failure.exception_type}: {failure.exception_message}"
    elif reward is None:
        fault = "Harbor recorded no reward."
    return HarborTrial(folder, result.task_name, _agent(result), reward, decide(Evidence(fault=fault)).error)


def retries_in(job: Path) -> int:
    """Harbor keeps only a trial's last attempt, and counts the others for the whole job."""
    try:
        return read_record(job / _RESULT, _Job).stats.n_retries
    except BadInput:
        return 0


def _agent(result: _Result) -> AgentRecord:
    model, usage, timing = result.agent_info.model_info, result.agent_result or _Usage(), result.agent_execution
    seconds = None
    if timing and timing.started_at and timing.finished_at:
        seconds = round(timing.finished_at.timestamp() - timing.started_at.timestamp(), 2)
    suffix = f" ({'/'.join(filter(None, (model.provider, model.name)))})" if model else ""
    return AgentRecord(
        name=result.agent_info.name + suffix,
        kind=KIND,
        isolated=True,
        can_run_code=True,
        stop=result.exception_info.exception_type if result.exception_info else "",
        seconds=seconds,
        input_tokens=usage.n_input_tokens,
        output_tokens=usage.n_output_tokens,
        cached_tokens=usage.n_cache_tokens,
        dollars=usage.cost_usd,
        settings=_settings(result),
    )


def _settings(result: _Result) -> dict[str, Any]:
    agent = result.config.agent
    given = {"version": result.agent_info.version, "timeout_seconds": agent.override_timeout_sec}
    return without_credentials(agent.kwargs) | {name: value for name, value in given.items() if value is not None}
