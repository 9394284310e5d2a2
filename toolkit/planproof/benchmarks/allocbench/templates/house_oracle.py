"""An exact allocator for one policy with house rules, on numpy, OR-Tools and the copied modules beside it."""

from datetime import date
from typing import Any

from planproof_core.allocbench.house.plan_scoring import whole_table
from planproof_core.allocbench.house.problem import HouseProblem, Plan
from planproof_core.allocbench.language.conditions import Facts
from planproof_core.allocbench.language.rule import parse_rules
from planproof_core.allocbench.policy import KEYS, Policy, Price
from planproof_core.allocbench.request import Demand, Lot, Pin, Request, Row, day_of, rows_to_json
from planproof_core.allocbench.rules import Rules

POLICY: dict[str, Any] = {}

Json = dict[str, Any]
MOST_PLANS = 100_000  # scoring as many is still quicker than importing CP-SAT


def solve(request: Json) -> Json:
    problem = HouseProblem(Facts(request_of(request)), Rules(policy_of(POLICY)))
    return {"assignments": rows_to_json(problem.rows(best_plan(problem)))}


def best_plan(problem: HouseProblem) -> Plan:
    clauses = problem.clauses.values()
    if table := whole_table(problem, clauses, MOST_PLANS):
        return table.optima(table.total(clauses))[0]
    from planproof_core.allocbench.house.model import HouseModel

    return HouseModel(problem, clauses).minimise().plan


def policy_of(data: Json) -> Policy:
    keys: Json = {field: data[key] for field, key in KEYS.items()} | {"price": Price(*data["price"])}
    return Policy(**keys, late_price=data["latePrice"], rules=parse_rules(data["rules"], "POLICY"))


def request_of(data: Json) -> Request:
    config = data["config"]
    return Request(
        tuple(map(demand_of, data["demand"])),
        tuple(map(lot_of, data["supply"])),
        config["enforceSingleSupplier"],
        tuple(Pin(pin["phaseId"], pin["equipmentTypeId"], pin["supplierId"]) for pin in config["supplierPins"]),
        tuple(config["lockedPhaseIds"]),
        tuple(Row(row["demandId"], row["lotId"], row["quantity"]) for row in data["priorAssignments"]),
    )


def demand_of(row: Json) -> Demand:
    return Demand(
        id=row["id"],
        phase=row["phaseId"],
        site=row["siteId"],
        equipment=row["equipmentTypeId"],
        quantity=row["quantityRequired"],
        need_by=day_of(date.fromisoformat(row["needByDate"])),
        region=row.get("siteRegion"),
        programme=row.get("programme"),
    )


def lot_of(row: Json) -> Lot:
    return Lot(
        id=row["id"],
        equipment=row["equipmentTypeId"],
        supplier=row["supplierId"],
        quantity=row["quantityAvailable"],
        pool=row["inventoryPool"],
        cost=row["unitCost"],
        available=day_of(date.fromisoformat(row["availabilityDate"])),
        depot=row.get("depotRegion"),
        grade=row.get("grade"),
    )
