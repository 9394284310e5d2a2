import json
import threading
from dataclasses import asdict, replace
from pathlib import Path
from random import Random

import pytest

from planproof_allocator_verifier.check import Checker, read_rows
from planproof_core.allocbench.house.model import HouseModel
from planproof_core.allocbench.parser import parse_policy, parse_request
from planproof_core.allocbench.policy import OPTIONS, Policy, Price
from planproof_core.allocbench.request import (
    Demand,
    Lot,
    Request,
    Row,
    Value,
    by_equipment,
    request_to_json,
    rows_to_json,
)
from planproof_core.allocbench.rules import Rules
from planproof_core.errors import BadInput
from planproof_optimum.allocation import branch_and_bound, solver
from planproof_optimum.allocation.prover import AllocationProver
from tests.services.optimum.allocation.tiny import optima, tiny_problem
from tests.toolkit.benchmarks.allocbench.solvers import following

SAMPLES = Path(__file__).parents[3] / "samples" / "allocation"
PLAIN = Policy(("ops spare",), False, True, "days", 0, None, Price("mean", 150), "all", "phase", "hard")


def crowded(seed, demands, suppliers=4):
    """One type under the single-supplier rule, with scarce stock and costs that sum past 32 bits."""
    rng = Random(seed)
    return Request(
        tuple(Demand(f"d{i}", f"p{i}", "s", "gen", rng.randint(1, 9), rng.randrange(90)) for i in range(demands)),
        tuple(
            Lot(f"l{j}", "gen", f"s{j % suppliers}", rng.randint(1, 3), "", rng.randrange(10**9), rng.randrange(120))
            for j in range(demands * 5 // 2)
        ),
        single_supplier=True,
    )


def test_the_worked_example_comes_out_exactly():
    request, policy, expected = (
        json.loads((SAMPLES / f"{name}.json").read_text()) for name in ("request", "policy", "expected")
    )
    found = solver.solve(parse_request(request, "request"), parse_policy(policy, "policy"))
    assert {"assignments": rows_to_json(found.rows), **asdict(found.value)} == expected


def test_the_optimum_and_the_oracle_agree_with_brute_force_across_the_family():
    seen = {field: set() for field in OPTIONS if field != "excluded_pools"}
    for seed in range(400):
        request, policy = tiny_problem(seed)
        value, plans = optima(request, policy)
        found = solver.solve(request, policy)
        assert (found.proved, found.value) == (True, value), seed
        assert found.rows in plans, seed
        assert read_rows(following(policy)(request_to_json(request))["assignments"], request) in plans, seed
        for field, options in seen.items():
            options.add(getattr(policy, field))
    assert seen == {field: set(OPTIONS[field]) for field in seen}


def test_equipment_types_add_up():
    for seed in range(20):
        request, policy = tiny_problem(seed, types=("gen", "pdu"))
        parts = [optima(part, policy)[0] for part in by_equipment(request).values()]
        found = solver.solve(request, policy)
        Checker(request, policy).check(found.rows)
        assert found.value == sum(parts, Value())


@pytest.fixture
def handed_over(monkeypatch):
    """Makes branching give up after one flow. The event is set once CP-SAT takes over."""
    event, minimise = threading.Event(), HouseModel.minimise
    monkeypatch.setattr(solver, "MOST_FLOWS", 1)
    monkeypatch.setattr(HouseModel, "minimise", lambda model: event.set() or minimise(model))
    return event


@pytest.mark.parametrize("seed", range(6))
def test_cpsat_and_branching_prove_the_same_value(seed, handed_over):
    request, policy = crowded(seed, demands=6), replace(PLAIN, lateness=OPTIONS["lateness"][seed % 4])
    finished = solver.solve(request, policy)
    assert handed_over.is_set() and finished.proved
    assert finished.value.rank == branch_and_bound.best(Rules(policy).market(request)).score


def test_cpsat_finishes_a_search_under_locks_and_pins_as_brute_force_does(handed_over):
    for seed in range(400):
        request, policy = tiny_problem(seed)
        handed_over.clear()
        found = solver.solve(request, policy)
        if handed_over.is_set():
            assert found.proved and found.rows in optima(request, policy)[1], seed


def test_totals_too_large_for_cpsat_are_proved_by_branching(handed_over):
    request = crowded(1, demands=6)
    request = replace(request, lots=tuple(replace(lot, cost=lot.cost + 10**17) for lot in request.lots))
    assert solver.solve(request, PLAIN).proved
    assert not handed_over.is_set()


def test_a_stopped_search_gives_a_lawful_plan_and_a_true_bound():
    request = crowded(1, demands=7)
    stopped, best = solver.solve(request, PLAIN, lambda: True), solver.solve(request, PLAIN)
    Checker(request, PLAIN).check(stopped.rows)
    assert not stopped.proved
    assert stopped.bound.rank <= best.value.rank <= stopped.value.rank


def test_cpsat_stops_when_asked(handed_over):
    request = crowded(1, demands=60)
    start = branch_and_bound.search(Rules(PLAIN).market(request), most_flows=1)
    found = solver.solve(request, PLAIN, handed_over.is_set)
    assert handed_over.is_set()
    assert start.bound <= found.bound.rank < found.value.rank <= start.score


def test_only_proofs_are_cached():
    prover, request = AllocationProver(), crowded(1, demands=7)
    assert not prover.solve(request, PLAIN, abandoned=lambda: True).proved
    proof = prover.solve(request, PLAIN)
    assert proof.proved
    assert prover.solve(crowded(1, demands=7), PLAIN, abandoned=lambda: True) is proof


def test_one_cent_decides_beyond_the_precision_of_a_double():
    lots = tuple(Lot(f"l{cents}", "gen", "s", 10**6, "", 10**17 + cents, 0) for cents in (2, 1, 3))
    found = solver.solve(Request((Demand("d", "p", "s", "gen", 10**6, 0),), lots), PLAIN)
    assert (found.rows, found.value.cost) == ((Row("d", "l1", 10**6),), (10**17 + 1) * 10**6)


def test_a_placeholder_date_is_solved_exactly_or_refused():
    def request(count):
        lots = tuple(Lot(f"l{j}", "gen", "s", 1, "", j, 2_900_000 * (j % 2)) for j in range(count))
        return Request((Demand("d", "p", "s", "gen", count, 0),), lots)

    squared = replace(PLAIN, lateness="squared")
    assert solver.solve(request(10), squared).value == Value(10, 5 * 2_900_000**2, 45)
    assert solver.solve(request(3000), squared).value.lateness == 1500 * 2_900_000**2
    with pytest.raises(BadInput, match="placeholder dates"):
        solver.solve(replace(request(3000), single_supplier=True), squared)


@pytest.mark.parametrize("single_supplier", [False, True])
def test_a_request_with_no_demand_or_no_stock_has_the_empty_plan(single_supplier):
    demand, lot = Demand("d", "p", "s", "gen", 1, 0), Lot("l", "pdu", "s", 1, "", 1, 0)
    for demands, lots in (((), ()), ((demand,), ()), ((), (lot,)), ((demand,), (lot,))):
        found = solver.solve(Request(demands, lots, single_supplier), PLAIN)
        assert (found.rows, found.value, found.proved) == ((), Value(), True)
