"""The effects of house rules. Each is one function, with its words and the values that it takes above it.

An effect sees only the rule's matches, one group at a time if it has a `per`. Locked rows are never among them.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal, TypeAlias

from planproof_core.allocbench.language.ledger import Pairing, PlanLedger
from planproof_core.allocbench.request import Demand, Lot

Apply: TypeAlias = Callable[[PlanLedger, list[Pairing], int], None]  # the last argument is the rule's size
Family: TypeAlias = Literal["limit", "row price", "plan price"]

ROUND_DOLLARS = tuple(step * 10**power for power in range(5) for step in (10, 15, 20, 30, 40, 50, 75))
_A_UNIT = (750, 1000, 1500, 2000)
_ONCE = (2000, 3000, 4000, 5000)
_A_WEEK = (200, 300, 400, 500)
_A_DAY = (100, 150, 200, 300)
_GROUP_KEYS: dict[str, Callable[[Demand, Lot], str]] = {
    "demand": lambda demand, _: demand.id,
    "phase": lambda demand, _: demand.phase,
    "site": lambda demand, _: demand.site,
    "type": lambda demand, _: demand.equipment,
    "lot": lambda _, lot: lot.id,
    "supplier": lambda _, lot: lot.supplier,
}


@dataclass(frozen=True, slots=True)
class Effect:
    """A rule has `dollars` or a `size` only if its effect lists some. They are what generated tasks draw from."""

    apply: Apply
    words: str
    family: Family
    dollars: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()
    size_key: str = "units"  # the size's key in policy.json
    by_the_unit: bool = False  # it treats each unit alone, so a flow can carry it
    needs_two_rows: bool = False  # it can do nothing where only one pair matches
    mistaken_for: tuple[str, ...] = ()  # effects that an archive must tell it from
    per: str = ""  # what it is counted over: "supplier site" is each supplier at each site, and "" the whole plan
    not_per: tuple[str, ...] = ()  # groupings that an archive must tell that from


EFFECTS: dict[str, Effect] = {}  # their order decides what a seed draws
READINGS: dict[str, Effect] = {}  # those, and their wrong groupings, which no policy can name


def groups(per: str, numbers: Iterable[int], pairs: Sequence[tuple[Demand, Lot]]) -> list[list[int]]:
    """The pairs with those numbers, in groups that are counted together."""
    keys = [_GROUP_KEYS[name] for name in per.split()]
    found: dict[tuple[str, ...], list[int]] = {}
    for number in numbers:
        found.setdefault(tuple([key(*pairs[number]) for key in keys]), []).append(number)
    return list(found.values())


def regrouped(effect: str, per: str) -> str:
    """The name of a wrong grouping."""
    return f"{effect} per {per or 'plan'}"


def _effect(name: str, family: Family, words: str, **traits: Any) -> Callable[[Apply], Apply]:
    def register(apply: Apply) -> Apply:
        EFFECTS[name] = READINGS[name] = effect = Effect(apply, words, family, **traits)
        READINGS.update({regrouped(name, per): replace(effect, per=per) for per in effect.not_per})
        return apply

    return register


def _pairs(matches: list[Pairing]) -> list[int]:
    return [match.pair for match in matches]


@_effect("barred", "limit", "the lot is barred", by_the_unit=True)
def _barred(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    ledger.barred.update(_pairs(matches))


@_effect(
    "shelfLife",
    "limit",
    "a lot over {size} days early is barred",
    sizes=(21, 28, 35),
    size_key="days",
    by_the_unit=True,
)
def _shelf_life(ledger: PlanLedger, matches: list[Pairing], days: int) -> None:
    ledger.barred.update(match.pair for match in matches if match.days_early > days)


@_effect("holdBack", "limit", "such rows leave {size} of a lot's units untaken", sizes=(1, 2), per="lot")
def _hold_back(ledger: PlanLedger, rows: list[Pairing], units: int) -> None:
    ledger.limit(ledger.units(_pairs(rows)), max(0, rows[0].stock - units))


@_effect("leastShipment", "limit", "a row has at least {size} units", sizes=(2, 3), mistaken_for=("packMultiple",))
def _least_shipment(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    for match in matches:
        ledger.limit(ledger.reaches([match.pair]) - ledger.reaches([match.pair], units), 0)


@_effect("packMultiple", "limit", "a row is a multiple of {size} units", sizes=(2, 3), mistaken_for=("leastShipment",))
def _pack_multiple(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    for match in matches:
        ledger.limit(ledger.remainder(match.pair, units), 0)


@_effect("allOrNothing", "limit", "such rows fill a demand wholly or not at all", per="demand")
def _all_or_nothing(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    ledger.limit(ledger.reaches(_pairs(rows)) - ledger.reaches(_pairs(rows), rows[0].demand.quantity), 0)


@_effect(
    "oneSupplier",
    "limit",
    "a demand's such rows share one supplier",
    needs_two_rows=True,
    per="demand",
    not_per=("phase", "type", "site type"),
)
def _one_supplier(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    suppliers = dict.fromkeys(row.lot.supplier for row in rows)
    ledger.limit(sum(ledger.reaches([row.pair for row in rows if row.lot.supplier == own]) for own in suppliers), 1)


@_effect(
    "unitCap",
    "limit",
    "such rows carry at most {size} units in the whole plan",
    sizes=(3, 4, 5),
    mistaken_for=("rowCap",),
    not_per=("site", "phase", "type", "supplier", "demand", "lot"),
)
def _unit_cap(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    ledger.limit(ledger.units(_pairs(matches)), units)


@_effect("rowCap", "limit", "a row has at most {size} units", sizes=(2, 3, 4), mistaken_for=("unitCap",))
def _row_cap(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    for match in matches:
        ledger.limit(ledger.units([match.pair]), units)


@_effect(
    "inTransit", "limit", "lateness counts {size} days in transit", sizes=(7, 14), size_key="days", by_the_unit=True
)
def _in_transit(ledger: PlanLedger, matches: list[Pairing], days: int) -> None:
    for match in matches:
        ledger.delays[match.pair] += days


@_effect(
    "surcharge",
    "row price",
    "each unit costs {dollars} more",
    dollars=_A_UNIT,
    by_the_unit=True,
    mistaken_for=("rowCharge",),
)
def _surcharge(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.prices[match.pair] += match.cents


@_effect("discount", "row price", "each unit costs {dollars} less", dollars=_A_UNIT, by_the_unit=True)
def _discount(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.prices[match.pair] -= match.cents


@_effect("duty", "row price", "each unit costs {size}% more", sizes=(3, 4, 5), size_key="percent", by_the_unit=True)
def _duty(ledger: PlanLedger, matches: list[Pairing], percent: int) -> None:
    for match in matches:
        ledger.prices[match.pair] += match.price * percent // 100


@_effect(
    "storageByFullWeek",
    "row price",
    "each unit costs {dollars} for each full week that it is early",
    dollars=_A_WEEK,
    by_the_unit=True,
    mistaken_for=("storageByStartedWeek",),
)
def _storage_by_full_week(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.prices[match.pair] += match.cents * (max(0, match.days_early) // 7)


@_effect(
    "storageByStartedWeek",
    "row price",
    "each unit costs {dollars} for each week, or part of one, that it is early",
    dollars=_A_WEEK,
    by_the_unit=True,
    mistaken_for=("storageByFullWeek",),
)
def _storage_by_started_week(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.prices[match.pair] += match.cents * ((max(0, match.days_early) + 6) // 7)


@_effect(
    "lateDayCharge",
    "row price",
    "each unit costs {dollars} for each day past the need",
    dollars=_A_DAY,
    by_the_unit=True,
)
def _late_day_charge(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.prices[match.pair] += match.cents * max(0, -match.days_early)


@_effect("rowCharge", "row price", "each row costs {dollars}", dollars=_ONCE, mistaken_for=("surcharge", "splitCharge"))
def _row_charge(ledger: PlanLedger, matches: list[Pairing], _: int) -> None:
    for match in matches:
        ledger.charge(match.cents * ledger.reaches([match.pair]))


@_effect(
    "volumeRebate",
    "row price",
    "a row of {size} units or more costs {dollars} a unit less",
    dollars=_A_UNIT,
    sizes=(3, 4),
)
def _volume_rebate(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    for match in matches:
        earning = units * ledger.reaches([match.pair], units) + ledger.excess(ledger.units([match.pair]) - units)
        ledger.charge(-match.cents * earning)


@_effect(
    "rowTier",
    "row price",
    "each unit beyond a row's first {size} costs {dollars} more",
    dollars=_A_UNIT,
    sizes=(2, 3),
    mistaken_for=("tieredPrice",),
)
def _row_tier(ledger: PlanLedger, matches: list[Pairing], units: int) -> None:
    for match in matches:
        ledger.charge(match.cents * ledger.excess(ledger.units([match.pair]) - units))


@_effect(
    "supplierCharge",
    "plan price",
    "each supplier that sends such rows costs {dollars}",
    dollars=_ONCE,
    mistaken_for=("rowCharge", "deliveryCharge"),
    per="supplier",
    not_per=("", "site", "supplier phase", "supplier type", "lot"),
)
@_effect(
    "deliveryCharge",
    "plan price",
    "each supplier costs {dollars} for each site that it sends such rows to",
    dollars=_ONCE,
    mistaken_for=("rowCharge", "supplierCharge"),
    per="supplier site",
    not_per=("", "site", "supplier phase", "supplier site type"),
)
def _charge_if_used(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    ledger.charge(rows[0].cents * ledger.reaches(_pairs(rows)))


@_effect(
    "kitRebate",
    "plan price",
    "a phase of two or more demands earns {dollars} if one supplier's such rows fill them all",
    dollars=_ONCE,
    needs_two_rows=True,
    per="phase supplier",
)
def _kit_rebate(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    demands = list({match.demand.id: match.demand.quantity for match in rows}.values())
    if len(demands) == rows[0].kit > 1:
        ledger.charge(-rows[0].cents * ledger.reaches(_pairs(rows), sum(demands)))


@_effect(
    "leftoverCharge",
    "plan price",
    "a lot that such a row opens costs {dollars} for each unit left in it",
    dollars=_A_UNIT,
    per="lot",
)
def _leftover_charge(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    left = rows[0].stock * ledger.reaches(_pairs(rows)) - ledger.units(rows[0].takers)
    ledger.charge(rows[0].cents * ledger.excess(left))


@_effect(
    "splitCharge",
    "plan price",
    "a demand costs {dollars} for each such row after its first",
    dollars=_ONCE,
    mistaken_for=("rowCharge",),
    needs_two_rows=True,
    per="demand",
    not_per=("phase", "site", "type"),
)
def _split_charge(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    ledger.charge(rows[0].cents * (sum(ledger.reaches([row.pair]) for row in rows) - ledger.reaches(_pairs(rows))))


@_effect(
    "demandSpreadCharge",
    "plan price",
    "a demand costs {dollars} for each day from the first to the last arrival of such rows",
    dollars=_A_DAY,
    mistaken_for=("spreadCharge",),
    needs_two_rows=True,
    per="demand",
    not_per=("phase", "type"),
)
@_effect(
    "spreadCharge",
    "plan price",
    "a site costs {dollars} for each day from the first to the last arrival of such rows",
    dollars=_A_DAY,
    mistaken_for=("demandSpreadCharge",),
    needs_two_rows=True,
    per="site",
    not_per=("", "phase", "site type"),
)
def _spread_charge(ledger: PlanLedger, rows: list[Pairing], _: int) -> None:
    """The days between two neighbouring arrivals count when some row lies on each side of them."""
    for day, following in pairwise(sorted({row.lot.available for row in rows})):
        before = ledger.reaches([row.pair for row in rows if row.lot.available <= day])
        after = ledger.reaches([row.pair for row in rows if row.lot.available > day])
        ledger.charge(rows[0].cents * (following - day) * (before + after - ledger.reaches(_pairs(rows))))


@_effect(
    "tieredPrice",
    "plan price",
    "each unit of such rows beyond a supplier's first {size} costs {dollars} more",
    dollars=_A_UNIT,
    sizes=(2, 3, 4),
    mistaken_for=("rowTier",),
    per="supplier",
    not_per=("", "supplier site", "supplier phase", "supplier type", "lot"),
)
def _tiered_price(ledger: PlanLedger, rows: list[Pairing], units: int) -> None:
    ledger.charge(rows[0].cents * ledger.excess(ledger.units(_pairs(rows)) - units))
