"""The checks that make a task with house rules fair, run on its finished requests, and what they found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair
from planproof.benchmarks.allocbench.factory.house.levels import MOST_SMALL_LOTS
from planproof_core.allocbench.house.problem import Plan, articles
from planproof_core.allocbench.house.rule_variants import house_rivals, without
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.task import Case, certified
from planproof_core.errors import Unproved
from planproof_optimum.allocation_api import RivalAnalysis

WITNESSES = 3
Witnesses = Mapping[str, Sequence[str]]  # names of archived runs


@dataclass(frozen=True, slots=True)
class HouseCertificate:
    staircase: Witnesses  # for each rule in order, small runs that show it and in which no later rule has an effect
    rules_tested: Witnesses  # for each rule, the cases with no plan that is optimal both with it and without it
    neighbours_contradicted: Witnesses
    open_variants: tuple[str, ...]  # the other neighbours, whose optimal plans pass every graded request


def certify(
    policy: Policy, archive: Sequence[ArchivedRun], cases: Sequence[Case], staircase: Witnesses, contradicted: Witnesses
) -> HouseCertificate:
    """Solves every request again and tests each claimed witness. Raises `Unfair`, naming the first check that fails."""
    try:
        runs = {run.name: _solved(policy, run) for run in archive}
        hidden = {case.name: _solved(policy, case)[0] for case in cases}
        graded = hidden | {f"{case.name} perturbed": RivalAnalysis(certified(case), policy) for case in cases}
        for analysis in graded.values():
            analysis.optima  # noqa: B018
    except Unproved:
        raise Unfair("Time: an optimum was not proved within the limit on work.") from None
    rivals = house_rivals(policy)

    for name, claimed in contradicted.items():
        shown = [run for run in set(claimed) if run in runs and name in rivals and is_small(runs[run][0])]
        if sum(not runs[run][0].allows(runs[run][1], rivals[name]) for run in shown) < WITNESSES:
            raise Unfair(f"Neighbours: fewer than {WITNESSES} of the runs named contradict {name!r}.")
    open_variants = tuple(name for name in rivals if name not in contradicted)
    for where, analysis in graded.items():
        if unspared := first_unspared(analysis, policy, open_variants):
            raise Unfair(f"Neighbours: {where} turns on {unspared!r}, which the archive leaves open.")
        if analysis.starves_a_pin():
            raise Unfair(f"Neighbours: {where} leaves a pinned demand with nothing, which the archive does not settle.")

    tested = {}
    for step, rule in enumerate(policy.rules):
        if sum(run in runs and shows_step(*runs[run], step) for run in set(staircase.get(rule.name, ()))) < WITNESSES:
            raise Unfair(f"Staircase: fewer than {WITNESSES} of the runs named show {rule.name} before later rules.")
        tested[rule.name] = [case.name for case in cases if case.probes == rule.name]
        if not tested[rule.name] or not all(
            hidden[name].separates(rivals[without(rule.name)]) for name in tested[rule.name]
        ):
            raise Unfair(f"Tested: {rule.name} lacks a probe, or one of them can be passed without it.")
    return HouseCertificate(staircase, tested, contradicted, open_variants)


def is_small(analysis: RivalAnalysis) -> bool:
    return analysis.table is not None and len(analysis.request.lots) <= MOST_SMALL_LOTS


def shows_step(analysis: RivalAnalysis, plan: Plan, step: int) -> bool:
    """Whether the rules after this one have no effect here, and those before it cannot explain the plan."""
    if not (table := analysis.table) or not is_small(analysis):
        return False
    rules = analysis.problem.rules.policy.rules
    before, so_far = (
        table.total(filter(None, map(analysis.problem.clause, articles(rules[:count]).values())))
        for count in (step, step + 1)
    )
    breaches, lateness, cost = (
        ours - theirs for ours, theirs in zip(table.scores(analysis.account), table.scores(so_far), strict=True)
    )
    no_effect = not breaches.any() and not lateness.any() and cost.min() == cost.max()
    return bool(no_effect) and plan not in table.optima(before)


def first_unspared(analysis: RivalAnalysis, policy: Policy, names: Sequence[str]) -> str | None:
    """The first of those rivals that is not proved to pass the request with all its optimal plans."""
    rivals = house_rivals(policy)
    return next((name for name in names if not analysis.spares(rivals[name])), None)


def _solved(policy: Policy, pair: ArchivedRun | Case) -> tuple[RivalAnalysis, Plan]:
    analysis = RivalAnalysis(pair.request, policy)
    plan = analysis.problem.plan(pair.plan)
    if plan is None or plan not in analysis.optima:
        raise Unfair(f"Optima: the stored plan of {pair.name} is not one.")
    return analysis, plan
