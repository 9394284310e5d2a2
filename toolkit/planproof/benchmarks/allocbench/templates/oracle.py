"""An exact allocator for one policy, on the standard library alone."""

import heapq
from collections import Counter
from datetime import date
from typing import Any, NamedTuple

POLICY: dict[str, Any] = {}

Json = dict[str, Any]
Flow = dict[tuple[int, int], int]  # units by (demand, lot)


class Problem(NamedTuple):
    """The unlocked demands of one equipment type, and its lots."""

    demands: list[Json]
    lots: list[Json]
    stock: list[int]
    arcs: dict[tuple[int, int], tuple[int, int]]  # lateness and price of each eligible (demand, lot)
    groups: list[str] | None  # for each demand, what it shares a supplier with


def solve(request: Json) -> Json:
    rows = locked_rows(request)
    for equipment in dict.fromkeys(demand["equipmentTypeId"] for demand in request["demand"]):
        problem = problem_of(request, equipment, POLICY)
        for (demand, lot), units in best_flow(problem).items():
            rows.append(
                {"demandId": problem.demands[demand]["id"], "lotId": problem.lots[lot]["id"], "quantity": units}
            )
    return {"assignments": rows}


def locked_rows(request: Json) -> list[Json]:
    locked = {demand["id"] for demand in request["demand"] if demand["phaseId"] in request["config"]["lockedPhaseIds"]}
    return [dict(row) for row in request["priorAssignments"] if row["demandId"] in locked]


def pool_usable(lot: Json, policy: Json) -> bool:
    text = (lot["inventoryPool"] or "").lower()
    name = " ".join((text.replace("-", " ").replace("_", " ") if policy["foldSeparators"] else text).split())
    return name not in policy["excludedPools"] if name else bool(policy["blankPoolUsable"])


def price_of(lot: Json, lots: list[Json], policy: Json) -> int | None:
    basis, percent = policy["price"]
    if lot["unitCost"] is not None or basis == "unusable":
        return None if lot["unitCost"] is None else int(lot["unitCost"])
    peers = [peer for peer in lots if peer["unitCost"] is not None]
    if policy["pricePopulation"] == "usable":
        peers = [peer for peer in peers if pool_usable(peer, policy)]
    if basis == "supplierMean":
        peers = [peer for peer in peers if peer["supplierId"] == lot["supplierId"]] or peers
    costs = sorted(peer["unitCost"] for peer in peers)
    if basis == "median":
        costs = costs[(len(costs) - 1) // 2 :][:1]
    return 0 if basis == "zero" or not costs else int(sum(costs) * percent // (100 * len(costs)))


def lateness_of(days_late: int, policy: Json) -> int:
    days: int = max(0, days_late - policy["graceDays"])
    return {"days": days, "weeks": (days + 6) // 7, "units": min(days, 1), "squared": days * days}[policy["lateness"]]


def problem_of(request: Json, equipment: str, policy: Json) -> Problem:
    config = request["config"]
    demands = [
        demand
        for demand in request["demand"]
        if demand["equipmentTypeId"] == equipment and demand["phaseId"] not in config["lockedPhaseIds"]
    ]
    lots = [lot for lot in request["supply"] if lot["equipmentTypeId"] == equipment]
    held: Counter[str] = Counter()
    for row in locked_rows(request):
        held[row["lotId"]] += row["quantity"]
    stock = [lot["quantityAvailable"] - held[lot["id"]] for lot in lots]
    prices = {j: price for j, lot in enumerate(lots) if stock[j] and (price := price_of(lot, lots, policy)) is not None}
    usable = [pool_usable(lot, policy) for lot in lots]
    arrives = [date.fromisoformat(lot["availabilityDate"]).toordinal() for lot in lots]
    pins = {pin["phaseId"]: pin["supplierId"] for pin in config["supplierPins"] if pin["equipmentTypeId"] == equipment}
    arcs: dict[tuple[int, int], tuple[int, int]] = {}
    for i, demand in enumerate(demands):
        due = date.fromisoformat(demand["needByDate"]).toordinal()
        in_time = [j for j in prices if policy["maxLateDays"] is None or arrives[j] - due <= policy["maxLateDays"]]
        eligible = [j for j in in_time if usable[j]]
        if demand["phaseId"] in pins:
            offered = in_time if policy["pin"] == "overridesPool" else eligible
            pinned = [j for j in offered if lots[j]["supplierId"] == pins[demand["phaseId"]]]
            eligible = pinned if pinned or policy["pin"] != "voidIfNoStock" else eligible
        arcs |= {(i, j): (lateness_of(arrives[j] - due, policy), prices[j]) for j in eligible}
    groups = [demand[f"{policy['scope']}Id"] for demand in demands] if config["enforceSingleSupplier"] else None
    return Problem(demands, lots, stock, arcs, groups)


def rank_of(problem: Problem, flow: Flow) -> tuple[int, int, int]:
    """Lower is better."""
    lateness, cost = (sum(units * problem.arcs[arc][aim] for arc, units in flow.items()) for aim in (0, 1))
    return -sum(flow.values()), lateness, cost


def best_flow(problem: Problem) -> Flow:
    """Best-first search: the best flow that ignores the open groups bounds every way of choosing their suppliers."""
    groups, suppliers = problem.groups, [lot["supplierId"] for lot in problem.lots]
    if groups is None:
        return cheapest_flow(problem, list(problem.arcs))
    queue: list[tuple[tuple[int, int, int], int, Flow, list[tuple[int, int]]]] = []
    branches, visited = [list(problem.arcs)], 0
    while True:
        for arcs in branches:
            flow = cheapest_flow(problem, arcs)
            visited += 1
            heapq.heappush(queue, (rank_of(problem, flow), -visited, flow, arcs))
        _, _, flow, arcs = heapq.heappop(queue)
        shares: dict[str, Counter[str]] = {}
        for (i, j), units in flow.items():
            shares.setdefault(groups[i], Counter())[suppliers[j]] += units
        strays = {group: share.total() - max(share.values()) for group, share in shares.items() if len(share) > 1}
        if not strays:
            return flow
        split = max(strays, key=strays.__getitem__)
        branches = [
            [(i, j) for i, j in arcs if groups[i] != split or suppliers[j] == supplier]
            for supplier in dict.fromkeys(suppliers[j] for i, j in arcs if groups[i] == split)
        ]


def cheapest_flow(problem: Problem, arcs: list[tuple[int, int]]) -> Flow:
    """Successive shortest paths. Each starts at a demand that is still short and ends at a lot that has stock left."""
    need, stock = [demand["quantityRequired"] for demand in problem.demands], list(problem.stock)
    # A path or a cycle changes the price of one unit at most, so this weight puts lateness first.
    weight = 1 + max((problem.arcs[arc][1] for arc in arcs), default=0)
    costs: list[dict[int, int]] = [{} for _ in need]
    for i, j in arcs:
        costs[i][j] = problem.arcs[i, j][0] * weight + problem.arcs[i, j][1]
    takers: list[dict[int, int]] = [{} for _ in stock]
    while True:
        to_demand = {i: 0 for i, units in enumerate(need) if units}
        to_lot: dict[int, int] = {}
        taken_by: dict[int, int] = {}
        given_up: dict[int, int] = {}
        waiting = dict.fromkeys(to_demand)
        while waiting:
            del waiting[i := next(iter(waiting))]
            for j, cost in costs[i].items():
                if j not in to_lot or to_demand[i] + cost < to_lot[j]:
                    to_lot[j], taken_by[j] = to_demand[i] + cost, i
                    for k in takers[j]:
                        if k not in to_demand or to_lot[j] - costs[k][j] < to_demand[k]:
                            to_demand[k], given_up[k], waiting[k] = to_lot[j] - costs[k][j], j, None
        end = min((j for j in to_lot if stock[j]), key=to_lot.__getitem__, default=None)
        if end is None:
            return {(i, j): units for j, shares in enumerate(takers) for i, units in shares.items()}
        path = [(taken_by[end], end, 1)]
        while (i := path[-1][0]) in given_up:
            path += [(i, given_up[i], -1), (taken_by[given_up[i]], given_up[i], 1)]
        units = min(need[i], stock[end], *(takers[j][k] for k, j, sign in path if sign < 0))
        need[i] -= units
        stock[end] -= units
        for k, j, sign in path:
            takers[j][k] = takers[j].get(k, 0) + sign * units
            if not takers[j][k]:
                del takers[j][k]
