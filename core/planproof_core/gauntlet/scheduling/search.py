"""The best plan for a shop, and a bound on every plan."""

import math
import random
from collections.abc import Iterable, Sequence

from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.cpsat_models import Capacity, Clauses, Encoding, Integers, rivals
from planproof_core.gauntlet.scheduling.greedy import as_played, first_plan
from planproof_core.gauntlet.scheduling.problem import Incumbent, Job, Shop, Timetable

_PROOF_SHARE = 0.9  # of the budget; if no proof comes, the rest goes on a better plan
_LARGE = 300  # reviews. Up to 17×17 the proof finds the best plan as soon as polishing does
_PATIENCE = 30
_CROWDED = 8  # founders for each review on a route, from which the LP pays for itself
_LONG_WINDOW = 80  # weeks in which a review may start, on average, from which integers beat a literal a week
_MOST_LITERALS = 60_000  # a larger model takes many seconds to load, cannot be stopped meanwhile, and is never proved
_MOST_CLAUSES = 400_000
_ATTEMPT_WORK = 0.15
_WIDEST = 24  # weeks either way for a freed founder, which keeps a neighbourhood small whatever the runways
_NOBODY = Job((), 0, ())


def search(shop: Shop, budget: Budget, *, hints: Iterable[Timetable] = (), enough: float = math.inf) -> Incumbent:
    """The plan is as strict queues play it. One that gains `enough` ends the search, and leaves the bound open."""
    plan, bound = list(first_plan(shop, hints)), 0
    groups = _groups(shop)
    for done, group in enumerate(groups):
        part, part_plan = Shop(tuple(shop.jobs[j] for j in group), 0), tuple(plan[j] for j in group)
        others = shop.gain(tuple(plan)) - part.gain(part_plan)
        found = _search_group(part, part_plan, budget.share(1 / (len(groups) - done)), enough - others)
        bound += found.bound
        for j, starts in zip(group, found.plan, strict=True):
            plan[j] = starts
    played = as_played(shop, tuple(plan))
    return Incumbent(played, shop.gain(played), bound)


def _search_group(shop: Shop, plan: Timetable, budget: Budget, enough: float) -> Incumbent:
    found = Incumbent(plan, shop.gain(plan), shop.ceiling)

    def settled() -> bool:
        return found.proved or found.gain >= enough or budget.over()

    def polished(budget: Budget, patience: int | None = None) -> Incumbent:
        better = polish(shop, found.plan, budget, min(enough, found.bound), patience)
        return Incumbent(better, shop.gain(better), found.bound)

    if settled():
        return found
    encoding = _encoding(shop)
    # About one founder a gatekeeper can be kept, so more founders than that hardly make a good plan harder to find.
    kept_share = min(1, len(shop.by_gatekeeper()) / len(shop.jobs))
    if encoding is not Capacity and kept_share * sum(len(job.steps) for job in shop.jobs) > _LARGE:
        found = polished(budget.share(0.5), _PATIENCE)
    if encoding and not settled():
        found = encoding(shop).solve(found.plan, budget.share(_PROOF_SHARE), enough)
    return found if settled() else polished(budget)


def _encoding(shop: Shop) -> type[Encoding] | None:
    windows = [step.latest - step.earliest + 1 for job in shop.jobs for step in job.steps]
    weekly = sum(windows) <= _MOST_LITERALS
    if weekly and len(shop.jobs) >= _CROWDED * len(windows) / len(shop.jobs):
        return Capacity
    if weekly and sum(windows) <= _LONG_WINDOW * len(windows) and Clauses.size(shop) <= _MOST_CLAUSES:
        return Clauses
    literals = sum(1 for _ in rivals(shop)) + sum(len(job.gains) for job in shop.jobs)
    return Integers if literals <= _MOST_LITERALS else None


def _groups(shop: Shop) -> list[list[int]]:
    """The worthwhile jobs, in groups that never get in each other's way, smallest first."""
    group_of = {j: {j} for j, job in enumerate(shop.jobs) if job.gains}
    for (a, _), (b, _) in rivals(shop):
        if group_of[a] is not group_of[b]:
            merged = group_of[a] | group_of[b]
            group_of |= dict.fromkeys(merged, merged)
    return sorted((sorted(group) for j, group in group_of.items() if j == min(group)), key=len)


def polish(shop: Shop, plan: Timetable, budget: Budget, enough: float, patience: int | None = None) -> Timetable:
    """Large neighbourhood search, until the budget ends, a plan gains `enough`, or `patience` tries in a row fail."""
    draw = random.Random(0)
    worthwhile = [j for j, job in enumerate(shop.jobs) if job.gains]
    reach, fruitless = 2.0, 0  # how many founders are freed: more while the neighbourhoods are easy
    while fruitless != patience and shop.gain(plan) < enough and not budget.over():
        freed = set(draw.sample(worthwhile, min(len(worthwhile), round(reach))))
        give = draw.choice((1, 1, 2, 3))
        jobs = [
            _around(job, starts or [step.earliest for step in job.steps], _WIDEST)
            if j in freed
            else _NOBODY
            if starts is None
            else _around(job, starts, give)
            for j, (job, starts) in enumerate(zip(shop.jobs, plan, strict=True))
        ]
        found = Clauses(Shop(tuple(jobs), 0)).solve(plan, budget.share(1, most_work=_ATTEMPT_WORK))
        reach = min(len(worthwhile), reach * 1.1) if found.proved else max(1, reach / 1.1)
        fruitless = 0 if found.gain > shop.gain(plan) else fruitless + 1
        plan = as_played(shop, found.plan)
    return plan


def _around(job: Job, starts: Sequence[int], weeks: int) -> Job:
    """The job with each review held within `weeks` of a start."""
    if not job.steps:
        return job
    steps = tuple(
        step._replace(earliest=max(step.earliest, start - weeks), latest=min(step.latest, start + weeks))
        for step, start in zip(job.steps, starts, strict=True)
    )
    first, last = steps[-1].earliest - job.steps[-1].earliest, steps[-1].latest - job.steps[-1].earliest
    return Job(steps, job.first_close + first, job.gains[first : last + 1])
