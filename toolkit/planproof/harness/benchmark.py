"""What a benchmark tells the harness: how to seat an agent, grade a trial and draw its page."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from planproof.harness.records import AgentRecord, Cell, Conditions, EndedTrial, GradedTrial

ByTask = dict[str, float]  # a score from 0 to 1 for each task's digest
ContentT = TypeVar("ContentT")
SeatT = TypeVar("SeatT")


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


@dataclass(frozen=True)
class SuitePlace:
    """Where a task's suite is, and how many tasks of the same benchmark it has."""

    folder: Path
    size: int
    benchmarks: tuple[str, ...] = ()  # all that the suite has tasks of
    named_alone: bool = False  # the user named the task or its folder, and not the suite


@dataclass(frozen=True)
class Task(Generic[ContentT]):
    """One problem of a benchmark. The harness never looks at its content, which holds what is hidden."""

    name: str
    digest: str
    secret: bool
    content: ContentT
    suite: str = ""  # the digest of the suite in which it was found
    place: SuitePlace | None = None


@dataclass(frozen=True)
class Trial(Generic[ContentT]):
    """One play of one task, and the folder in which it is kept."""

    task: Task[ContentT]
    number: int  # from 1
    folder: Path
    seed: int = 0  # for an agent's own random choices
    earlier_errors: tuple[str, ...] = ()  # of the attempts before this one, oldest first


@dataclass(frozen=True)
class TrialPage:
    """A graded trial as a report shows it."""

    template: Path  # for Jinja; it extends the report's page.html, and is given `trial` besides `context`
    context: Mapping[str, Any] = field(default_factory=dict)
    cells: Mapping[str, Cell] = field(default_factory=dict)  # more columns for the index, by heading
    details: Mapping[str, Any] = field(default_factory=dict)  # more keys for report.json and trials.csv
    columns: Mapping[str, Any] = field(default_factory=dict)  # for trials.csv alone
    flaws: Sequence[str] = ()  # in the trial's files, which leave its grade standing
    losses: Mapping[str, int] = field(default_factory=dict)  # as Scoring.losses, to spare it reading the trial again


@dataclass(frozen=True)
class PageOptions:
    """What drawing a page may spend, where it needs a solver."""

    folder: Path  # the report's
    seconds: float  # the limit on one search; 0 for no search
    server: str = ""  # a control address; by default, solvers run in this process
    cache: Path | None = None  # keeps searches between reports; by default it is in `folder`


@runtime_checkable
class RestorableSeat(Protocol):
    """A seat whose work is kept before it is graded, so that a fault in grading does not have it played again."""

    def restore(self) -> AgentRecord | None:
        """Takes up the work that an earlier attempt finished and left ungraded, if any, and returns who did it."""


class PageDrawer(Protocol):
    """Draws the pages of one report."""

    def draw(self, trial: GradedTrial) -> TrialPage:
        """Called from several threads. Raises BadInput if the trial turns out to be damaged."""

    def finish(self) -> list[str]:
        """Called once every page is drawn. Returns any warnings for the reader."""


class Benchmark(Protocol[ContentT, SeatT]):
    """A benchmark, with the settings under which it is played. Reading its trials needs no particular settings."""

    name: str  # as files and flags spell it
    title: str  # as people do
    noun: str  # for one of its trials, such as "game"
    listed_as: str  # the key of its trials in report.json
    played_file: str  # in a trial's folder, shows that it was played, and must not be played again
    graded_file: str  # written last, shows that it was graded
    scoring: Scoring

    @property
    def settings(self) -> Mapping[str, Any]:
        """As error.json records them. One that is True is also named in a trial's folder, as in `+planner`."""

    def conditions(self, visibility: str, agent: AgentRecord, settings: Mapping[str, Any]) -> Conditions: ...

    def seat(self, trial: Trial[ContentT], stopping: threading.Event) -> SeatT:
        """Opens the task for one agent. `stopping` is set if the run is interrupted."""

    def grade(self, seat: SeatT, agent: AgentRecord) -> GradedTrial:
        """Grades what the agent left, and writes the trial's folder. Raises for a fault that is not the agent's."""

    def recall(self, folder: Path) -> EndedTrial:
        """How a played trial ended, for a run that resumes. It finishes the grading if that was cut short."""

    def read(self, folder: Path) -> EndedTrial:
        """A saved trial, checked as far as its files allow. Raises PlanproofError if it is damaged."""

    def pages(self, options: PageOptions, stopping: threading.Event) -> AbstractContextManager[PageDrawer]: ...


AnyBenchmark = Benchmark[Any, Any]
