"""The optimum under house rules, against exhaustive search by the verifier's own rules."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from planproof.benchmarks.allocbench.factory.house.requests import draw_request
from planproof.benchmarks.allocbench.factory.requests import Size
from planproof_core.allocbench.house.model import HouseModel
from planproof_core.allocbench.house.rule_variants import Rewrite, house_rivals
from planproof_core.allocbench.language.conditions import CONDITIONS, Condition
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.language.rule import AMENDMENTS, HouseRule
from planproof_core.errors import BadInput
from planproof_optimum.allocation import solver
from planproof_optimum.allocation_api import AllocationProver, RivalAnalysis
from tests.services.optimum.allocation.tiny import optima
from tests.services.optimum.allocation.tiny_house import tiny_house_problem


def under(*rules, late_price=100):
    return replace(tiny_house_problem(0)[1], rules=rules, late_price=late_price)


def test_the_optimum_equals_exhaustive_search_for_every_condition_and_effect():
    decisive = Counter()
    for seed in range(640):
        request, policy = tiny_house_problem(seed)
        value, plans = optima(request, policy)
        found, analysis = AllocationProver().solve(request, policy), RivalAnalysis(request, policy)
        assert (found.proved, found.value, found.bound) == (True, value, value), seed
        assert found.rows in plans, seed
        assert set(map(analysis.problem.rows, analysis.optima)) == plans, seed
        aimed = policy.rules[-1]
        if solver.solve(request, replace(policy, rules=policy.rules[:-1])).value != value:
            decisive.update([aimed.effect, *(condition.kind for condition in aimed.when)])
    assert decisive.keys() == {*CONDITIONS, *EFFECTS, *AMENDMENTS}


@pytest.mark.parametrize("seed", range(0, 280, 9))
def test_cp_sat_lists_every_optimum(seed):
    analysis = RivalAnalysis(*tiny_house_problem(seed))
    assert HouseModel(analysis.problem, analysis.problem.clauses.values()).optima(most=100)[0] == sorted(
        analysis.optima
    )


@pytest.mark.parametrize("most_plans", [4000, 0], ids=["by table", "by search"])
def test_what_a_study_says_of_a_rewritten_rule_holds_for_every_optimal_plan(most_plans):
    answers = Counter()
    for seed in range(28):
        request, policy = tiny_house_problem(seed)
        analysis, ours = RivalAnalysis(request, policy, most_plans), optima(request, policy)[1]
        rewrites = [rival for rival in house_rivals(policy).values() if isinstance(rival, Rewrite)]
        for rewrite in [rival for rival in rewrites if not analysis.alike(rival)][:2]:
            rules = (*(rule for rule in policy.rules if rewrite.root not in (rule.name, rule.target)), *rewrite.article)
            theirs = optima(request, replace(policy, rules=rules))[1]
            if max(len(ours), len(theirs)) <= 6:
                assert (analysis.spares(rewrite), analysis.separates(rewrite)) == (theirs <= ours, not theirs & ours), (
                    seed
                )
                answers[theirs <= ours, not theirs & ours] += 1
    assert answers[True, False] > 3 < answers[False, True]


def test_rules_that_treat_each_unit_alone_are_solved_as_flows(monkeypatch):
    monkeypatch.setattr(HouseModel, "minimise", lambda _: pytest.fail("CP-SAT was asked"))
    policy = under(
        HouseRule("far", "surcharge", (Condition("sameRegion"),), dollars=500), HouseRule("old", "shelfLife", size=30)
    )
    assert AllocationProver().solve(draw_request(Random(1), Size(3, 3, 3, 60)), policy).proved


def test_a_search_that_is_stopped_is_not_called_proved():
    policy = under(
        HouseRule("trucks", "deliveryCharge", dollars=5000),
        HouseRule("dates", "spreadCharge", dollars=300),
        HouseRule("rests", "leftoverCharge", dollars=1000),
    )
    found = solver.solve(draw_request(Random(1), Size(4, 8, 8, 16)), policy, stopped=lambda: True)
    assert not found.proved
    assert found.bound.rank < found.value.rank


@pytest.mark.parametrize("effect", ["surcharge", "rowCharge"])
def test_totals_too_large_to_be_exact_are_refused(effect):
    request = draw_request(Random(1), Size(1, 1, 1, 3))
    lots = tuple(replace(lot, quantity=10**12, cost=10**9) for lot in request.lots)
    huge = replace(request, lots=lots, demands=(replace(request.demands[0], quantity=10**12),))
    with pytest.raises(BadInput, match=r"2\^53"):
        AllocationProver().solve(huge, under(HouseRule("fee", effect, dollars=10)))
