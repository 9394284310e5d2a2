"""Decides how a trial ended: played out, stopped for a reason of the agent's, or an error, which has no score.

No rule looks at the grade. If one did, the errors that are played again would be the losses, and scores would rise.
"""

from dataclasses import dataclass
from enum import Enum
from math import inf

from planproof.harness.records import EndedTrial, ErroredTrial
from planproof_core.lost_time import is_too_much


class EndingKind(Enum):
    PLAYED_OUT = "played out"
    STOPPED = "stopped"
    ERROR = "error"


@dataclass(frozen=True)
class TrialEnding:
    kind: EndingKind
    reason: str = ""

    @property
    def error(self) -> str:
        """Why the trial has no score, or nothing if it has one."""
        return self.reason if self.kind is EndingKind.ERROR else ""


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What is known of how a trial went. A caller gives what it can see, and the defaults describe a clean trial."""

    plans_unanswered: int = 0

    started: bool = True  # the agent sent a message, or changed its workspace
    finished: bool = True  # the agent ended the task itself
    stop: str = ""  # why the agent stopped, if it did
    crashed: bool = False  # its command exited with a status other than 0
    error_exit: bool = False  # and the user has said that this status means a provider's fault

    out_of_time: bool = False
    lost_seconds: float = 0.0  # in which our services or the provider did not answer
    played_seconds: float = 0.0
    clock_seconds: int = 0  # 0 for no limit
    patience: float = inf  # seconds after which the agent's client drops a message; inf if we send its messages

    @property
    def never_started(self) -> bool:
        """Whether the command failed at once, with nothing else to blame. It is then likely to fail in every trial."""
        return self.crashed and not (self.started or self.error_exit or self.lost_seconds)


def decide(evidence: Evidence) -> TrialEnding:
    if error := _error_in(evidence) or _lost_time_in(evidence):
        return TrialEnding(EndingKind.ERROR, error)
    if evidence.stop or not evidence.finished:
        return TrialEnding(EndingKind.STOPPED, evidence.stop or "it did not finish")
    return TrialEnding(EndingKind.PLAYED_OUT)


def ending_of(trial: EndedTrial) -> TrialEnding:
    """How a saved trial ended."""
    if isinstance(trial, ErroredTrial):
        return TrialEnding(EndingKind.ERROR, trial.error or "No cause was recorded.")
    return decide(Evidence(stop=trial.agent.stop, finished=not trial.measures.unfinished))


def _error_in(evidence: Evidence) -> str:
    if evidence.plans_unanswered:
        return "The planner was down when the agent asked for a plan."
    if evidence.error_exit:
        return f"The agent's command ended with {evidence.stop}, which --error-exit counts as a fault."
    if evidence.never_started:
        return f"The agent's command failed before it began its task ({evidence.stop})."
    return ""


def _lost_time_in(evidence: Evidence) -> str:
    lost, played = evidence.lost_seconds, evidence.played_seconds
    if lost and evidence.patience < inf:  # a command: we cannot see what it made of the failed calls
        if evidence.stop or not evidence.finished:
            return "The server or its store was out of reach for a time, which may be why the agent stopped."
        if lost >= evidence.patience:
            return f"The server or its store was out of reach for {lost:.1f} seconds, so a message may have been lost."
    if is_too_much(lost, played, evidence.clock_seconds, out_of_time=evidence.out_of_time):
        return f"The agent lost {lost:.0f} of the game's {played:.0f} seconds in failed or waiting calls."
    return ""
