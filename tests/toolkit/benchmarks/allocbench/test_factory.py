import re
from collections import Counter
from dataclasses import replace
from random import Random

import pytest

from planproof.benchmarks.allocbench.factory import fairness
from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair, certify
from planproof.benchmarks.allocbench.factory.policy_family import draw_policy, fitting_policies
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof_allocator_verifier.check import Checker
from planproof_core.allocbench.policy import OPTIONS, canonical
from planproof_core.allocbench.policy_variants import near_variants
from planproof_core.allocbench.request import validated
from planproof_core.allocbench.rules import Rules
from planproof_core.allocbench.task import certified
from planproof_core.errors import BadInput
from planproof_optimum.allocation.policy_comparison import is_optimal
from planproof_optimum.allocation.solver import solve


def test_a_seed_gives_the_task_that_it_always_has(alloc_task):
    assert read_task(alloc_task).digest == "ca562e482bd3e3388c40ec869eee4174a930024064d639647d18aaf5926d47dd"


def test_a_task_is_secret_only_with_128_bits_and_its_name_then_hides_them():
    assert salt_from("7").task_name(1) == "allocbench-s7"
    assert salt_from("1" * 32).public_seed is not None
    for salt in (salt_from(None), salt_from("0123456789abcdef" * 2)):
        assert salt.public_seed is None
        assert re.fullmatch(r"allocbench-[0-9a-f]{10}", salt.task_name(1))
    assert salt_from(None) != salt_from(None)
    with pytest.raises(BadInput):
        salt_from("../x")


def test_every_option_of_the_family_is_drawn():
    policies = [draw_policy(salt_from(str(seed)).stream("policy 0")) for seed in range(1000)]
    for field, options in OPTIONS.items():
        assert {getattr(policy, field) for policy in policies} == set(options)


def test_every_archived_plan_is_lawful_and_optimal_by_the_verifiers_rules(fair_task):
    for pair in fair_task.archive:
        checker = Checker(validated(pair.request, pair.name), fair_task.policy)
        checker.check(pair.plan)
        assert checker.value(pair.plan) == solve(pair.request, fair_task.policy).value


def test_both_halves_cover_the_sizes_and_have_every_switch_on_and_off(fair_task):
    assert (len(fair_task.archive), len(fair_task.cases)) == (40, 20)
    for half in (fair_task.archive, fair_task.cases):
        requests = [pair.request for pair in half]
        for switch in ("single_supplier", "pins", "locked_phases", "prior"):
            assert {bool(getattr(request, switch)) for request in requests} == {True, False}
        sizes = sorted((len(request.demands), len(request.lots)) for request in requests)
        assert sizes[0] == (8, 24)
        assert sizes[-1] >= (60, 180)
        for request in requests:
            by_type = Counter(demand.equipment for demand in request.demands)
            assert len(by_type) >= 4
            assert max(by_type.values()) <= 10
            assert len({demand.site for demand in request.demands}) >= 3
    largest = max(len(pair.request.lots) for pair in fair_task.archive)
    assert max(len(certified(case).lots) for case in fair_task.cases) == largest


def test_check_one_refuses_an_archive_that_is_too_thin(fair_task):
    with pytest.raises(Unfair, match="Check 1"):
        certify(fair_task.policy, fair_task.archive[:1], fair_task.cases)


def test_check_two_refuses_an_archive_that_fits_a_distant_policy(fair_task, monkeypatch):
    distant = replace(fair_task.policy, grace_days=14, scope="phase")
    monkeypatch.setattr(fairness, "fitting_policies", lambda parts: {fair_task.policy, distant})
    with pytest.raises(Unfair, match="Check 2"):
        certify(fair_task.policy, fair_task.archive, fair_task.cases)


def test_check_three_refuses_cases_that_let_a_wrong_policy_through(fair_task):
    with pytest.raises(Unfair, match="Check 3"):
        certify(fair_task.policy, fair_task.archive, fair_task.cases[:2])


def test_check_four_refuses_cases_that_turn_on_a_detail_the_archive_leaves_open(fair_task):
    def tidy(pair):
        lots = [replace(lot, pool=lot.pool and " ".join(lot.pool.split())) for lot in pair.request.lots]
        return ArchivedRun(pair.name, replace(pair.request, lots=tuple(lots)), pair.plan)

    with pytest.raises(Unfair, match=r"Check 4.*inner spaces"):
        certify(fair_task.policy, [tidy(pair) for pair in fair_task.archive], fair_task.cases)


def test_the_certificate_accounts_for_every_near_variant(fair_task):
    certificate = fair_task.certificate
    assert {*certificate.variants_contradicted, *certificate.open_variants} == set(near_variants(fair_task.policy))


def test_the_search_of_the_family_agrees_with_trying_policies_one_by_one(fair_task):
    parts = list(fairness._parts(fair_task.policy, fair_task.archive).values())[:30]
    fitting, rng = fitting_policies(parts), Random(0)

    def fits(policy):
        return all(is_optimal(Rules(policy).market(part.request), part.plan) for part in parts)

    answers = Counter()
    for _ in range(400):
        changes = {field: rng.choice(OPTIONS[field]) for field in rng.sample(list(OPTIONS), 2)}
        policy = canonical(replace(fair_task.policy, **changes))
        assert (policy in fitting) == fits(policy)
        answers[policy in fitting] += 1
    assert min(answers[True], answers[False]) > 20
    assert len(fitting) > 1
