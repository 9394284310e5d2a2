"""A trial in a Harbor job. Harbor's result.json says who played; the grade is in what our verifier left."""

from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from planproof.harness.credentials import redacted, without_credentials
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


def _at(*path: str, default: Any = None) -> Any:
    return Field(default, validation_alias=AliasPath(*path))


class _Exception(BaseModel):
    exception_type: str
    exception_message: str = ""


class _Result(BaseModel):
    schema_version: int = _SCHEMA_VERSION
    task_name: str
    exception_info: _Exception | None = None
    agent: str = _at("agent_info", "name", default=...)
    version: str | None = _at("agent_info", "version")
    provider: str | None = _at("agent_info", "model_info", "provider")
    model: str | None = _at("agent_info", "model_info", "name")
    kwargs: dict[str, Any] = _at("config", "agent", "kwargs", default={})
    timeout_seconds: float | None = _at("config", "agent", "override_timeout_sec")
    env: dict[str, Any] | None = _at("config", "agent", "env")
    timeout_multiplier: float | None = _at("config", "timeout_multiplier")
    agent_timeout_multiplier: float | None = _at("config", "agent_timeout_multiplier")
    input_tokens: int | None = _at("agent_result", "n_input_tokens")
    cached_tokens: int | None = _at("agent_result", "n_cache_tokens")
    output_tokens: int | None = _at("agent_result", "n_output_tokens")
    dollars: float | None = _at("agent_result", "cost_usd")
    reward: float | None = _at("verifier_result", "rewards", "reward")
    started_at: datetime | None = _at("agent_execution", "started_at")
    finished_at: datetime | None = _at("agent_execution", "finished_at")


class _Job(BaseModel):
    retries: int = _at("stats", "n_retries", default=0)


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
    reward, failure, fault = result.reward, result.exception_info, ""
    if failure and (reward is None or failure.exception_type not in _AGENTS_FAULTS):
        fault = f"{failure.exception_type}: {failure.exception_message}"
    elif reward is None:
        fault = "Harbor recorded no reward."
    return HarborTrial(folder, result.task_name, _agent(result), reward, fault)


def retries_in(job: Path) -> int:
    """Harbor keeps only a trial's last attempt, and counts the others for the whole job."""
    try:
        return read_record(job / _RESULT, _Job).retries
    except BadInput:
        return 0


def _agent(result: _Result) -> AgentRecord:
    start, end, model = result.started_at, result.finished_at, "/".join(filter(None, (result.provider, result.model)))
    given = result.model_dump(include={"version", "timeout_seconds"}, exclude_none=True)
    if (multiplier := result.agent_timeout_multiplier or result.timeout_multiplier or 1) != 1:
        given["timeout_multiplier"] = multiplier
    if env := without_credentials(result.env or {}):
        given["env"] = " ".join(redacted(f"{name}={value}") for name, value in sorted(env.items()))
    return AgentRecord(
        name=f"{result.agent} ({model})" if model else result.agent,
        kind=KIND,
        isolated=True,
        can_run_code=True,
        stop=result.exception_info.exception_type if result.exception_info else "",
        seconds=round(end.timestamp() - start.timestamp(), 2) if start and end else None,
        settings=without_credentials(result.kwargs) | given,
        **result.model_dump(include={"input_tokens", "output_tokens", "cached_tokens", "dollars"}),
    )
