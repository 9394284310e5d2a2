"""The content of result.json and error.json."""

from dataclasses import dataclass, fields

from planproof import __version__
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Settings

RESULT_FORMAT = "planproof.result/1"
ERROR_FORMAT = "planproof.error/1"


@dataclass(frozen=True)
class AgentRecord:
    """Who played, under what conditions, and how they stopped. Summaries never pool differing conditions."""

    name: str
    kind: str  # player, command, model, person, python, remote or harbor
    isolated: bool  # from the game's files
    can_run_code: bool
    stop: str = ""  # why the agent stopped before the game's end, if it did
    seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    retries: int = 0  # of calls to a model's provider
    fingerprint: str = ""  # of the flags that chose the agent; a hash, since a command may hold a key


# A server cannot tell who played or what they could reach, so it assumes the less trustworthy case.
REMOTE_AGENT = AgentRecord(name="remote", kind="remote", isolated=False, can_run_code=True)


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
        graded |= {"ended_by": grade.ended_by.value, "visibility": "secret" if graded.pop("secret") else "public"}
        return Result(format=RESULT_FORMAT, planproof_version=__version__, agent=agent, **graded)


@dataclass(frozen=True)
class TrialError:
    """A trial that a fault of ours or of a model's provider kept from being graded. It has no score."""

    format: str
    task: str
    digest: str
    visibility: str
    settings: Settings
    agent: AgentRecord
    error: str
    attempts: int  # runs that have ended in an error, this one included
    disproved: bool = False  # the game's optimum was proved again and found wrong, so its log earns no grade
