"""The difference between two agents, on the tasks that both played."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from planproof.harness import intervals
from planproof.harness.intervals import Estimate
from planproof.harness.judgement import Finding, judge
from planproof.harness.records import GradedTrial
from planproof.report.entries import Entrant, Entry, attempted_by_both, by_task
from planproof.report.leaderboard import median_vs_naive, passes_of


@dataclass(frozen=True, slots=True)
class Pair:
    """The first less the second."""

    first: Entrant
    second: Entrant
    tasks: int
    score: Estimate  # in points
    verdict: Finding  # on the first, as `compare` gives it
    withheld: bool
    more_tasks: int | None
    pass_rate: Estimate
    score_vs_naive: Estimate | None  # the median over the tasks of the difference between their medians
    wins: int  # tasks, by median score_vs_naive, or where there is none by pass rate
    ties: int
    losses: int

    @property
    def measures_planner(self) -> bool:
        return self.second == _without_planner(self.first)


def paired(entries: Sequence[Entry]) -> list[Pair]:
    """Every two entries that share a task, in their order, or with the planner first if they differ only in that."""
    pairs = []
    for first, second in combinations(entries, 2):
        if first.entrant == _without_planner(second.entrant):
            first, second = second, first
        if pair := _pair(first, second):
            pairs.append(pair)
    return pairs


def _pair(first: Entry, second: Entry) -> Pair | None:
    judged = judge(attempted_by_both(second, first))
    if judged.difference is None:
        return None
    own, others = by_task(first.graded), by_task(second.graded)
    ours, theirs = ([side[digest] for digest in own if digest in others] for side in (own, others))
    leads = [_merit(one) - _merit(other) for one, other in zip(ours, theirs, strict=True)]
    return Pair(
        first=first.entrant,
        second=second.entrant,
        tasks=len(leads),
        score=judged.difference,
        verdict=judged.verdict,
        withheld=judged.withheld,
        more_tasks=judged.more_tasks,
        pass_rate=intervals.difference(passes_of(ours), passes_of(theirs)),
        score_vs_naive=intervals.median([[lead] for lead in leads]) if median_vs_naive(ours[0]) is not None else None,
        wins=sum(lead > 0 for lead in leads),
        ties=leads.count(0),
        losses=sum(lead < 0 for lead in leads),
    )


def _merit(trials: Sequence[GradedTrial]) -> float:
    median = median_vs_naive(trials)
    return statistics.fmean(trial.passed for trial in trials) if median is None else median


def _without_planner(entrant: Entrant) -> Entrant | None:
    if not entrant.conditions.planner:
        return None
    return replace(entrant, conditions=replace(entrant.conditions, planner=False))
