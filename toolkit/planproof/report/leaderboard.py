"""Each agent's figures under each set of conditions."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from planproof.harness import intervals, points
from planproof.harness.intervals import Estimate
from planproof.harness.records import GradedTrial
from planproof.harness.scoring import ByTask, share_of
from planproof.report.entries import Entrant, Entry, by_task, grouped

GAP_PERCENTS = (25, 50, 75)
_USUAL_KS = (2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True, slots=True)
class Scores:
    """Of a set of trials. Those from `score_vs_naive` on are None or empty where the benchmark has no such measure."""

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
class Effort:
    """Means over the graded trials that record them."""

    messages: float | None
    refused: float | None
    questions: float | None
    seconds: float | None
    input_tokens: float | None
    output_tokens: float | None


@dataclass(frozen=True, slots=True)
class Cost:
    """At the prices that the user gave. A figure is None where no trial records it."""

    dollars_each: float | None  # the mean over the graded trials that record it
    dollars: float | None  # in all, with the trials that stand as errors
    cached_tokens_each: float | None


@dataclass(frozen=True, slots=True)
class LeaderboardRow:
    entrant: Entrant
    scores: Scores | None  # None if every trial was an error
    by_size: dict[str, Scores]
    by_task: tuple[OnTask, ...]  # of the tasks that have a name, which those in a shareable report do not
    repeats: tuple[Repeats, ...]
    effort: Effort
    failed_rules: dict[str, int]  # failed cases, by "stage/rule"
    unfinished: int  # games that the clock or an operator ended
    errors: int
    retries: int
    replayed: int  # graded trials that had ended in an error before
    cut_replies: int
    cost: Cost
    references: dict[str, float]  # each reference player's score on this row's tasks
    losses: dict[str, float]  # in points, which add up to 100 less the score
    suites: tuple[str, ...]  # the digests of those that it played in


def row_of(entry: Entry) -> LeaderboardRow:
    trials, errors = entry.graded, entry.errors
    measures, tasks = [trial.measures for trial in trials], by_task(trials)
    sizes = sorted(grouped(trials, lambda trial: trial.measures.size).items())
    agents = [trial.agent for trial in entry.trials]
    paid = known(agent.dollars for agent in agents)
    return LeaderboardRow(
        entrant=entry.entrant,
        scores=_scores(trials) if trials else None,
        by_size={"x".join(map(str, size)): _scores(own) for size, own in sizes if size},
        by_task=tuple(_on_task(own) for own in tasks.values() if own[0].task),
        repeats=_repeats(passes_of(tasks.values())),
        effort=Effort(
            messages=_mean(each.messages for each in measures),
            refused=_mean(each.refused for each in measures),
            questions=_mean(each.questions for each in measures),
            seconds=_mean(trial.agent.seconds for trial in trials),
            input_tokens=_mean(trial.agent.input_tokens for trial in trials),
            output_tokens=_mean(trial.agent.output_tokens for trial in trials),
        ),
        failed_rules=dict(Counter(rule for each in measures for rule in each.failed_rules).most_common()),
        unfinished=sum(each.unfinished for each in measures),
        errors=len(errors),
        retries=sum(error.retries for error in errors) + sum(map(retries_of, trials)),
        replayed=sum(bool(trial.earlier_errors) for trial in trials),
        cut_replies=sum(agent.cut_replies for agent in agents),
        cost=Cost(
            dollars_each=_mean(trial.agent.dollars for trial in trials),
            dollars=sum(paid) if paid else None,
            cached_tokens_each=_mean(trial.agent.cached_tokens for trial in trials),
        ),
        references=in_points(entry.references, tasks),
        losses=in_points(entry.losses, tasks),
        suites=tuple(sorted({trial.suite for trial in trials} - {""})),
    )


def in_points(figures: Mapping[str, ByTask], digests: Collection[str]) -> dict[str, float]:
    """The mean over these tasks of each figure that is known for all of them."""
    return {
        name: points.POINTS * statistics.fmean(shares[digest] for digest in digests)
        for name, shares in figures.items()
        if digests and all(digest in shares for digest in digests)
    }


def retries_of(trial: GradedTrial) -> int:
    """Of calls to a provider, and of the whole trial."""
    return trial.agent.retries + len(trial.earlier_errors)


def task_score(trials: Sequence[GradedTrial]) -> float:
    """In points."""
    return points.POINTS * statistics.fmean(map(share_of, trials))


def _scores(trials: Sequence[GradedTrial]) -> Scores:
    tasks = list(by_task(trials).values())
    scores = [own for task in tasks if (own := known(trial.measures.score_vs_naive for trial in task))]
    shares = [own for task in tasks if (own := known(trial.measures.share_of_optimum for trial in task))]
    return Scores(
        tasks=len(tasks),
        trials=len(trials),
        passes=sum(trial.passed for trial in trials),
        score=points.score([statistics.fmean(map(share_of, task)) for task in tasks]),
        pass_rate=intervals.rate(passes_of(tasks)),
        score_vs_naive=intervals.median(scores) if scores else None,
        share_of_optimum=intervals.median(shares) if shares else None,
        gap_closed={
            percent: intervals.rate([[score >= percent / 100 for score in task] for task in scores])
            for percent in (GAP_PERCENTS if scores else ())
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


def known(numbers: Iterable[float | None]) -> list[float]:
    return [number for number in numbers if number is not None]


def passes_of(tasks: Iterable[Sequence[GradedTrial]]) -> list[list[bool]]:
    return [[trial.passed for trial in task] for task in tasks]


def median_vs_naive(trials: Sequence[GradedTrial]) -> float | None:
    scores = known(trial.measures.score_vs_naive for trial in trials)
    return statistics.median(scores) if scores else None


def _mean(numbers: Iterable[float | None]) -> float | None:
    recorded = known(numbers)
    return statistics.fmean(recorded) if recorded else None
