"""An entry's figures, with the four facts that go with a score: who, of what, how it ended and what it cost."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from planproof.harness import intervals, score_points
from planproof.harness.benchmark import ByTask, share_of
from planproof.harness.endings import ending_of
from planproof.harness.intervals import Estimate
from planproof.harness.records import GradedTrial
from planproof.harness.usage import Usage
from planproof.report.effort import Milestone, milestones_of
from planproof.report.entries import AgentKey, Entry, by_task, grouped

FACTS = (  # as JSON names them
    *("entrant", "suites", "tasks_scored", "tasks_in_all", "tasks_unplayed"),
    *("stops", "errors", "damaged", "retries", "replayed", "cut_replies", "cost"),
)
_GAP_PERCENTS = (25, 50, 75)
_USUAL_KS = (2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True, slots=True)
class Scores:
    """The figures of some trials. From `score_vs_naive` on, they are None or empty if the benchmark lacks them."""

    tasks: int
    trials: int
    passes: int
    score: Estimate  # in points
    pass_rate: Estimate
    score_vs_naive: Estimate | None  # the median
    share_of_optimum: Estimate | None  # the median
    gap_closed: dict[int, Estimate]  # by percent


@dataclass(frozen=True, slots=True)
class Repeats:
    k: int
    tasks: int  # that have k trials or more
    pass_at_k: Estimate
    pass_all_k: Estimate


@dataclass(frozen=True, slots=True)
class OnTask:
    task: str
    digest: str
    trials: int
    passes: int
    pass_rate: Estimate  # of more trials of this very task
    score_vs_naive: float | None  # the median
    score: float  # in points


@dataclass(frozen=True, slots=True)
class MeanUsage:
    """Means over the graded trials that record them."""

    messages: float | None
    refused: float | None
    questions: float | None
    seconds: float | None
    input_tokens: float | None
    output_tokens: float | None
    reasoning_tokens: float | None


@dataclass(frozen=True, slots=True)
class Cost(Usage):
    """The totals of every attempt, failed ones too, and two means over the graded trials that record them."""

    dollars_each: float | None = None
    cached_tokens_each: float | None = None
    checks: Usage = field(default_factory=Usage)  # besides the totals: calls that tried the provider before a run


@dataclass(frozen=True, slots=True)
class LeaderboardRow:
    key: AgentKey
    suites: tuple[str, ...]  # the digests of those that its tasks are of
    tasks_scored: int
    tasks_in_all: int | None  # with those of its suites that have no score; None if a suite's size is not on record
    tasks_unplayed: int  # those of its suites that it never attempted
    stops: dict[str, int]  # graded trials that were stopped, by reason
    errors: int
    damaged: int
    retries: int
    replayed: int  # graded trials that had ended in an error before
    cut_replies: int
    cost: Cost
    scores: Scores | None  # None if every trial was an error
    by_size: dict[str, Scores]
    by_level: dict[int, Scores]
    by_task: tuple[OnTask, ...]  # of the tasks that have a name, which those in a shareable report do not
    repeats: tuple[Repeats, ...]
    effort: MeanUsage
    milestones: tuple[Milestone, ...]  # of the trials that have a curve
    failed_rules: dict[str, int]  # failed cases, by "stage/rule"
    unfinished: int  # games that the clock or an operator ended
    references: dict[str, float]  # each reference player's score on this row's tasks
    losses: dict[str, float]  # in points, which add up to 100 less the score

    @property
    def exposed(self) -> bool:
        """Whether the agent could have read the answers to secret tasks."""
        return self.key.conditions.visibility == "secret" and not self.key.conditions.isolated

    @property
    def tokens_each(self) -> float | None:
        tokens = _known([self.effort.input_tokens, self.effort.output_tokens])
        return sum(tokens) if tokens else None

    def as_json(self) -> dict[str, Any]:
        return {"entrant": self.key.as_json()} | {name: value for name, value in asdict(self).items() if name != "key"}


def row_of(entry: Entry) -> LeaderboardRow:
    trials, errors = entry.graded, entry.errors
    measures, agents, tasks = [t.measures for t in trials], [t.agent for t in trials], by_task(trials)
    sizes = sorted(grouped(trials, lambda trial: trial.measures.size).items())
    levels = sorted(grouped(trials, lambda trial: trial.measures.level or 0).items())
    return LeaderboardRow(
        key=entry.key,
        suites=tuple(sorted(entry.suites)),
        tasks_scored=len(tasks),
        tasks_in_all=len(tasks) + entry.missing if entry.is_sized else None,
        tasks_unplayed=entry.unplayed,
        stops=dict(Counter(filter(None, map(stop_of, trials))).most_common()),
        errors=len(errors),
        damaged=entry.damaged,
        retries=sum(error.retries for error in errors) + sum(map(retries_of, trials)),
        replayed=sum(bool(trial.earlier_errors) for trial in trials),
        cut_replies=sum(trial.agent.cut_replies for trial in entry.trials),
        cost=Cost(
            **asdict(entry.usage),
            checks=entry.checks,
            dollars_each=_mean(agents, "dollars"),
            cached_tokens_each=_mean(agents, "cached_tokens"),
        ),
        scores=_scores(trials) if trials else None,
        by_size={"x".join(map(str, size)): _scores(own) for size, own in sizes if size},
        by_level={level: _scores(own) for level, own in levels if level},
        by_task=tuple(_on_task(own) for own in tasks.values() if own[0].task),
        repeats=_repeats(passes_of(tasks.values())),
        effort=MeanUsage(
            **{name: _mean(measures, name) for name in ("messages", "refused", "questions")},
            **{name: _mean(agents, name) for name in ("seconds", "input_tokens", "output_tokens", "reasoning_tokens")},
        ),
        milestones=milestones_of([each.curve for each in measures if each.curve]),
        failed_rules=dict(Counter(rule for each in measures for rule in each.failed_rules).most_common()),
        unfinished=sum(each.unfinished for each in measures),
        references=in_points(entry.references, tasks),
        losses=in_points(entry.losses, tasks),
    )


def stop_of(trial: GradedTrial) -> str:
    """Why the trial was stopped, or nothing. Once the clock has ended a game, what its agent did next is no reason."""
    return "the clock ran out" if trial.details.get("ended_by") == "clock" else ending_of(trial).reason


def in_points(figures: Mapping[str, ByTask], digests: Collection[str]) -> dict[str, float]:
    """The mean over these tasks of each figure that is known for all of them."""
    return {
        name: score_points.POINTS * statistics.fmean(shares[digest] for digest in digests)
        for name, shares in figures.items()
        if digests and all(digest in shares for digest in digests)
    }


def retries_of(trial: GradedTrial) -> int:
    """How often a call to a provider, or the whole trial, was made again."""
    return trial.agent.retries + len(trial.earlier_errors)


def task_score(trials: Sequence[GradedTrial]) -> float:
    """The mean score of these trials, in points."""
    return score_points.POINTS * statistics.fmean(map(share_of, trials))


def _scores(trials: Sequence[GradedTrial]) -> Scores:
    tasks = list(by_task(trials).values())
    scores = [own for task in tasks if (own := _known(trial.measures.score_vs_naive for trial in task))]
    shares = [own for task in tasks if (own := _known(trial.measures.share_of_optimum for trial in task))]
    return Scores(
        tasks=len(tasks),
        trials=len(trials),
        passes=sum(trial.passed for trial in trials),
        score=score_points.score([statistics.fmean(map(share_of, task)) for task in tasks]),
        pass_rate=intervals.rate(passes_of(tasks)),
        score_vs_naive=intervals.median(scores) if scores else None,
        share_of_optimum=intervals.median(shares) if shares else None,
        gap_closed={
            percent: intervals.rate([[score >= percent / 100 for score in task] for task in scores])
            for percent in (_GAP_PERCENTS if scores else ())
        },
    )


def _on_task(trials: Sequence[GradedTrial]) -> OnTask:
    passes = [trial.passed for trial in trials]
    rate = intervals.rate([[passed] for passed in passes])
    task, digest = trials[0].task, trials[0].digest
    return OnTask(task, digest, len(trials), sum(passes), rate, median_vs_naive(trials), task_score(trials))


def _repeats(tasks: Sequence[Sequence[bool]]) -> tuple[Repeats, ...]:
    most = max(map(len, tasks), default=0)
    repeats = []
    for k in sorted(k for k in {*_USUAL_KS, most} if 1 < k <= most):
        enough = [task for task in tasks if len(task) >= k]
        repeats.append(Repeats(k, len(enough), intervals.pass_at(k, enough), intervals.pass_all(k, enough)))
    return tuple(repeats)


def _known(numbers: Iterable[float | None]) -> list[float]:
    return [number for number in numbers if number is not None]


def passes_of(tasks: Iterable[Sequence[GradedTrial]]) -> list[list[bool]]:
    return [[trial.passed for trial in task] for task in tasks]


def median_vs_naive(trials: Sequence[GradedTrial]) -> float | None:
    scores = _known(trial.measures.score_vs_naive for trial in trials)
    return statistics.median(scores) if scores else None


def _mean(records: Iterable[object], name: str) -> float | None:
    recorded = _known(getattr(record, name) for record in records)
    return statistics.fmean(recorded) if recorded else None
