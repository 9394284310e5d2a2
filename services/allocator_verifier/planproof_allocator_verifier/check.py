"""Checks a plan against the rules, and values it. On purpose, no code is shared with the solver's model."""

import re
import reprlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from planproof_allocator_verifier.house_check import HouseChecker, UnlockedRow
from planproof_core.allocbench.language.rule import rule_words
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Demand, Lot, Request, Row, Value
from planproof_core.allocbench.verdict import Failed

_KEYS = {"demandId", "lotId", "quantity"}
_BEYOND_ANY_LOT = 2**63


def read_rows(assignments: Any, request: Request) -> tuple[Row, ...]:
    """Rule 1: the sorted rows of a response's `assignments`, as parsed from JSON."""
    if not isinstance(assignments, list):
        raise Failed("check", "row", f"assignments must be a list, not {reprlib.repr(assignments)}.")
    known = {"demandId": {demand.id for demand in request.demands}, "lotId": {lot.id for lot in request.lots}}
    rows: dict[tuple[str, str], Row] = {}
    for index, raw in enumerate(assignments):
        where = f"assignments[{index}]"
        if not isinstance(raw, dict) or raw.keys() != _KEYS:
            raise Failed(
                "check", "row", f"{where} must have exactly demandId, lotId and quantity, not {reprlib.repr(raw)}."
            )
        for key, ids in known.items():
            if not isinstance(raw[key], str) or raw[key] not in ids:
                raise Failed("check", "row", f"{where} has the unknown {key} {reprlib.repr(raw[key])}.")
        quantity = raw["quantity"]
        if type(quantity) is not int or quantity <= 0:
            raise Failed("check", "row", f"{where}: quantity must be a positive int, not {reprlib.repr(quantity)}.")
        if quantity >= _BEYOND_ANY_LOT:
            raise Failed("check", "quantity", f"{where} takes {reprlib.repr(quantity)} units, more than any lot has.")
        row = Row(raw["demandId"], raw["lotId"], quantity)
        if (earlier := rows.setdefault((row.demand, row.lot), row)) is not row:
            raise Failed("check", "row", f"{where} gives {row.lot} to {row.demand} a second time.", (earlier, row))
    return tuple(sorted(rows.values()))


class Checker:
    def __init__(self, request: Request, policy: Policy) -> None:
        self._request, self._policy = request, policy
        self._demands = {demand.id: demand for demand in request.demands}
        self._lots = {lot.id: lot for lot in request.lots}
        self._pins = {(pin.phase, pin.equipment): pin.supplier for pin in request.pins}
        self._locked_rows = {row for row in request.prior if self._is_locked(row)}
        self._held = _totals(self._locked_rows, lambda row: row.lot)

    def check(self, rows: tuple[Row, ...]) -> None:
        """Raise `Failed` at the first rule that the rows break."""
        self._check_equipment(rows)
        self._check_quantities(rows)
        self._check_locks(rows)
        free = [row for row in rows if not self._is_locked(row)]
        self._check_eligibility(free)
        if self._request.single_supplier:
            self._check_single_supplier(free)
        for rule, at_fault in HouseChecker(self._request, self._policy.rules, self._lines(free)).breaches():
            raise Failed("check", "house-rule", f"The plan breaks {rule.name}. {rule_words(rule)}", at_fault)

    def value(self, rows: Iterable[Row]) -> Value:
        lines = self._lines(row for row in rows if not self._is_locked(row))
        house = HouseChecker(self._request, self._policy.rules, lines)
        fill = sum(line.units for line in lines)
        lateness = sum(line.units * self._lateness(house.days_in_transit(line) - line.early) for line in lines)
        cost = sum(line.units * line.price for line in lines) + house.charges()
        dollars = self._policy.late_price
        return Value(fill, lateness, cost) if dollars is None else Value(fill, 0, cost + 100 * dollars * lateness)

    def _lines(self, rows: Iterable[Row]) -> list[UnlockedRow]:
        lots = ((row, self._lots[row.lot]) for row in rows)
        return [
            UnlockedRow(row, self._demands[row.demand], lot, lot.quantity - self._held[lot.id], self._price(lot))
            for row, lot in lots
        ]

    def _check_equipment(self, rows: tuple[Row, ...]) -> None:
        if wrong := tuple(row for row in rows if self._demands[row.demand].equipment != self._lots[row.lot].equipment):
            message = f"{wrong[0].lot} is not of the equipment type that {wrong[0].demand} asks for."
            raise Failed("check", "equipment", message, wrong)

    def _check_quantities(self, rows: tuple[Row, ...]) -> None:
        for name, units in _totals(rows, lambda row: row.demand).items():
            if units > (required := self._demands[name].quantity):
                message = f"{name} gets {units} units but requires {required}."
                raise Failed("check", "quantity", message, tuple(row for row in rows if row.demand == name))
        for name, units in _totals(rows, lambda row: row.lot).items():
            if units > (available := self._lots[name].quantity):
                message = f"{name} gives {units} units but has {available}."
                raise Failed("check", "quantity", message, tuple(row for row in rows if row.lot == name))

    def _check_locks(self, rows: tuple[Row, ...]) -> None:
        if moved := tuple(sorted(self._locked_rows ^ {row for row in rows if self._is_locked(row)})):
            phase = self._demands[moved[0].demand].phase
            raise Failed("check", "lock", f"{phase} is locked, but its rows differ from priorAssignments.", moved)

    def _check_eligibility(self, rows: list[Row]) -> None:
        objections = [(row, found) for row in rows if (found := self._objection(row))]
        if objections:
            row, (rule, reason) = objections[0]
            at_fault = tuple(other for other, (broken, _) in objections if broken == rule)
            raise Failed("check", rule, f"{row.demand} cannot take {row.lot}: {reason}.", at_fault)

    def _check_single_supplier(self, rows: list[Row]) -> None:
        groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
        for row in rows:
            demand = self._demands[row.demand]
            groups[demand.phase if self._policy.scope == "phase" else demand.site, demand.equipment].append(row)
        for (place, equipment), members in groups.items():
            if len(suppliers := sorted({self._lots[row.lot].supplier for row in members})) > 1:
                message = f"{place} gets {equipment} from {' and '.join(suppliers)}."
                raise Failed("check", "single-supplier", message, tuple(members))

    def _objection(self, row: Row) -> tuple[str, str] | None:
        demand, lot = self._demands[row.demand], self._lots[row.lot]
        pinned = self._pins.get((demand.phase, demand.equipment))
        if pinned is not None and self._policy.pin == "voidIfNoStock" and not self._can_supply(pinned, demand):
            pinned = None
        if pinned is not None and lot.supplier != pinned:
            return "pin", f"it is pinned to {pinned}"
        return self._ineligible(demand, lot, test_pool=pinned is None or self._policy.pin != "overridesPool")

    def _can_supply(self, supplier: str, demand: Demand) -> bool:
        return any(
            (lot.supplier, lot.equipment) == (supplier, demand.equipment)
            and lot.quantity > self._held[lot.id]
            and not self._ineligible(demand, lot, test_pool=True)
            for lot in self._request.lots
        )

    def _ineligible(self, demand: Demand, lot: Lot, test_pool: bool) -> tuple[str, str] | None:
        if test_pool and not self._pool_usable(lot):
            return "pool", f"its pool {lot.pool!r} is not usable"
        if lot.cost is None and self._policy.price.basis == "unusable":
            return "price", "it has no cost"
        late, cutoff = lot.available - demand.need_by, self._policy.max_late_days
        if cutoff is not None and late > cutoff:
            return "cutoff", f"it is {late} days late and the most allowed is {cutoff}"
        return None

    def _is_locked(self, row: Row) -> bool:
        return self._demands[row.demand].phase in self._request.locked_phases

    def _pool_usable(self, lot: Lot) -> bool:
        gaps = r"[\s_-]+" if self._policy.fold_separators else r"\s+"
        name = re.sub(gaps, " ", (lot.pool or "").lower()).strip()
        return self._policy.blank_pool_usable if name == "" else name not in self._policy.excluded_pools

    def _lateness(self, days_late: int) -> int:
        days = max(0, days_late - self._policy.grace_days)
        return {"days": days, "weeks": -(-days // 7), "units": int(days > 0), "squared": days**2}[self._policy.lateness]

    def _price(self, lot: Lot) -> int:
        if lot.cost is not None:
            return lot.cost
        basis, percent = self._policy.price.basis, self._policy.price.percent
        peers = [
            (peer.cost, peer.supplier)
            for peer in self._request.lots
            if peer.equipment == lot.equipment
            and peer.cost is not None
            and (self._policy.price_population == "all" or self._pool_usable(peer))
        ]
        own = [cost for cost, supplier in peers if supplier == lot.supplier]
        costs = own if basis == "supplierMean" and own else [cost for cost, _ in peers]
        if not costs or basis in ("zero", "unusable"):
            return 0
        if basis == "median":
            return sorted(costs, reverse=True)[len(costs) // 2] * percent // 100
        return sum(costs) * percent // (100 * len(costs))


def _totals(rows: Iterable[Row], key: Callable[[Row], str]) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in rows:
        totals[key(row)] += row.quantity
    return totals
