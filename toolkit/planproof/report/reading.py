"""Reading one trial. No saved grade is believed: a game is graded again from its log."""

import os
from dataclasses import dataclass, fields, replace
from pathlib import Path

from planproof.alloc.verdictfile import FILE_NAME as VERDICT
from planproof.alloc.verdictfile import parse_verdict
from planproof.files import read_bytes, read_json
from planproof.report.entries import Conditions, Errored
from planproof.report.finding import Found, Kind
from planproof.report.harbor import read_harbor_trial
from planproof.trials import folder as saved
from planproof.trials.result import AgentRecord, Result
from planproof_allocator_verifier.verdict import Verdict
from planproof_core.errors import BadInput
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.log import Log
from planproof_grader.grading import grade

_REGRADE = "`planproof grade` writes it again from the log."


@dataclass(frozen=True)
class GradedGame:
    log: Log
    result: Result


@dataclass(frozen=True)
class Submission:
    verdict: Verdict
    agent: AgentRecord


def read_trial(found: Found) -> GradedGame | Submission | Errored:
    """Raises PlanproofError or OSError, with the cause, if the trial is damaged."""
    match found.kind:
        case Kind.GAME:
            return _game_or_error(found.folder)
        case Kind.VERDICT:
            return _submission(found.folder)
        case Kind.HARBOR:
            return _harbor(found.folder)
        case Kind.UNREADABLE:
            os.listdir(found.folder)
            raise BadInput("What the folder holds cannot be read.")


def _game_or_error(folder: Path) -> GradedGame | Errored:
    if (folder / saved.ERROR).exists() and not (folder / saved.RESULT).exists():
        failure = saved.read_error(folder)
        conditions = Conditions.of_game(failure.visibility, failure.agent, failure.settings, RULES_VERSION)
        return Errored(str(folder), failure.task, failure.agent, conditions, failure.error, failure.attempts)
    return _game(folder)


def _game(folder: Path) -> GradedGame:
    if not (folder / saved.LOG).exists():
        raise BadInput(f"There is no {saved.LOG}: the trial is still running, was stopped, or has lost the file.")
    log, agent = saved.read_log(folder)
    result = Result.of(grade(log), agent)
    if not (folder / saved.RESULT).exists():
        raise BadInput(f"There is no {saved.RESULT}. {_REGRADE}")
    stored = saved.read_result(folder)
    result = replace(result, planproof_version=stored.planproof_version)
    for field in fields(result):
        if (said := getattr(stored, field.name)) != (replayed := getattr(result, field.name)):
            raise BadInput(f"{saved.RESULT} has {field.name} {said}, but the log gives {replayed}. {_REGRADE}")
    if (folder / saved.REWARD).exists():
        reward = read_json(folder / saved.REWARD)
        if not isinstance(reward, dict) or reward.get("reward") != result.passed:
            raise BadInput(f"{saved.REWARD} does not have the reward {result.passed:d} that the log gives. {_REGRADE}")
    return GradedGame(log, result)


def _submission(folder: Path) -> Submission:
    verdict, label = parse_verdict(read_bytes(folder / VERDICT), str(folder / VERDICT))
    # A verdict cannot tell what its author could reach, so it assumes the less trustworthy case.
    return Submission(verdict, AgentRecord(label, "submission", isolated=False, can_run_code=True))


def _harbor(folder: Path) -> GradedGame | Submission | Errored:
    trial = read_harbor_trial(folder)
    if trial.error:
        return Errored(str(folder), trial.task, trial.agent, None, trial.error)
    if inner := trial.left_by_verifier(saved.LOG):
        game = _game(inner)
        trial.check_reward(game.result.passed)
        return replace(game, result=replace(game.result, agent=trial.seated(game.result.agent)))
    if inner := trial.left_by_verifier(VERDICT):
        verdict = _submission(inner).verdict
        trial.check_reward(verdict.passed)
        return Submission(verdict, trial.agent)
    raise BadInput(f"verifier/ holds no {saved.LOG} or {VERDICT}: the task is not planproof's, or the files are lost.")
