"""The allocation optimum against one CP-SAT model of the whole request, and its time and memory at ten times the size.

    python perf/allocation.py [--baseline-seconds S]

Times are CPU seconds on one core, from a parsed request to a proved plan. Imports are left out on both sides.
"""

import argparse
import multiprocessing
import resource
import statistics
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from random import Random

import numpy as np

from planproof_core.allocbench.policy import Policy, Price
from planproof_core.allocbench.request import Demand, Lot, Request, Value, by_equipment
from planproof_core.allocbench.rules import Rules
from planproof_optimum.allocation.solver import solve

POLICY = Policy(("ops spare",), True, False, "days", 7, 90, Price("mean", 125), "usable", "phase", "hard")
TYPES = 5
TARGET = 20


def scenario(demands: int) -> Request:
    """Three lots a demand, a year of dates, about as much usable stock as demand, and no single-supplier rule."""
    rng = Random(demands)
    pools = ["general"] * 8 + ["Ops-Spare", None]
    return Request(
        tuple(
            Demand(f"d{i}", f"p{i // TYPES}", f"s{i // 20}", f"e{i % TYPES}", rng.randint(2, 28), rng.randrange(365))
            for i in range(demands)
        ),
        tuple(
            Lot(
                f"l{j}",
                f"e{j % TYPES}",
                f"v{rng.randrange(4)}",
                rng.randint(1, 12),
                rng.choice(pools),
                None if rng.random() < 0.15 else rng.randint(800_000, 1_600_000),
                rng.randrange(-30, 420),
            )
            for j in range(3 * demands)
        ),
    )


def ours(request: Request, repeats: int) -> tuple[Value, float]:
    times = []
    for _ in range(repeats):
        began = time.process_time()
        found = solve(request, POLICY)
        times.append(time.process_time() - began)
    assert found.proved
    return found.value, statistics.median(times)


def whole_request_cpsat(request: Request, seconds: float) -> tuple[Value | None, float]:
    """One model, solved in three stages because one weighted objective overflows. None if time ran out first."""
    from ortools.sat.python import cp_model

    began = time.process_time()
    model = cp_model.CpModel()
    variables, lateness, cost = [], [], []
    for part in by_equipment(request).values():
        market = Rules(POLICY).market(part)
        to_demand, from_lot = defaultdict(list), defaultdict(list)
        for demand, lot in np.argwhere(market.eligible).tolist():
            units = model.new_int_var(0, int(min(market.need[demand], market.stock[lot])), "")
            to_demand[demand].append(units)
            from_lot[lot].append(units)
            variables.append(units)
            lateness.append(int(market.aims[0][demand, lot]))
            cost.append(int(market.aims[1][lot]))
        for limits, rows in ((market.need, to_demand), (market.stock, from_lot)):
            for index, row in rows.items():
                model.add(cp_model.LinearExpr.sum(row) <= int(limits[index]))
    totals = []
    for weights in ([-1] * len(variables), lateness, cost):
        total = cp_model.LinearExpr.weighted_sum(variables, weights)
        model.minimize(total)
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2  # the whole LP, which is exact for a flow
        solver.parameters.max_time_in_seconds = max(0.01, seconds - (time.process_time() - began))
        if solver.solve(model) != cp_model.OPTIMAL:
            return None, time.process_time() - began
        totals.append(solver.value(total))
        model.add(total == totals[-1])
        model.clear_hints()  # type: ignore[no-untyped-call]
        for units in variables:
            model.add_hint(units, solver.value(units))
    return Value(-totals[0], totals[1], totals[2]), time.process_time() - began


def at_scale(demands: int) -> tuple[float, float]:
    """Seconds, and the peak MiB of a process that does nothing else."""
    _, seconds = ours(scenario(demands), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline-seconds", type=float, default=30)
    limit = parser.parse_args().baseline_seconds
    # First, because a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as alone:
        large_seconds, large_mib = alone.submit(at_scale, 5000).result()
    print(f"{'demands x lots':>16} {'planproof':>10} {'CP-SAT':>10} {'ratio':>8}  values")
    for demands in (25, 50, 100, 500):
        request = scenario(demands)
        value, seconds = ours(request, repeats=5)
        rival_value, rival_seconds = whole_request_cpsat(request, limit)
        if rival_value not in (None, value):
            sys.exit(f"The values differ at {demands} demands: {value} and {rival_value}.")
        ratio, over = rival_seconds / seconds, "" if rival_value else ">"
        print(
            f"{f'{demands} x {3 * demands}':>16} {seconds:>9.3f}s {f'{over}{rival_seconds:.2f}s':>10} "
            f"{f'{over}{ratio:.0f}x':>8}  {'the same' if rival_value else 'CP-SAT did not finish'}"
        )
    print(f"{'5000 x 15000':>16} {large_seconds:>9.3f}s, {large_mib:.0f} MiB at the peak")
    print(f"Target, {TARGET}x at 500 x 1500: {'met' if ratio >= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main()
