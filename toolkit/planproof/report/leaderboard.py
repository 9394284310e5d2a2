"""Each agent's figures under each set of conditions, and paired differences between agents."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

from planproof.harness import intervals
from planproof.harness.intervals import Estimate
from planproof.harness.records import Conditions, ErroredTrial, GradedTrial

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

GAP_PERCENTS = (25, 50, 75)
_USUAL_KS = (2, 3, 5, 10, 20, 50, 100)


@dataclass(frozen=True, slots=True)
class Entrant:
    agent: str
    kind: str
    conditions: Conditions


@dataclass(frozen=True, slots=True)
class Scores:
    """Of a set of trials. Those from `score_vs_naive` on are None or empty where the benchmark has no such measure."""

    tasks: int
    trials: int
    passes: int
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
class LeaderboardRow:
    entrant: Entrant
    scores: Scores | None  # None if every trial was an error
    by_size: dict[str, Scores]
    by_task: tuple[OnTask, ...]
    repeats: tuple[Repeats, ...]
    effort: Effort
    failed_rules: dict[str, int]  # failed cases, by "stage/rule"
    unfinished: int  # games that the clock or an operator ended
    errors: int
    retries: int


@dataclass(frozen=True, slots=True)
class Pair:
    """The first less the second, on the tasks that both played."""

    first: Entrant
    second: Entrant
    tasks: int
    pass_rate: Estimate
    score_vs_naive: Estimate | None  # the median over the tasks of the difference between their medians
    wins: int  # tasks, by median score, or where there is none by pass rate
    ties: int
    losses: int

    @property
    def measures_planner(self) -> bool:
        return self.second == _without_planner(self.first)


def leaderboard(trials: Sequence[GradedTrial], errors: Sequence[ErroredTrial]) -> list[LeaderboardRow]:
    """Rows of the same conditions are together, the best first."""
    graded = _grouped(trials, _entrant)
    faults: dict[Entrant, list[ErroredTrial]] = defaultdict(list)
    for error in errors:
        if error.conditions:
            faults[Entrant(error.agent.name, error.agent.kind, error.conditions)].append(error)
    rows = [_row(entrant, graded.get(entrant, []), faults.get(entrant, [])) for entrant in graded.keys() | faults]
    return sorted(rows, key=_rank)


def paired(trials: Sequence[GradedTrial], rows: Sequence[LeaderboardRow]) -> list[Pair]:
    """Every two rows that share a task, the higher first, or the one with the planner if they differ only in that."""
    tasks = {entrant: _grouped(own, _task) for entrant, own in _grouped(trials, _entrant).items()}
    pairs = []
    for first, second in combinations([row.entrant for row in rows if row.scores], 2):
        if first == _without_planner(second):
            first, second = second, first
        if shared := [task for task in tasks[first] if task in tasks[second]]:
            pairs.append(_pair(first, second, [tasks[first][t] for t in shared], [tasks[second][t] for t in shared]))
    return pairs


def _entrant(trial: GradedTrial) -> Entrant:
    return Entrant(trial.agent.name, trial.agent.kind, trial.conditions)


def _task(trial: GradedTrial) -> Hashable:
    return trial.digest, trial.conditions.rules_version, trial.conditions.visibility


def _without_planner(entrant: Entrant) -> Entrant | None:
    if not entrant.conditions.planner:
        return None
    return replace(entrant, conditions=replace(entrant.conditions, planner=False))


def _rank(row: LeaderboardRow) -> tuple[object, ...]:
    conditions, scores = row.entrant.conditions, row.scores
    score = scores.score_vs_naive.value if scores and scores.score_vs_naive else 0
    league = (conditions.benchmark, conditions.visibility != "secret", conditions.phrases)
    return *league, -scores.pass_rate.value if scores else 1, -score, row.entrant.agent, row.entrant.kind


def _row(entrant: Entrant, trials: Sequence[GradedTrial], errors: Sequence[ErroredTrial]) -> LeaderboardRow:
    measures, tasks = [trial.measures for trial in trials], list(_grouped(trials, _task).values())
    sizes = sorted(_grouped(trials, lambda trial: trial.measures.size).items())
    return LeaderboardRow(
        entrant=entrant,
        scores=_scores(trials) if trials else None,
        by_size={"x".join(map(str, size)): _scores(own) for size, own in sizes if size},
        by_task=tuple(map(_on_task, tasks)),
        repeats=_repeats(_passes(tasks)),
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
        retries=sum(error.retries for error in errors) + sum(trial.agent.retries for trial in trials),
    )


def _scores(trials: Sequence[GradedTrial]) -> Scores:
    tasks = list(_grouped(trials, _task).values())
    scores = [own for task in tasks if (own := _known(trial.measures.score_vs_naive for trial in task))]
    shares = [own for task in tasks if (own := _known(trial.measures.share_of_optimum for trial in task))]
    return Scores(
        tasks=len(tasks),
        trials=len(trials),
        passes=sum(trial.passed for trial in trials),
        pass_rate=intervals.rate(_passes(tasks)),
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
    return OnTask(trials[0].task, trials[0].digest, len(trials), sum(passes), rate, _median_score(trials))


def _repeats(tasks: Sequence[Sequence[bool]]) -> tuple[Repeats, ...]:
    most = max(map(len, tasks), default=0)
    repeats = []
    for k in sorted(k for k in {*_USUAL_KS, most} if 1 < k <= most):
        enough = [task for task in tasks if len(task) >= k]
        repeats.append(Repeats(k, len(enough), intervals.pass_at(k, enough), intervals.pass_all(k, enough)))
    return tuple(repeats)


def _pair(first: Entrant, second: Entrant, ours: list[list[GradedTrial]], theirs: list[list[GradedTrial]]) -> Pair:
    def merit(trials: Sequence[GradedTrial]) -> float:
        score = _median_score(trials)
        return statistics.fmean(trial.passed for trial in trials) if score is None else score

    leads = [merit(one) - merit(other) for one, other in zip(ours, theirs, strict=True)]
    return Pair(
        first=first,
        second=second,
        tasks=len(leads),
        pass_rate=intervals.difference(_passes(ours), _passes(theirs)),
        score_vs_naive=intervals.median([[lead] for lead in leads]) if _median_score(ours[0]) is not None else None,
        wins=sum(lead > 0 for lead in leads),
        ties=leads.count(0),
        losses=sum(lead < 0 for lead in leads),
    )


def _known(numbers: Iterable[float | None]) -> list[float]:
    return [number for number in numbers if number is not None]


def _passes(tasks: Iterable[Sequence[GradedTrial]]) -> list[list[bool]]:
    return [[trial.passed for trial in task] for task in tasks]


def _median_score(trials: Sequence[GradedTrial]) -> float | None:
    scores = _known(trial.measures.score_vs_naive for trial in trials)
    return statistics.median(scores) if scores else None


def _mean(numbers: Iterable[float | None]) -> float | None:
    known = _known(numbers)
    return statistics.fmean(known) if known else None


def _grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups
