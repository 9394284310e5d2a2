"""A whole report's content."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.folder_names import number_in
from planproof.harness.records import Cell, DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.usage import Usage
from planproof.report.entries import AgentKey
from planproof.report.leaderboard import Leaderboard
from planproof.report.learning_curves import LearningCurves, curves_by


@dataclass(frozen=True)
class ListedTrial:
    """A graded trial, with what drawing its page added."""

    trial: GradedTrial
    page: str  # relative to the report
    cells: Mapping[str, Cell]
    details: Mapping[str, Any]
    columns: Mapping[str, Any]
    flaws: Sequence[str]
    losses: Mapping[str, int]
    cost: Usage  # of every attempt


@dataclass(frozen=True)
class Section:
    """One benchmark's list of trials."""

    benchmark: AnyBenchmark
    trials: list[ListedTrial]
    warnings: list[str]

    def headings(self, numeric: bool) -> list[str]:
        """The headings of the table's numeric columns, or of its others. All of a benchmark's trials have the same."""
        return [
            heading
            for heading in self.trials[0].cells
            if any(listed.cells[heading].number is not None for listed in self.trials) == numeric
        ]

    def numbered(self) -> list[tuple[int, ListedTrial]]:
        """Each trial after its number, in the order that a reader expects, with trial 2 before trial 10.

        A trial's number is the one in its folder's name, or else its place among its agent's trials of that task.
        """
        seen: Counter[object] = Counter()
        numbered = []
        for listed in sorted(self.trials, key=lambda listed: _natural(str(listed.trial.folder))):
            trial = listed.trial
            seen[key := (AgentKey.of(trial), trial.digest)] += 1
            numbered.append((number_in(trial.folder) or seen[key], listed))
        return numbered


@dataclass(frozen=True)
class Summary:
    """All that a report says. A shareable one has its leaderboards and counts, and no trial."""

    leaderboards: list[Leaderboard]
    counts: dict[str, int]  # of the trials that are graded, errors and damaged
    shareable: bool = False
    sections: dict[str, Section] = field(default_factory=dict)  # by benchmark
    errors: list[ErroredTrial] = field(default_factory=list)
    damaged: list[DamagedTrial] = field(default_factory=list)
    harbor_retries: dict[str, int] = field(default_factory=dict)  # by job
    error_pages: dict[Path, str] = field(default_factory=dict)  # by the trial's folder
    by: str = ""  # the tag that scores are drawn against
    notes: list[str] = field(default_factory=list)  # for whoever made the report, and in none of its files

    def curves(self, board: Leaderboard) -> LearningCurves | None:
        return curves_by(self.by, board) if self.by and board.scored else None

    @property
    def graded(self) -> list[ListedTrial]:
        return [listed for section in self.sections.values() for listed in section.trials]

    @property
    def flawed(self) -> list[ListedTrial]:
        return [listed for listed in self.graded if listed.flaws]

    @property
    def replayed(self) -> list[ListedTrial]:
        return [listed for listed in self.graded if listed.trial.earlier_errors]

    @property
    def secret_tasks(self) -> int:
        """How many secret tasks the report reveals."""
        trials: list[EndedTrial] = [*(each.trial for each in self.graded), *self.errors]
        return len({trial.digest for trial in trials if is_secret(trial)})


def is_secret(trial: EndedTrial) -> bool:
    return bool(trial.conditions and trial.conditions.visibility == "secret")


def _natural(text: str) -> list[Any]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", text))]
