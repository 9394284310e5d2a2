"""Compares two folders of trials, a baseline and a candidate, on each benchmark that both played."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.folders import find_trials
from planproof.harness.judgement import Judgement, judge, more_tasks
from planproof.harness.reader import read_trials
from planproof.harness.records import DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.report.entries import Entry, attempted_by_both, by_task, entries_of, labels_of, unlike
from planproof.report.leaderboard import LeaderboardRow, in_points, row_of, task_score
from planproof.report.sentences import listed
from planproof_core.errors import BadInput

FORMAT = "planproof.comparison/1"
_MOST_MOVES = 5
_RECORDED: dict[str, Callable[[GradedTrial], str]] = {  # facts that split no row, and are worth a word if they differ
    "served as": lambda trial: trial.agent.served_model,
    "instruction": lambda trial: trial.agent.instruction[:12],
    "suite": lambda trial: trial.suite[:12],
}


@dataclass(frozen=True)
class Source:
    """Where one side's trials are, as the user named them."""

    role: str  # baseline or candidate
    folder: Path
    agent: str = ""  # a name or a label, where the folder holds several agents


@dataclass(frozen=True)
class Side:
    row: LeaderboardRow
    unlike: list[str]  # its conditions and settings that the other side does not share
    own_tasks: list[str]  # that the other side did not play
    unscored: int  # errors, and damaged trials that may be its


@dataclass(frozen=True, slots=True)
class Moved:
    """A task's score on each side, in points."""

    task: str
    baseline: float
    candidate: float


@dataclass(frozen=True)
class Matchup:
    """The two sides on one benchmark."""

    benchmark: AnyBenchmark
    judged: Judgement
    baseline: Side
    candidate: Side
    references: dict[str, float]  # on the tasks that both have a score on
    moved_most: list[Moved]
    within_margin: bool | None  # None with no margin
    more_tasks_for_margin: int | None  # that would show it, if the difference is real


@dataclass(frozen=True)
class Comparison:
    margin: float | None
    matchups: list[Matchup]
    uncompared: list[str]  # the benchmarks on which the two sides share no task
    skipped: list[str]  # those of them that the baseline played, on which nothing is shown of the candidate
    unscored: dict[str, list[ErroredTrial | DamagedTrial]]  # by role

    @property
    def passed(self) -> bool | None:
        if self.margin is None:
            return None
        return not self.skipped and all(matchup.within_margin for matchup in self.matchups)

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "margin": self.margin,
            "passed": self.passed,
            "benchmarks": [_matchup_json(matchup) for matchup in self.matchups],
            "uncompared": self.uncompared,
            "errors": [
                {"side": role, "folder": str(trial.folder), "cause": cause_of(trial)}
                for role, trials in self.unscored.items()
                for trial in trials
            ],
        }


def compare(
    baseline: Source, candidate: Source, benchmarks: Sequence[AnyBenchmark], margin: float | None = None
) -> Comparison:
    """Raises BadInput if the folders share no task, or if it is not clear which agent in one is meant."""
    olds, news = (read_trials(find_trials([side.folder], benchmarks), benchmarks) for side in (baseline, candidate))
    old_entries, new_entries = _named(baseline, olds, news), _named(candidate, news, olds)
    matchups, uncompared = [], []
    for benchmark in benchmarks:
        old, new = (
            [e for e in side if e.entrant.conditions.benchmark == benchmark.name] for side in (old_entries, new_entries)
        )
        if meeting := [(one, other) for one in old for other in new if attempted_by_both(one, other)]:
            ones, others = zip(*meeting, strict=True)
            matchups.append(_matchup(benchmark, _only(baseline, ones), _only(candidate, others), margin))
        elif old or new:
            uncompared.append(benchmark.name)
    if not matchups:
        raise BadInput(
            f"{baseline.folder} and {candidate.folder} have no task in common, and only scores on the same tasks "
            "can be compared. Give both runs the same suite or games, as in `planproof run SUITE --out DIR`."
        )
    unscored = {baseline.role: _unscored(olds, old_entries), candidate.role: _unscored(news, new_entries)}
    skipped = sorted({entry.entrant.conditions.benchmark for entry in old_entries}.intersection(uncompared))
    return Comparison(margin, matchups, uncompared, skipped, unscored)


def cause_of(trial: ErroredTrial | DamagedTrial) -> str:
    return trial.error if isinstance(trial, ErroredTrial) else trial.cause


def _named(
    source: Source, trials: Sequence[EndedTrial | DamagedTrial], others: Sequence[EndedTrial | DamagedTrial]
) -> list[Entry]:
    """The folder's entries, or those that the user named: by a label, or else by the agent's name."""
    if not (entries := entries_of(trials, others)):
        unscored = next(trial for trial in trials if not isinstance(trial, GradedTrial))
        raise BadInput(f"No trial in {source.folder} has a score. {unscored.folder}: {cause_of(unscored)}")
    if not source.agent:
        return entries
    name, _, traits = source.agent.rpartition(" (")
    named = [entry for entry in entries if entry.entrant.agent == source.agent] or [
        entry
        for entry in entries
        if entry.entrant.agent == name and _spelt_by(traits.removesuffix(")"), entry, entries)
    ]
    if not named:
        agents = sorted({entry.entrant.agent for entry in entries})
        raise BadInput(f"--{source.role}-agent is {source.agent!r}, but {source.folder} holds only {listed(agents)}.")
    return named


def _spelt_by(traits: str, entry: Entry, entries: Sequence[Entry]) -> bool:
    """Whether the text is a list of the entry's traits, as a label gives them in brackets."""
    unset = {f"{key} unset" for other in entries for key in other.entrant.settings if key not in entry.entrant.settings}
    left = f", {traits}, "
    for trait in sorted({*entry.entrant.traits, *unset}, key=len, reverse=True):
        left = left.replace(f", {trait}, ", ", ")
    return left == ", "


def _only(source: Source, meeting: Sequence[Entry]) -> Entry:
    entrants = list(dict.fromkeys(entry.entrant for entry in meeting))
    if len(entrants) > 1:
        choices = listed([shlex.quote(label) for label in labels_of(entrants)])
        raise BadInput(f"{source.folder} holds several agents: {choices}. Name one with --{source.role}-agent.")
    return meeting[0]


def _unscored(
    trials: Sequence[EndedTrial | DamagedTrial], entries: Sequence[Entry]
) -> list[ErroredTrial | DamagedTrial]:
    agents = {entry.entrant.agent for entry in entries}
    return [
        trial
        for trial in trials
        if isinstance(trial, DamagedTrial) or (isinstance(trial, ErroredTrial) and trial.agent.name in agents)
    ]


def _matchup(benchmark: AnyBenchmark, baseline: Entry, candidate: Entry, margin: float | None) -> Matchup:
    tasks = attempted_by_both(baseline, candidate)
    judged, old, new = judge(tasks), by_task(baseline.graded), by_task(candidate.graded)
    shared = [digest for digest in old if digest in new]
    moves = [Moved(old[digest][0].task, task_score(old[digest]), task_score(new[digest])) for digest in shared]
    moves = sorted((m for m in moves if m.candidate != m.baseline), key=lambda m: -abs(m.candidate - m.baseline))
    within, more = None if margin is None else judged.within(margin), None
    if margin is not None and not within and judged.difference and judged.difference.value > -margin:
        more = more_tasks(tasks, judged.difference.value + margin)
    return Matchup(
        benchmark=benchmark,
        judged=judged,
        baseline=_side(baseline, candidate),
        candidate=_side(candidate, baseline),
        references=in_points(benchmark.scoring.references(baseline.graded), shared),
        moved_most=moves[:_MOST_MOVES],
        within_margin=within,
        more_tasks_for_margin=more,
    )


def _side(entry: Entry, other: Entry) -> Side:
    theirs = other.tallies
    own = {trial.digest: trial.task for trial in entry.trials if trial.digest}
    return Side(
        row=row_of(entry),
        unlike=[*unlike(entry.entrant, [other.entrant]), *_recorded_apart(entry, other)],
        own_tasks=sorted(task for digest, task in own.items() if digest not in theirs),
        unscored=entry.unscored.total(),
    )


def _recorded_apart(entry: Entry, other: Entry) -> Iterator[str]:
    for name, fact in _RECORDED.items():
        own, theirs = ({*map(fact, side.graded)} - {""} for side in (entry, other))
        if own and own != theirs:
            yield f"{name} {listed(sorted(own))}"


def _matchup_json(matchup: Matchup) -> dict[str, Any]:
    judged = matchup.judged
    return {
        "benchmark": matchup.benchmark.name,
        "tasks": judged.tasks,
        "baseline": judged.baseline,
        "candidate": judged.candidate,
        "difference": asdict(judged.difference) if judged.difference else dict.fromkeys(("value", "low", "high")),
        "verdict": judged.verdict,
        "withheld": judged.withheld,
        "more_tasks": judged.more_tasks,
        "within_margin": matchup.within_margin,
        "references": matchup.references,
        "moved_most": [asdict(move) for move in matchup.moved_most],
        "sides": {"baseline": _side_json(matchup.baseline), "candidate": _side_json(matchup.candidate)},
    }


def _side_json(side: Side) -> dict[str, Any]:
    row = side.row
    return {
        "agent": row.entrant.agent,
        "differs_in": side.unlike,
        "own_tasks": side.own_tasks,
        "unscored": side.unscored,
        "replayed": row.replayed,
        "retries": row.retries,
        "dollars_each": row.cost.dollars_each,
    }
