"""Checks and prices a plan under house rules. On purpose, no code is shared with the language that solvers use."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import date, timedelta
from typing import NamedTuple

from planproof_core.allocbench.language.conditions import Condition
from planproof_core.allocbench.language.rule import HouseRule
from planproof_core.allocbench.request import Demand, Lot, Request, Row
from planproof_core.errors import Fault

_WEST_TO_EAST = {"pacific": 0, "mountain": 1, "central": 2, "eastern": 3}


class UnlockedRow(NamedTuple):
    """An unlocked row, with what the rules need to know of it."""

    row: Row
    demand: Demand
    lot: Lot
    stock: int  # the lot's, after locks
    price: int

    @property
    def units(self) -> int:
        return self.row.quantity

    @property
    def early(self) -> int:
        return self.demand.need_by - self.lot.available


class HouseChecker:
    """One plan under a policy's house rules."""

    def __init__(self, request: Request, rules: tuple[HouseRule, ...], lines: list[UnlockedRow]) -> None:
        self._request, self._rules, self._lines = request, rules, lines
        self._applied = [
            (rule, [line for line in lines if self._applies(rule, line)]) for rule in rules if not rule.target
        ]

    def breaches(self) -> Iterator[tuple[HouseRule, tuple[Row, ...]]]:
        """Each rule that is broken, with the rows at fault."""
        for rule, lines in self._applied:
            if at_fault := tuple(line.row for line in _breaking(rule, lines)):
                yield rule, at_fault

    def days_in_transit(self, line: UnlockedRow) -> int:
        return sum(rule.size for rule, lines in self._applied if rule.effect == "inTransit" and line in lines)

    def charges(self) -> int:
        """In cents."""
        return sum(
            sum(self._row_charge(rule, line) for line in lines) + 100 * rule.dollars * self._plan_count(rule, lines)
            for rule, lines in self._applied
        )

    def _applies(self, rule: HouseRule, line: UnlockedRow) -> bool:
        return self._meets(rule, line) and not any(
            other.effect == "exceptionTo" and other.target == rule.name and self._meets(other, line)
            for other in self._rules
        )

    def _meets(self, rule: HouseRule, line: UnlockedRow) -> bool:
        return all(self._holds(condition, line) for condition in rule.when)

    def _holds(self, condition: Condition, line: UnlockedRow) -> bool:
        demand, lot, (kind, text, number) = line.demand, line.lot, condition
        match kind:
            case "typeIs":
                return demand.equipment == text
            case "regionIs":
                return demand.region == text
            case "programmeIs":
                return demand.programme == text
            case "supplierIs":
                return lot.supplier == text
            case "poolIs":
                return re.sub(r"[\s_-]+", " ", (lot.pool or "").lower()).strip() == text
            case "gradeIs":
                return lot.grade == text
            case "depotIs":
                return lot.depot == text
            case "needsAtLeast":
                return demand.quantity >= number
            case "needsAtMost":
                return demand.quantity <= number
            case "holdsAtLeast":
                return lot.quantity >= number
            case "holdsAtMost":
                return lot.quantity <= number
            case "earlyByOver":
                return line.early > number
            case "quarterIs":
                return 3 * number - 2 <= (date(1970, 1, 1) + timedelta(demand.need_by)).month <= 3 * number
        return self._flag(kind, demand, lot) == bool(number)

    def _flag(self, kind: str, demand: Demand, lot: Lot) -> bool:
        demands, lots = self._request.demands, self._request.lots
        match kind:
            case "firstPhase":
                return demand.phase[-2:] == "-1"
            case "sameRegion":
                return demand.region == lot.depot
            case "arrivesLate":
                return demand.need_by < lot.available
            case "coversDemand":
                return demand.quantity <= lot.quantity
            case "typeIsScarce":
                wanted = sum(other.quantity for other in demands if other.equipment == lot.equipment)
                return sum(other.quantity for other in lots if other.equipment == lot.equipment) < 2 * wanted
            case "earliestAtSite":
                return not any(other.site == demand.site and other.need_by < demand.need_by for other in demands)
            case "largestOfSupplier":
                return not any(other.supplier == lot.supplier and other.quantity > lot.quantity for other in lots)
            case "oldestOfType":
                return not any(other.equipment == lot.equipment and other.available < lot.available for other in lots)
        raise Fault(f"The verifier has no check for the condition {kind}.")

    def _row_charge(self, rule: HouseRule, line: UnlockedRow) -> int:
        if rule.effect == "duty":
            return line.units * (line.price * rule.size // 100)
        count = {
            "surcharge": line.units,
            "discount": -line.units,
            "storageByFullWeek": line.units * len(range(7, line.early + 1, 7)),
            "storageByStartedWeek": line.units * len(range(0, line.early, 7)),
            "lateDayCharge": line.units * len(range(line.early, 0)),
            "rowCharge": 1,
            "rowTier": max(0, line.units - rule.size),
            "volumeRebate": -line.units if line.units >= rule.size else 0,
        }.get(rule.effect, 0)
        for other in self._rules:
            if other.target == rule.name and self._meets(other, line):
                count *= self._factor(other, line)
        return 100 * rule.dollars * count

    def _factor(self, amendment: HouseRule, line: UnlockedRow) -> int:
        site, depot = _WEST_TO_EAST.get(line.demand.region or ""), _WEST_TO_EAST.get(line.lot.depot or "")
        elsewhere = int(line.demand.region != line.lot.depot)
        return {
            "multiplies": amendment.size,
            "scalesByDistance": elsewhere if site is None or depot is None else abs(site - depot),
            "scalesByLotSize": line.lot.quantity,
            "scalesByLotCount": sum(lot.supplier == line.lot.supplier for lot in self._request.lots),
        }[amendment.effect]

    def _plan_count(self, rule: HouseRule, lines: list[UnlockedRow]) -> int:
        """How many times the plan as a whole pays the rule's dollars."""
        match rule.effect:
            case "deliveryCharge":
                return len({(line.lot.supplier, line.demand.site) for line in lines})
            case "supplierCharge":
                return len({line.lot.supplier for line in lines})
            case "kitRebate":
                return -sum(map(self._is_kit, _by(lines, lambda line: (line.demand.phase, line.lot.supplier))))
            case "leftoverCharge":
                opened = {line.lot.id: line.stock for line in lines}
                return sum(opened.values()) - _units(line for line in self._lines if line.lot.id in opened)
            case "splitCharge":
                return len(lines) - len({line.demand.id for line in lines})
            case "spreadCharge":
                return sum(map(_spread, _by(lines, lambda line: line.demand.site)))
            case "demandSpreadCharge":
                return sum(map(_spread, _by(lines, lambda line: line.demand.id)))
            case "tieredPrice":
                return sum(max(0, _units(own) - rule.size) for own in _by(lines, lambda line: line.lot.supplier))
        return 0

    def _is_kit(self, lines: list[UnlockedRow]) -> bool:
        given: Counter[str] = Counter()
        for line in lines:
            given[line.demand.id] += line.units
        kit = [demand for demand in self._request.demands if demand.phase == lines[0].demand.phase]
        return len(kit) > 1 and all(0 < given[demand.id] == demand.quantity for demand in kit)


def _breaking(rule: HouseRule, lines: list[UnlockedRow]) -> list[UnlockedRow]:
    size, demands, lots = rule.size, _by(lines, lambda line: line.demand.id), _by(lines, lambda line: line.lot.id)
    match rule.effect:
        case "barred":
            return lines
        case "shelfLife":
            return [line for line in lines if line.early > size]
        case "leastShipment":
            return [line for line in lines if line.units < size]
        case "packMultiple":
            return [line for line in lines if line.units % size]
        case "rowCap":
            return [line for line in lines if line.units > size]
        case "unitCap":
            return lines if _units(lines) > size else []
        case "holdBack":
            return [line for own in lots if own[0].stock - _units(own) < size for line in own]
        case "allOrNothing":
            return [line for own in demands if _units(own) < own[0].demand.quantity for line in own]
        case "oneSupplier":
            return [line for own in demands if len({line.lot.supplier for line in own}) > 1 for line in own]
    return []


def _spread(lines: list[UnlockedRow]) -> int:
    days = [line.lot.available for line in lines]
    return max(days) - min(days)


def _units(lines: Iterable[UnlockedRow]) -> int:
    return sum(line.units for line in lines)


def _by(lines: list[UnlockedRow], key: Callable[[UnlockedRow], Hashable]) -> list[list[UnlockedRow]]:
    groups = defaultdict(list)
    for line in lines:
        groups[key(line)].append(line)
    return list(groups.values())
