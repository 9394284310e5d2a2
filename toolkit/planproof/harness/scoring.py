"""What a benchmark says about its score: what it means, what to measure it against, and where points are lost."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from planproof.harness.records import GradedTrial

ByTask = dict[str, float]  # a score from 0 to 1 for each task's digest


@dataclass(frozen=True)
class ReferenceOptions:
    """Asks for missing reference scores to be computed, with `jobs` processes."""

    jobs: int = 1
    progress: Callable[[int, int], None] = lambda done, total: None


@dataclass(frozen=True)
class Scoring:
    """Describes a benchmark's score. A subclass adds reference players and a breakdown of losses."""

    meaning: str  # completes "The score is ..."
    about: str = ""  # what the benchmark tests, for a reader who has never heard of it
    reference_terms: Mapping[str, str] = field(default_factory=dict)  # each reference player, and what it is
    loss_terms: Mapping[str, str] = field(default_factory=dict)  # each way to fall short, and what it covers
    column_terms: Mapping[str, str] = field(default_factory=dict)  # the headings of a trial's cells that need a word

    def references(
        self, trials: Sequence[GradedTrial], reference_options: ReferenceOptions | None = None
    ) -> dict[str, ByTask]:
        """Each reference player's scores on these trials' tasks. With no options, only those already known."""
        return {}

    def losses(self, trial: GradedTrial) -> dict[str, int]:
        """The parts of `loss_terms`, which add up to all that the trial lost. None is negative."""
        return {}

    def failure_words(self, rule: str) -> str:
        """One of a trial's `failed_rules`, for a reader."""
        return rule


def share_of(trial: GradedTrial) -> float:
    """The trial's score from 0 to 1. A benchmark that gives none is scored by its passes."""
    return float(trial.passed) if trial.measures.score is None else trial.measures.score
