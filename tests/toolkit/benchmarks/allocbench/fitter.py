"""Fits a solver from a workspace alone: python fitter.py WORKSPACE.

It knows the shape of the family, and less than its ranges: pool names come from the archive, the cutoff is the latest
delivery seen, and any whole grace or percent is tried. It takes the first policy that fits. It uses none of the
factory's rules or solver, so that its success is evidence for the certificate and not an echo of it.
"""

import json
import sys
from datetime import date
from itertools import combinations, product
from pathlib import Path

from planproof.benchmarks.allocbench.templates import oracle

PRICES = [["zero", 100], *map(list, product(["median", "mean", "supplierMean"], range(100, 151)))]


def fit(workspace):
    runs = [json.loads(path.read_text()) for path in sorted((workspace / "archive").glob("*.json"))]
    evidence = [part for run in runs for part in _by_equipment(run)]
    evidence.sort(key=lambda part: len(part[0]["supply"]))
    for eligibility in _eligibilities(evidence):
        if not _fits(eligibility, evidence, aims=1):
            continue
        for lateness, grace in product(["days", "weeks", "units", "squared"], range(15)):
            timing = eligibility | {"lateness": lateness, "graceDays": grace}
            if not _fits(timing, evidence, aims=2):
                continue
            for price, population in product(
                PRICES if timing["price"][0] == "zero" else [timing["price"]], ["all", "usable"]
            ):
                policy = timing | {"price": price, "pricePopulation": population}
                if _fits(policy, evidence, aims=3):
                    return policy
    raise SystemExit("No policy fits the archive.")


def _by_equipment(run):
    request = run["request"]
    for equipment in sorted({demand["equipmentTypeId"] for demand in request["demand"]}):
        tables = {
            key: [row for row in request[key] if row["equipmentTypeId"] == equipment] for key in ("demand", "supply")
        }
        free = {row["id"] for row in tables["demand"] if row["phaseId"] not in request["config"]["lockedPhaseIds"]}
        yield request | tables, equipment, [row for row in run["response"]["assignments"] if row["demandId"] in free]


def _eligibilities(evidence):
    used, latest = [], 0
    for request, equipment, rows in evidence:
        by_id = {row["id"]: row for row in request["demand"] + request["supply"]}
        pinned = {pin["phaseId"] for pin in request["config"]["supplierPins"] if pin["equipmentTypeId"] == equipment}
        for row in rows:
            demand, lot = by_id[row["demandId"]], by_id[row["lotId"]]
            late = date.fromisoformat(lot["availabilityDate"]) - date.fromisoformat(demand["needByDate"])
            latest = max(latest, late.days)
            used += [] if demand["phaseId"] in pinned else [lot]
    spellings = {lot["inventoryPool"] or "" for request, _, _ in evidence for lot in request["supply"]}
    names = sorted({" ".join(text.lower().replace("-", " ").replace("_", " ").split()) for text in spellings} - {""})
    for count, fold, blank in product([3, 2, 1], [True, False], [False, True]):
        for excluded in combinations(names, count):
            pools = {"excludedPools": list(excluded), "foldSeparators": fold, "blankPoolUsable": blank}
            if all(oracle.pool_usable(lot, pools) for lot in used):
                for cutoff, basis, scope, pin in product(
                    [None, latest], ["zero", "unusable"], ["phase", "site"], ["hard", "voidIfNoStock", "overridesPool"]
                ):
                    rest = {"maxLateDays": cutoff, "price": [basis, 100], "scope": scope, "pin": pin}
                    yield pools | rest | {"lateness": "days", "graceDays": 0, "pricePopulation": "all"}


def _fits(policy, evidence, aims):
    for index, part in enumerate(evidence):
        if not _optimal(policy, *part, aims):
            evidence.insert(0, evidence.pop(index))
            return False
    return True


def _optimal(policy, request, equipment, rows, aims):
    problem = oracle.problem_of(request, equipment, policy)
    demands, lots = ({row["id"]: index for index, row in enumerate(table)} for table in (problem.demands, problem.lots))
    flow = {(demands[row["demandId"]], lots[row["lotId"]]): row["quantity"] for row in rows}
    if not flow.keys() <= problem.arcs.keys():
        return False
    if problem.groups:
        chosen = {(problem.groups[demand], problem.lots[lot]["supplierId"]) for demand, lot in flow}
        if len(chosen) > len(dict(chosen)):
            return False
    return oracle.rank_of(problem, flow)[:aims] == oracle.rank_of(problem, oracle.best_flow(problem))[:aims]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    source = Path(oracle.__file__).read_text()
    (folder / "allocator" / "solve.py").write_text(f"{source}\nPOLICY.update({fit(folder)!r})\n")
