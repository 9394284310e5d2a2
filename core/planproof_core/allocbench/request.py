"""An allocation request, the rows of a plan, and what a plan achieves."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from planproof_core.errors import BadInput

OBJECTIVE = "timelineRisk"
MOST_UNITS = 10**12
MOST_CENTS = 10**18  # 150% of it still fits in 64 bits
_EPOCH = date(1970, 1, 1).toordinal()


@dataclass(frozen=True, slots=True)
class Demand:
    id: str
    phase: str
    site: str
    equipment: str
    quantity: int
    need_by: int  # days since 1970-01-01
    region: str | None = None  # only house rules read this and the next
    programme: str | None = None


@dataclass(frozen=True, slots=True)
class Lot:
    id: str
    equipment: str
    supplier: str
    quantity: int  # units that prior rows hold included
    pool: str | None
    cost: int | None  # cents a unit
    available: int  # days since 1970-01-01
    depot: str | None = None  # the depot's region. Only house rules read this and the next
    grade: str | None = None


@dataclass(frozen=True, slots=True)
class Pin:
    phase: str
    equipment: str
    supplier: str


@dataclass(frozen=True, slots=True, order=True)
class Row:
    demand: str
    lot: str
    quantity: int


@dataclass(frozen=True, slots=True)
class Request:
    demands: tuple[Demand, ...]
    lots: tuple[Lot, ...]
    single_supplier: bool = False
    pins: tuple[Pin, ...] = ()
    locked_phases: tuple[str, ...] = ()
    prior: tuple[Row, ...] = ()


@dataclass(frozen=True, slots=True)
class Value:
    """What the unlocked rows of a plan achieve."""

    fill: int = 0
    lateness: int = 0
    cost: int = 0

    @property
    def rank(self) -> tuple[int, int, int]:
        """Lower is better."""
        return -self.fill, self.lateness, self.cost

    def __add__(self, other: "Value") -> "Value":
        return Value(self.fill + other.fill, self.lateness + other.lateness, self.cost + other.cost)


@dataclass(frozen=True, slots=True)
class Allocation:
    """The best plan found. It is an optimum only when `proved`, and then `bound` equals `value`."""

    rows: tuple[Row, ...]
    value: Value
    bound: Value
    proved: bool


def day_of(when: date) -> int:
    return when.toordinal() - _EPOCH


def date_of(day: int) -> date:
    return date.fromordinal(day + _EPOCH)


def normalise_pool(pool: str | None, fold_separators: bool) -> str:
    name = (pool or "").lower()
    if fold_separators:
        name = name.replace("-", " ").replace("_", " ")
    return " ".join(name.split())


def by_equipment(request: Request) -> dict[str, Request]:
    """One request for each equipment type in demand. Only house rules link two types."""
    demands: dict[str, list[Demand]] = {}
    for demand in request.demands:
        demands.setdefault(demand.equipment, []).append(demand)
    lots: dict[str, list[Lot]] = {equipment: [] for equipment in demands}
    for lot in request.lots:
        lots.get(lot.equipment, []).append(lot)
    return {
        equipment: Request(
            tuple(wanted),
            tuple(lots[equipment]),
            request.single_supplier,
            tuple(pin for pin in request.pins if pin.equipment == equipment),
            request.locked_phases,
            rows_of(request.prior, wanted),
        )
        for equipment, wanted in demands.items()
    }


def rows_of(rows: Iterable[Row], demands: Iterable[Demand]) -> tuple[Row, ...]:
    ids = {demand.id for demand in demands}
    return tuple(row for row in rows if row.demand in ids)


def rows_to_json(rows: Iterable[Row]) -> list[dict[str, Any]]:
    return [{"demandId": row.demand, "lotId": row.lot, "quantity": row.quantity} for row in rows]


def request_to_json(request: Request) -> dict[str, Any]:
    return {
        "config": {
            "objective": OBJECTIVE,
            "enforceSingleSupplier": request.single_supplier,
            "supplierPins": [
                {"phaseId": pin.phase, "equipmentTypeId": pin.equipment, "supplierId": pin.supplier}
                for pin in request.pins
            ],
            "lockedPhaseIds": list(request.locked_phases),
        },
        "demand": [
            {
                "id": demand.id,
                "phaseId": demand.phase,
                "siteId": demand.site,
                "equipmentTypeId": demand.equipment,
                "quantityRequired": demand.quantity,
                "needByDate": date_of(demand.need_by).isoformat(),
                **_stated(siteRegion=demand.region, programme=demand.programme),
            }
            for demand in request.demands
        ],
        "supply": [
            {
                "id": lot.id,
                "equipmentTypeId": lot.equipment,
                "supplierId": lot.supplier,
                "quantityAvailable": lot.quantity,
                "inventoryPool": lot.pool,
                "unitCost": lot.cost,
                "availabilityDate": date_of(lot.available).isoformat(),
                **_stated(depotRegion=lot.depot, grade=lot.grade),
            }
            for lot in request.lots
        ],
        "priorAssignments": rows_to_json(request.prior),
    }


def _stated(**labels: str | None) -> dict[str, str]:
    return {key: label for key, label in labels.items() if label is not None}


def validated(request: Request, source: str) -> Request:
    """The request, if it obeys the contract. The error names the first row and field that does not."""
    for check in (_demand_faults, _lot_faults, _pin_faults, _prior_faults):
        for fault in check(request):
            raise BadInput(f"{source}: {fault}.")
    return request


def _range_faults(row: str, field: str, number: int, low: int, high: int) -> Iterable[str]:
    if not low <= number <= high:
        yield f"{row}, {field}: must be from {low} to {high}, not {number}"


def _date_faults(row: str, field: str, day: int) -> Iterable[str]:
    return _range_faults(row, field, day, day_of(date.min), day_of(date.max))


def _id_faults(table: str, rows: Sequence[Demand | Lot]) -> Iterable[str]:
    first: dict[str, int] = {}
    for index, row in enumerate(rows):
        if first.setdefault(row.id, index) != index:
            yield f"{table}[{index}], id: {row.id!r} is already the id of {table}[{first[row.id]}]"


def _demand_faults(request: Request) -> Iterable[str]:
    yield from _id_faults("demand", request.demands)
    sites: dict[str, str] = {}
    owners: dict[tuple[str, str], str] = {}
    for index, demand in enumerate(request.demands):
        row = f"demand[{index}] ({demand.id!r})"
        yield from _range_faults(row, "quantityRequired", demand.quantity, 0, MOST_UNITS)
        yield from _date_faults(row, "needByDate", demand.need_by)
        if (site := sites.setdefault(demand.phase, demand.site)) != demand.site:
            yield f"{row}, siteId: phase {demand.phase!r} is already at {site!r}"
        if (owner := owners.setdefault((demand.phase, demand.equipment), demand.id)) != demand.id:
            yield f"{row}, equipmentTypeId: phase {demand.phase!r} already asks for {demand.equipment!r} in {owner!r}"


def _lot_faults(request: Request) -> Iterable[str]:
    yield from _id_faults("supply", request.lots)
    for index, lot in enumerate(request.lots):
        row = f"supply[{index}] ({lot.id!r})"
        yield from _range_faults(row, "quantityAvailable", lot.quantity, 0, MOST_UNITS)
        yield from _range_faults(row, "unitCost", lot.cost or 0, 0, MOST_CENTS)
        yield from _date_faults(row, "availabilityDate", lot.available)


def _pin_faults(request: Request) -> Iterable[str]:
    first: dict[tuple[str, str], int] = {}
    for index, pin in enumerate(request.pins):
        if first.setdefault((pin.phase, pin.equipment), index) != index:
            yield (
                f"config.supplierPins[{index}], equipmentTypeId: "
                f"phase {pin.phase!r} already has a pin for {pin.equipment!r}"
            )


def _prior_faults(request: Request) -> Iterable[str]:
    demands = {demand.id: demand for demand in request.demands}
    lots = {lot.id: lot for lot in request.lots}
    pairs: set[tuple[str, str]] = set()
    given: Counter[str] = Counter()
    taken: Counter[str] = Counter()
    for index, prior in enumerate(request.prior):
        row = f"priorAssignments[{index}]"
        demand, lot = demands.get(prior.demand), lots.get(prior.lot)
        given[prior.demand] += prior.quantity
        taken[prior.lot] += prior.quantity
        yield from _range_faults(row, "quantity", prior.quantity, 1, MOST_UNITS)
        if demand is None:
            yield f"{row}, demandId: there is no demand {prior.demand!r}"
        elif lot is None:
            yield f"{row}, lotId: there is no lot {prior.lot!r}"
        elif (demand.id, lot.id) in pairs:
            yield f"{row}, lotId: an earlier row already gives {lot.id!r} to {demand.id!r}"
        elif demand.equipment != lot.equipment:
            yield f"{row}, lotId: {lot.id!r} holds {lot.equipment!r}, but {demand.id!r} asks for {demand.equipment!r}"
        elif given[demand.id] > demand.quantity:
            yield f"{row}, quantity: {demand.id!r} gets {given[demand.id]} units but requires {demand.quantity}"
        elif taken[lot.id] > lot.quantity:
            yield f"{row}, quantity: {lot.id!r} gives {taken[lot.id]} units but has {lot.quantity}"
        pairs.add((prior.demand, prior.lot))
