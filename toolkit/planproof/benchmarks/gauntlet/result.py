"""The fields of result.json, which holds a graded game."""

from dataclasses import asdict, dataclass, fields

from planproof.harness.endings import Evidence, decide
from planproof.harness.records import AgentRecord, visibility_of
from planproof.version import __version__
from planproof_core.errors import Fault
from planproof_core.gauntlet.log import Grade, Settings

RESULT_FORMAT = "planproof.result/1"


@dataclass(frozen=True)
class Provenance:
    """What `run` knows of a trial besides its game and its agent."""

    suite: str = ""
    earlier_errors: tuple[str, ...] = ()


NO_PROVENANCE = Provenance()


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
    plans_unanswered: int  # because the planner was down. Only release 1.0 scored a game that had any
    suite: str = ""  # the digest of the suite that it was played in
    earlier_errors: tuple[str, ...] = ()  # of the attempts before this one

    @staticmethod
    def of(grade: Grade, agent: AgentRecord, provenance: Provenance = NO_PROVENANCE) -> "Result":
        """Raises Fault for a game that has no score."""
        if error := error_in(grade):
            raise Fault(f"{error} The game has no score.")
        graded = {field.name: getattr(grade, field.name) for field in fields(grade)}
        graded |= {"ended_by": grade.ended_by.value, "visibility": visibility_of(graded.pop("secret"))}
        return Result(format=RESULT_FORMAT, planproof_version=__version__, agent=agent, **graded, **asdict(provenance))


def error_in(grade: Grade) -> str:
    """Why a game has no score, as far as its log shows, or nothing."""
    return decide(Evidence(plans_unanswered=grade.plans_unanswered)).error
