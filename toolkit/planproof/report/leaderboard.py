"""Each agent's figures under each set of conditions, and paired differences between agents."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeVar

from planproof.report import intervals
from planproof.report.entries import GAUNTLET, Conditions, Errored, Played, Trial, Verified
from planproof.report.intervals import Estimate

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
    """Of a set of trials. Those from `score_vs_naive` on are Gauntlet's."""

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
class Row:
    entrant: Entrant
    scores: Scores | None  # None if every trial was an error
    by_size: dict[str, Scores]
    by_task: tuple[OnTask, ...]
    repeats: tuple[Repeats, ...]
    effort: Effort
    failed_rules: dict[str, int]  # AllocBench's failed cases, by "stage/rule"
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
    wins: int  # tasks, by median score for Gauntlet and by pass rate for AllocBench
    ties: int
    losses: int

    @property
    def measures_planner(self) -> bool:
        return self.second == _without_planner(self.first)


def leaderboard(trials: Sequence[Trial], errors: Sequence[Errored]) -> list[Row]:
    """Rows of the same conditions are together, the best first."""
    graded = _grouped(trials, _entrant)
    faults: dict[Entrant, list[Errored]] = defaultdict(list)
    for error in errors:
        if error.conditions:
            faults[Entrant(error.agent.name, error.agent.kind, error.conditions)].append(error)
    rows = [_row(entrant, graded.get(entrant, []), faults.get(entrant, [])) for entrant in graded.keys() | faults]
    return sorted(rows, key=_rank)


def paired(trials: Sequence[Trial], rows: Sequence[Row]) -> list[Pair]:
    """Every two rows that share a task, the higher first, or the one with the planner if they differ only in that."""
    tasks = {entrant: _grouped(own, _task) for entrant, own in _grouped(trials, _entrant).items()}
    pairs = []
    for first, second in combinations([row.entrant for row in rows if row.scores], 2):
        if first == _without_planner(second):
            first, second = second, first
        if shared := [task for task in tasks[first] if task in tasks[second]]:
            pairs.append(_pair(first, second, [tasks[first][t] for t in shared], [tasks[second][t] for t in shared]))
    return pairs


def _entrant(trial: Trial) -> Entrant:
    return Entrant(trial.agent.name, trial.agent.kind, trial.conditions)


def _task(trial: Trial) -> Hashable:
    return trial.digest, trial.conditions.rules_version, trial.conditions.visibility


def _without_planner(entrant: Entrant) -> Entrant | None:
    if not entrant.conditions.planner:
        return None
    return replace(entrant, conditions=replace(entrant.conditions, planner=False))


def _rank(row: Row) -> tuple[object, ...]:
    conditions, scores = row.entrant.conditions, row.scores
    score = scores.score_vs_naive.value if scores and scores.score_vs_naive else 0
    league = (conditions.benchmark != GAUNTLET, conditions.visibility != "secret", conditions.phrases)
    return *league, -scores.pass_rate.value if scores else 1, -score, row.entrant.agent, row.entrant.kind


def _row(entrant: Entrant, trials: Sequence[Trial], errors: Sequence[Errored]) -> Row:
    games, tasks = _games(trials), list(_grouped(trials, _task).values())
    cases = [case for trial in trials if isinstance(trial, Verified) for case in trial.cases]
    sizes = sorted(_grouped(games, lambda game: game.size).items())
    return Row(
        entrant=entrant,
        scores=_scores(trials) if trials else None,
        by_size={f"{founders}x{gatekeepers}": _scores(own) for (founders, gatekeepers), own in sizes},
        by_task=tuple(map(_on_task, tasks)),
        repeats=_repeats(_passes(tasks)),
        effort=Effort(
            messages=_mean(game.result.messages for game in games),
            refused=_mean(game.result.refused for game in games),
            questions=_mean(game.result.questions for game in games),
            seconds=_mean(trial.agent.seconds for trial in trials),
            input_tokens=_mean(trial.agent.input_tokens for trial in trials),
            output_tokens=_mean(trial.agent.output_tokens for trial in trials),
        ),
        failed_rules=dict(Counter(f"{case.stage}/{case.rule}" for case in cases if not case.passed).most_common()),
        unfinished=sum(game.result.ended_by != "agent" for game in games),
        errors=len(errors),
        retries=sum(error.retries for error in errors) + sum(trial.agent.retries for trial in trials),
    )


def _scores(trials: Sequence[Trial]) -> Scores:
    tasks = list(_grouped(trials, _task).values())
    games = [own for task in tasks if (own := _games(task))]
    scores = [[game.result.score_vs_naive for game in task] for task in games]
    shares = [[game.share_of_optimum or 0.0 for game in task] for task in games if task[0].result.optimum]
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


def _on_task(trials: Sequence[Trial]) -> OnTask:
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


def _pair(first: Entrant, second: Entrant, ours: list[list[Trial]], theirs: list[list[Trial]]) -> Pair:
    def merit(trials: Sequence[Trial]) -> float:
        score = _median_score(trials)
        return statistics.fmean(trial.passed for trial in trials) if score is None else score

    leads = [merit(one) - merit(other) for one, other in zip(ours, theirs, strict=True)]
    return Pair(
        first=first,
        second=second,
        tasks=len(leads),
        pass_rate=intervals.difference(_passes(ours), _passes(theirs)),
        score_vs_naive=intervals.median([[lead] for lead in leads]) if _games(ours[0]) else None,
        wins=sum(lead > 0 for lead in leads),
        ties=leads.count(0),
        losses=sum(lead < 0 for lead in leads),
    )


def _games(trials: Iterable[Trial]) -> list[Played]:
    return [trial for trial in trials if isinstance(trial, Played)]


def _passes(tasks: Iterable[Sequence[Trial]]) -> list[list[bool]]:
    return [[trial.passed for trial in task] for task in tasks]


def _median_score(trials: Sequence[Trial]) -> float | None:
    scores = [game.result.score_vs_naive for game in _games(trials)]
    return statistics.median(scores) if scores else None


def _mean(numbers: Iterable[float | None]) -> float | None:
    known = [number for number in numbers if number is not None]
    return statistics.fmean(known) if known else None


def _grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups
