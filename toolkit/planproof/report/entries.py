"""What a report keeps of each folder that it reads."""

from dataclasses import dataclass

from planproof.report.regret import Regret
from planproof.trials.result import AgentRecord, Result
from planproof_core.gauntlet.log import Settings

GAUNTLET, ALLOCBENCH = "gauntlet", "allocbench"


@dataclass(frozen=True, slots=True)
class Conditions:
    """Trials are pooled only where all of these agree. None: it does not apply to the benchmark, or is not known."""

    benchmark: str
    visibility: str
    isolated: bool  # the agent, from the task's hidden files
    can_run_code: bool | None = None
    planner: bool | None = None
    clock_seconds: int | None = None
    rules_version: int | None = None
    sandboxed: bool | None = None  # an AllocBench submission, while it was verified

    @staticmethod
    def of_game(visibility: str, agent: AgentRecord, settings: Settings, rules_version: int) -> "Conditions":
        planner, clock = settings.planner, settings.clock_seconds
        return Conditions(GAUNTLET, visibility, agent.isolated, agent.can_run_code, planner, clock, rules_version)

    @property
    def phrases(self) -> list[str]:
        def either(fact: bool | None, yes: str, no: str) -> list[str]:
            return [] if fact is None else [yes if fact else no]

        clock = None if self.clock_seconds is None else self.clock_seconds > 0
        return [
            f"{self.visibility} tasks",
            *either(self.planner, "with the planner", "no planner"),
            *either(self.isolated, "isolated", "not isolated"),
            *either(self.can_run_code, "can run code", "cannot run code"),
            *either(clock, f"clock {self.clock_seconds} s", "no clock"),
            *either(self.sandboxed, "verified in a sandbox", "verified with no sandbox"),
            *([] if self.rules_version is None else [f"rules version {self.rules_version}"]),
        ]


@dataclass(frozen=True, slots=True)
class Trial:
    """A graded trial of either benchmark."""

    folder: str
    page: str  # relative to the report
    task: str
    digest: str
    agent: AgentRecord
    conditions: Conditions
    passed: bool


@dataclass(frozen=True, slots=True)
class Played(Trial):
    result: Result
    size: tuple[int, int]  # founders and gatekeepers
    regret: Regret

    @property
    def share_of_optimum(self) -> float | None:
        return self.result.npv / self.result.optimum if self.result.optimum else None


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    passed: bool
    stage: str | None
    rule: str | None
    explained_by: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Verified(Trial):
    cases: tuple[Case, ...]
    explained_by: tuple[str, ...]

    @property
    def cases_passed(self) -> int:
        return sum(case.passed for case in self.cases)


@dataclass(frozen=True, slots=True)
class Errored:
    """A fault of ours, of Harbor's or of a provider's left it with no score."""

    folder: str
    task: str
    agent: AgentRecord
    conditions: Conditions | None  # Harbor does not record them for a trial that never reached its verifier
    error: str
    attempts: int = 1

    @property
    def retries(self) -> int:
        return self.attempts - 1 + self.agent.retries


@dataclass(frozen=True, slots=True)
class Damaged:
    folder: str
    cause: str


Entry = Played | Verified | Errored | Damaged
