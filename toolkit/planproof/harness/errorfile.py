"""error.json, which a trial's folder holds in place of a grade after a fault that was not the agent's."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import AnyBenchmark, Task
from planproof.harness.records import AgentRecord, ErroredTrial, visibility_of
from planproof_core.files import read_record, write_json

ERROR, ERROR_FORMAT = "error.json", "planproof.error/1"
REWARD = "reward.json"


@dataclass(frozen=True)
class ErrorFile:
    format: str
    task: str
    digest: str
    visibility: str
    settings: dict[str, Any]
    agent: AgentRecord
    error: str
    attempts: int  # runs that have ended in an error, this one included
    disproved: bool = False  # the task's optimum was proved again and found wrong, so the trial earns no grade
    benchmark: str = "gauntlet"  # release 1.0 left it out, and wrote errors for no other

    def trial(self, folder: Path, benchmark: AnyBenchmark) -> ErroredTrial:
        conditions = benchmark.conditions(self.visibility, self.agent, self.settings)
        return ErroredTrial(folder, self.task, self.digest, self.agent, conditions, self.error, self.attempts)


def read_error(folder: Path) -> ErrorFile:
    return read_record(folder / ERROR, ErrorFile, ERROR_FORMAT)


def save_error(
    folder: Path, benchmark: AnyBenchmark, task: Task[Any], agent: AgentRecord, cause: str, *, disproved: bool = False
) -> ErroredTrial:
    """Records the fault, and takes away any grade."""
    attempts = 1 + (read_error(folder).attempts if (folder / ERROR).exists() else 0)
    visibility, settings = visibility_of(task.secret), dict(benchmark.settings)
    error = ErrorFile(
        ERROR_FORMAT, task.name, task.digest, visibility, settings, agent, cause, attempts, disproved, benchmark.name
    )
    write_json(folder / ERROR, asdict(error))
    for grade_file in (benchmark.graded_file, REWARD):
        (folder / grade_file).unlink(missing_ok=True)
    return error.trial(folder, benchmark)
