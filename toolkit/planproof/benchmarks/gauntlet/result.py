"""The content of result.json."""

from dataclasses import dataclass, fields

from planproof.harness.records import AgentRecord, visibility_of
from planproof.version import __version__
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Settings

RESULT_FORMAT = "planproof.result/1"


@dataclass(frozen=True)
class Result:
    """A graded game. Money is in whole dollars."""

    format: str
    task: str
    npv: int
    best_fixed: int
    optimum: int
    bar: int
    passed: bool
    score_vs_naive: float
    ended_by: str  # agent, clock or operator
    digest: str  # of the instance
    rules_version: int
    planproof_version: str
    visibility: str  # public or secret
    settings: Settings
    agent: AgentRecord
    messages: int
    refused: int
    questions: int
    weeks: int
    plans_unanswered: int  # because the planner was down

    @staticmethod
    def of(grade: Grade, agent: AgentRecord) -> "Result":
        graded = {field.name: getattr(grade, field.name) for field in fields(grade)}
        graded |= {"ended_by": grade.ended_by.value, "visibility": visibility_of(graded.pop("secret"))}
        return Result(format=RESULT_FORMAT, planproof_version=__version__, agent=agent, **graded)
