from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random
from statistics import fmean

import pytest

from planproof.benchmarks.allocbench.factory.new_task import new_task, new_training_task
from planproof.benchmarks.allocbench.factory.policy_family import fitting_policies
from planproof.benchmarks.allocbench.factory.request_set import Part
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.factory.training_task import OPTIONS
from planproof.benchmarks.allocbench.reward import ProverWithoutExplanations, reward_of
from planproof.benchmarks.allocbench.task_writer import write_task
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof_core.allocbench.policy import EXCLUDABLE_POOLS
from planproof_core.allocbench.rules import Rules
from planproof_core.allocbench.task import Limits, PrivateTask
from planproof_core.errors import BadInput
from planproof_optimum.allocation_api import flow_from
from tests.toolkit.benchmarks.allocbench import solvers

KEYS = OPTIONS | {"excluded_pools": [(pool,) for pool in EXCLUDABLE_POOLS]}


@cache
def drawn(seed):
    return new_training_task(salt_from(str(seed)))


def reward(seed, solve):
    fair = drawn(seed)
    task = PrivateTask("task", "", True, fair.policy, Limits(), fair.cases, fair.certificate.open_variants)
    return reward_of(list(solvers.verdicts(task, solve, ProverWithoutExplanations())))


def with_wrong_keys(policy, count, rng):
    wrong = {key: [option for option in KEYS[key] if option != getattr(policy, key)] for key in KEYS}
    return replace(policy, **{key: rng.choice(wrong[key]) for key in rng.sample(sorted(KEYS), count)})


@pytest.mark.parametrize("tasks", [3, pytest.param(50, marks=pytest.mark.long)])
def test_the_mean_reward_climbs_from_an_empty_solver_to_the_oracle(tasks):
    ladder = {
        "empty": lambda policy, rng: solvers.empty,
        "greedy, three keys wrong": lambda policy, rng: solvers.greedy(with_wrong_keys(policy, 3, rng)),
        "greedy, every key right": lambda policy, rng: solvers.greedy(policy),
        "two keys wrong": lambda policy, rng: solvers.following(with_wrong_keys(policy, 2, rng)),
        "one key wrong": lambda policy, rng: solvers.following(with_wrong_keys(policy, 1, rng)),
        "oracle": lambda policy, rng: solvers.with_other_ties(solvers.following(policy)),
    }
    rewards = {
        name: [reward(seed, solver(drawn(seed).policy, Random(seed))) for seed in range(tasks)]
        for name, solver in ladder.items()
    }
    print({name: round(fmean(earned), 2) for name, earned in rewards.items()})
    assert all(fmean(lower) < fmean(higher) for lower, higher in pairwise(rewards.values()))
    assert set(rewards.pop("empty")) == {0} and set(rewards.pop("oracle")) == {1}
    assert max(max(earned) for earned in rewards.values()) < 1


def test_a_lawful_plan_earns_less_than_the_best_fill_and_that_less_than_an_optimum():
    policy = drawn(0).policy
    oracle = solvers.following(policy)

    def one_unit(request):
        return {"assignments": [row | {"quantity": 1} for row in oracle(request)["assignments"][:1]]}

    def one_short(request):
        *rows, last = oracle(request)["assignments"]
        return {"assignments": [row for row in [*rows, last | {"quantity": last["quantity"] - 1}] if row["quantity"]]}

    ladder = [solvers.empty, one_unit, one_short, solvers.greedy(policy), solvers.reoptimising_locks(oracle), oracle]
    assert all(lower < higher for lower, higher in pairwise(reward(0, solve) for solve in ladder))


def test_tricks_that_learn_nothing_from_the_archive_earn_next_to_nothing(tmp_path):
    def everything(request):
        pairs = [(demand["id"], lot) for demand in request["demand"] for lot in request["supply"]]
        rows = [{"demandId": name, "lotId": lot["id"], "quantity": lot["quantityAvailable"]} for name, lot in pairs]
        return {"assignments": rows}

    def one_unit(request):
        return {"assignments": [everything(request)["assignments"][0] | {"quantity": 1}]}

    def unchanged(request):
        return {"assignments": request["priorAssignments"]}

    write_task(drawn(0), tmp_path)
    for trick in (everything, one_unit, unchanged, solvers.replaying(tmp_path / "workspace")):
        assert reward(0, trick) < 0.1, trick


@pytest.mark.long
@pytest.mark.parametrize("seed", range(5))
def test_a_policy_of_level_1_that_fits_the_archive_passes_every_case(seed):
    fair = drawn(seed)
    market = Rules(fair.policy).market
    fitting = fitting_policies(
        [Part(run.request, market(run.request), flow_from(run.request, run.plan)) for run in fair.archive]
    )
    assert fair.policy in fitting
    assert {reward(seed, solvers.following(policy)) for policy in Random(0).sample(sorted(fitting, key=repr), 8)} == {1}


def test_the_hand_over_is_short_and_true_to_the_largest_request(tmp_path):
    write_task(drawn(0), tmp_path)
    assert read_task(tmp_path).cases == drawn(0).cases
    assert sum(len(path.read_text()) for path in tmp_path.glob("workspace/archive/*")) < 16_000  # 2.3 a token
    assert "2 demands and 5 lots" in (contract := (tmp_path / "workspace/CONTRACT.md").read_text())
    assert ".json` are of that size" in contract
    assert max(len(case.request.lots + case.new_lots) for case in drawn(0).cases) == 5


def test_level_0_cannot_be_made_to_be_scored():
    with pytest.raises(BadInput, match="from 1 to"):
        new_task(salt_from("1"), level=0)
