"""Reads two folders of trials, a baseline and a candidate, and compares them on each benchmark that both played."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.records import DamagedTrial, ErroredTrial, GradedTrial
from planproof.harness.significance import more_tasks
from planproof.harness.suite import suite_benchmarks
from planproof.harness.trial_reader import find_trials, read_trials
from planproof.report.comparison import Comparison
from planproof.report.entries import UNKNOWN_TASK, AnyTrial, Entry, entries_of, labels_of
from planproof.report.leaderboard_rows import FACTS, in_points, row_of, task_score
from planproof.report.sentences import counted, listed, roughly
from planproof_core.errors import BadInput

FORMAT = "planproof.comparison/1"
EVERY_BENCHMARK = ""  # the key of a margin that names none


@dataclass(frozen=True)
class Source:
    """Where one side's trials are, as the user named them."""

    role: str  # baseline or candidate
    folder: Path
    agent: str = ""  # a name or a label, where the folder holds several agents


@dataclass(frozen=True)
class BenchmarkResult:
    benchmark: AnyBenchmark
    pair: Comparison  # the candidate first
    margin: float | None

    @property
    def sides(self) -> dict[str, tuple[Entry, Entry]]:
        """By role, that side and the other."""
        return {"baseline": (self.pair.second, self.pair.first), "candidate": (self.pair.first, self.pair.second)}

    @property
    def references(self) -> dict[str, float]:
        trials = [task.second[0] for task in self.pair.tasks]
        return in_points(self.benchmark.scoring.references(trials), [trial.digest for trial in trials])

    @property
    def gate_failure(self) -> str:
        """Why the gate fails on this benchmark and what would mend that, or nothing."""
        candidate, baseline, judged, margin = self.pair.first, self.pair.second, self.pair.judged, self.margin
        if margin is None:
            return ""
        if not candidate.key.conditions.isolated:
            mend = "without --sandbox none" if candidate.key.conditions.sandboxed is False else "with --sealed"
            return f"the candidate was not isolated, so it could have read the answers. Run it {mend}."
        for role, (side, other) in self.sides.items():
            if count := max(side.unplayed, len(other.tallies.keys() - side.tallies.keys() - {UNKNOWN_TASK})):
                return f"the {role} did not play {counted(count, 'task')}. Run both on every task."
        if not (baseline.is_sized and candidate.is_sized):
            return "the suite's size is not on record, so both runs may be partial. Run one again, with a new --out."
        if judged.difference and judged.at_worst >= -margin:
            return ""
        failure = f"the candidate may be more than {margin:g} points worse."
        if judged.difference is None or (judged.difference.low or 0) >= -margin:
            return f"{failure} Trials that have no score could have changed that. Run them again."
        if judged.gap <= -margin:
            return failure
        if more := more_tasks(self.pair.tallies, judged.gap + margin):
            failure += f" If the difference holds, about {counted(roughly(more), 'more task')} would show it."
        least = f"--margin {self.benchmark.name}={math.ceil(-judged.at_worst)}"
        return f"{failure} The smallest margin that these tasks would pass is {least}."

    def as_json(self) -> dict[str, Any]:
        judged, unknown = self.pair.judged, dict.fromkeys(("value", "low", "high"))
        return {
            "benchmark": self.benchmark.name,
            **{key: value for key, value in asdict(judged).items() if key != "at_worst"},
            "difference": asdict(judged.difference) if judged.difference else unknown,
            "effort": self.pair.effort and asdict(self.pair.effort),
            "margin": self.margin,
            "within_margin": None if self.margin is None else not self.gate_failure,
            "gate_failure": self.gate_failure or None,
            "references": self.references,
            "moved_most": [
                {"task": task.name, "baseline": task_score(task.second), "candidate": task_score(task.first)}
                for task in self.pair.differ_most
            ],
            "sides": {role: _side_json(*both) for role, both in self.sides.items()},
        }


@dataclass(frozen=True)
class TwoRuns:
    margins: Mapping[str, float]  # by benchmark; empty with no gate
    results: list[BenchmarkResult]
    uncompared: list[str]  # the benchmarks on which the two sides share no task
    skipped: list[str]  # those of them that fail the gate: the baseline played them, or a margin or a suite has them
    unscored: list[dict[str, str]]  # each trial's side, folder and cause

    @property
    def passed(self) -> bool | None:
        return not (self.skipped or any(each.gate_failure for each in self.results)) if self.margins else None

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "margin": self.margins.get(EVERY_BENCHMARK),
            "passed": self.passed,
            "benchmarks": [result.as_json() for result in self.results],
            "uncompared": self.uncompared,
            "errors": self.unscored,
        }


def compare(
    baseline: Source,
    candidate: Source,
    benchmarks: Sequence[AnyBenchmark],
    margins: Mapping[str, float],
    only: str = "",
) -> TwoRuns:
    """Raises BadInput if the folders share no task, or if it is not clear which agent in one is meant."""
    names = [benchmark.name for benchmark in benchmarks]
    if unknown := {only, *margins} - {EVERY_BENCHMARK, *names}:
        raise BadInput(f"There is no benchmark called {min(unknown)!r}. There are {listed(names)}.")
    olds, news = (read_trials(find_trials([side.folder], benchmarks), benchmarks) for side in (baseline, candidate))
    sides = _named(baseline, olds, news), _named(candidate, news, olds)
    played = (trial for side in sides for entry in side for trial in entry.trials)
    gated = {*margins}.union(*map(suite_benchmarks, played)) if margins else set()
    results, uncompared, skipped = [], [], []
    for benchmark in (each for each in benchmarks if only in ("", each.name)):
        old, new = ([e for e in side if e.key.conditions.benchmark == benchmark.name] for side in sides)
        if pairs := [pair for one in old for other in new if (pair := Comparison(other, one)).tallies]:
            _check_alone(baseline, [pair.second for pair in pairs])
            _check_alone(candidate, [pair.first for pair in pairs])
            if (margin := margins.get(benchmark.name, margins.get(EVERY_BENCHMARK))) is None and margins:
                raise BadInput(f"{benchmark.title} has no margin. Add --margin {benchmark.name}=POINTS, or --only.")
            results.append(BenchmarkResult(benchmark, pairs[0], margin))
        elif old or new or benchmark.name in gated:
            uncompared.append(benchmark.name)
            skipped += [benchmark.name] if old or benchmark.name in gated else []
    if not results:
        raise BadInput(
            f"{baseline.folder} and {candidate.folder} have no {f'{only} task' if only else 'task'} in common. "
            "Give both runs the same suite or games, as in `planproof run SUITE --out DIR`."
        )
    unscored = [
        {"side": source.role, "folder": str(trial.folder), "cause": _cause_of(trial)}
        for source, trials, entries in zip((baseline, candidate), (olds, news), sides, strict=True)
        for trial in trials
        if isinstance(trial, DamagedTrial)
        or (isinstance(trial, ErroredTrial) and any(trial.agent.name == entry.key.agent.name for entry in entries))
    ]
    return TwoRuns(margins, results, uncompared, skipped, unscored)


def differs_in(entry: Entry, other: Entry) -> list[str]:
    suites = sorted(entry.suites) if entry.suites.keys() != other.suites.keys() else []
    return entry.key.unlike([other.key]) + [f"suite {suite[:12]}" for suite in suites]


def own_tasks(entry: Entry, other: Entry) -> list[str]:
    """The names of those that the other side did not play."""
    names = {trial.digest: trial.task for trial in entry.trials if trial.digest}
    return sorted(names[digest] for digest in names.keys() - other.tallies.keys())


def _cause_of(trial: ErroredTrial | DamagedTrial) -> str:
    return trial.error if isinstance(trial, ErroredTrial) else trial.cause


def _named(source: Source, trials: Sequence[AnyTrial], others: Sequence[AnyTrial]) -> list[Entry]:
    """The folder's entries, or those that the user named: by the agent's name, or else by a label."""
    if not (entries := entries_of(trials, others)):
        unscored = next(trial for trial in trials if not isinstance(trial, GradedTrial))
        raise BadInput(f"No trial in {source.folder} has a score. {unscored.folder}: {_cause_of(unscored)}")
    named = [e for e in entries if source.agent in ("", e.key.agent.name)]
    if not (named := named or [e for e in entries if _is_label(source.agent, e, entries)]):
        agents = sorted({entry.key.agent.name for entry in entries})
        raise BadInput(f"--{source.role}-agent is {source.agent!r}, but {source.folder} holds only {listed(agents)}.")
    return named


def _is_label(text: str, entry: Entry, entries: Sequence[Entry]) -> bool:
    """Whether the text is the entry's name, with some of its traits in brackets."""
    left = f", {text.removeprefix(opening := f'{entry.key.agent.name} (').removesuffix(')')}, "
    for trait in sorted({*entry.key.traits, *entry.key.unlike([e.key for e in entries])}, key=len, reverse=True):
        left = left.replace(f", {trait}, ", ", ")
    return text.startswith(opening) and left == ", "


def _check_alone(source: Source, entries: Sequence[Entry]) -> None:
    if len(keys := list(dict.fromkeys(entry.key for entry in entries))) > 1:
        choices = listed([shlex.quote(label) for label in labels_of(keys)])
        raise BadInput(f"{source.folder} holds several agents: {choices}. Name one with --{source.role}-agent.")


def _side_json(entry: Entry, other: Entry) -> dict[str, Any]:
    row = row_of(entry).as_json()
    return {
        "agent": entry.key.agent.name,
        "differs_in": differs_in(entry, other),
        "own_tasks": own_tasks(entry, other),
        "unscored": entry.unscored.total(),
        "dollars_each": row["cost"]["dollars_each"],
        **{key: row[key] for key in (*FACTS, "by_level", "milestones")},
    }
