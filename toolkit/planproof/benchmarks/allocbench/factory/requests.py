"""Draws level 1 requests: a build programme, and each equipment type's demand, stock, pins and prior plan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from random import Random
from typing import TypeVar

import numpy as np

from planproof.benchmarks.allocbench.factory.request_vocabulary import (
    EQUIPMENT,
    SITES,
    Equipment,
    draw_odd_pool,
    spelled,
)
from planproof_core.allocbench.language.conditions import ORDINARY_POOLS
from planproof_core.allocbench.policy import OPTIONS, Policy
from planproof_core.allocbench.request import Demand, Lot, Pin, Request, Row, day_of
from planproof_core.allocbench.rules import Rules

_Item = TypeVar("_Item")

NEW_LOTS_A_TYPE = 2
_FIRST_DAY = day_of(date(2026, 9, 1))
THRESHOLDS = (*OPTIONS["grace_days"], *(days for days in OPTIONS["max_late_days"] if days))


@dataclass(frozen=True, slots=True)
class Size:
    types: int
    phases: int
    demands: int  # for each type
    lots: int  # for each type


@dataclass(frozen=True, slots=True)
class Phase:
    code: str  # such as msn04-1
    site: str
    go_live: int


@dataclass(frozen=True, slots=True)
class Programme:
    """What a request's equipment types have in common."""

    size: Size
    wants: dict[Equipment, list[Phase]]
    single_supplier: bool
    locked: tuple[str, ...]
    pinned: bool
    replanned: bool  # whether there is a prior plan


@dataclass(frozen=True, slots=True)
class MarketState:
    """The state of one equipment type's market. Shares are chances for each lot."""

    plenty: float  # stock over demand
    late: float
    latest: int  # days
    on_threshold: float  # share of late lots that land right beside a round number of days
    odd_pool: float
    no_cost: float
    close_quote: bool  # whether one stated cost lies within 1% of an imputed one


def draw_programme(rng: Random, size: Size, single_supplier: bool) -> Programme:
    sites = rng.sample(SITES, 3 if size.phases < 8 else 4)
    start = _FIRST_DAY + rng.randrange(540)
    spread = rng.choice([20, 45, 90]) + 8 * size.phases
    homes = sites + rng.choices(sites, k=size.phases - len(sites))
    days = sorted(start + rng.randrange(spread) for _ in homes)
    rng.shuffle(homes)
    phases = [
        Phase(f"{site}-{homes[:index].count(site) + 1}", site, day)
        for index, (site, day) in enumerate(zip(homes, days, strict=True))
    ]
    while True:
        wants = {equipment: rng.sample(phases, size.demands) for equipment in rng.sample(EQUIPMENT, size.types)}
        if len({phase for wanting in wants.values() for phase in wanting}) == size.phases:
            break
    lock_count = rng.randint(1, 1 + size.phases // 5) if rng.random() < 0.55 else 0
    locked = tuple(f"phase-{phase.code}" for phase in rng.sample(phases, lock_count))
    return Programme(size, wants, single_supplier, locked, rng.random() < 0.65, bool(locked) or rng.random() < 0.5)


def draw_part(rng: Random, programme: Programme, equipment: Equipment, policy: Policy) -> Request:
    """One equipment type of a request. Lots have provisional ids, which `assemble` replaces."""
    market = MarketState(
        plenty=rng.choice([0.8, 1.1, 1.5, 2.0, 2.8]),
        late=rng.choice([0.1, 0.4, 0.7, 0.9]),
        latest=rng.choice([20, 35, 70, 130]),
        on_threshold=rng.choice([0.1, 0.3, 0.6]),
        odd_pool=rng.choice([0.1, 0.25, 0.45]),
        no_cost=rng.choice([0.05, 0.2, 0.35]),
        close_quote=rng.random() < 0.4,
    )
    demands = tuple(
        Demand(
            f"req-{phase.code}-{equipment.code}",
            f"phase-{phase.code}",
            f"site-{phase.site}",
            equipment.id,
            rng.randint(*equipment.order),
            phase.go_live - equipment.lead_days + rng.randint(-6, 6),
        )
        for phase in programme.wants[equipment]
    )
    suppliers = [f"sup-{name}" for name in rng.sample(equipment.suppliers, 2 if len(demands) < 3 else 3)]
    lots = _draw_lots(rng, equipment, demands, suppliers, programme.size.lots, market)
    if market.close_quote:
        lots = _with_close_quote(rng, lots, policy)
    pins = tuple(
        Pin(demand.phase, equipment.id, rng.choice(suppliers))
        for demand in demands
        if programme.pinned and rng.random() < 0.25
    )
    prior = draw_prior(rng, demands, lots, programme.locked) if programme.replanned else ()
    return Request(demands, lots, programme.single_supplier, pins, programme.locked, prior)


def draw_new_lots(rng: Random, request: Request) -> tuple[Lot, ...]:
    """Stock that lands after a plan was made, cheaper than any that was paid for and mostly in good time."""
    lots: list[Lot] = []
    for equipment in EQUIPMENT:
        demands = [demand for demand in request.demands if demand.equipment == equipment.id]
        known = [lot for lot in request.lots if lot.equipment == equipment.id]
        for _ in range(NEW_LOTS_A_TYPE if demands else 0):
            cheapest = min((lot.cost for lot in known if lot.cost), default=equipment.list_price)
            lots.append(
                Lot(
                    _lot_id(len(request.lots) + len(lots)),
                    equipment.id,
                    rng.choice(known).supplier,
                    rng.randint(1, equipment.order[1] // 2),
                    spelled(rng.choice(ORDINARY_POOLS), rng),
                    cheapest * rng.randint(700, 950) // 1000,
                    rng.choice(demands).need_by - rng.randint(0, 40),
                )
            )
    return tuple(lots)


def assemble(rng: Random, parts: Sequence[Request], plan: Sequence[Row]) -> tuple[Request, tuple[Row, ...]]:
    """The parts as one request and its plan, with ids and an order that say nothing of how they were drawn."""
    lots = _shuffled(rng, [lot for part in parts for lot in part.lots])
    ids = {lot.id: _lot_id(number) for number, lot in enumerate(lots)}
    request = Request(
        demands=tuple(_shuffled(rng, [demand for part in parts for demand in part.demands])),
        lots=tuple(replace(lot, id=ids[lot.id]) for lot in lots),
        single_supplier=parts[0].single_supplier,
        pins=tuple(_shuffled(rng, [pin for part in parts for pin in part.pins])),
        locked_phases=parts[0].locked_phases,
        prior=tuple(_shuffled(rng, [replace(row, lot=ids[row.lot]) for part in parts for row in part.prior])),
    )
    return request, tuple(_shuffled(rng, [replace(row, lot=ids[row.lot]) for row in plan]))


def _lot_id(number: int) -> str:
    return f"lot-{number:04d}"


def _shuffled(rng: Random, items: list[_Item]) -> list[_Item]:
    return rng.sample(items, len(items))


def _draw_lots(
    rng: Random, equipment: Equipment, demands: Sequence[Demand], suppliers: list[str], count: int, market: MarketState
) -> tuple[Lot, ...]:
    typical = market.plenty * sum(demand.quantity for demand in demands) / count
    contracts = {supplier: equipment.list_price * rng.randint(780, 1250) // 100_000 * 100 for supplier in suppliers}
    lots = []
    for number in range(count):
        supplier = rng.choice(suppliers)
        quantity = max(1, round(typical * rng.uniform(0.3, 1.7)))
        pool, cost = _draw_pool(rng, market), _draw_cost(rng, contracts[supplier], market)
        available = rng.choice(demands).need_by + _draw_days_late(rng, market)
        lots.append(Lot(f"{equipment.code}/{number}", equipment.id, supplier, quantity, pool, cost, available))
    return tuple(lots)


def _draw_pool(rng: Random, market: MarketState) -> str | None:
    if rng.random() >= market.odd_pool:
        return spelled(rng.choices(ORDINARY_POOLS, [5, 2, 1, 1])[0], rng)
    return draw_odd_pool(rng)


def _draw_cost(rng: Random, contract: int, market: MarketState) -> int | None:
    if rng.random() < market.no_cost:
        return None
    (kind,) = rng.choices(["warranty replacement", "contract", "spot", "expedited"], [2, 20, 58, 20])
    if kind == "warranty replacement":
        return 0
    if kind == "contract":
        return contract
    low, high = (70, 125) if kind == "spot" else (125, 200)  # percent of the contract price
    return rng.randint(contract * low // 100, contract * high // 100)


def _draw_days_late(rng: Random, market: MarketState) -> int:
    if rng.random() >= market.late:
        return -rng.randint(0, 120)
    if rng.random() < market.on_threshold:
        # Every threshold of the family, not only the task's own, or the dates alone would give the policy away.
        return int(rng.choice([days for days in THRESHOLDS if days <= market.latest])) + rng.randint(0, 1)
    return rng.randint(1, market.latest)


def _with_close_quote(rng: Random, lots: tuple[Lot, ...], policy: Policy) -> tuple[Lot, ...]:
    """Move one stated cost next to an imputed one: luck would seldom tell 124% from 125%.

    Half the time it is next to what another policy would impute, so that closeness alone says little.
    """
    unpriced = [index for index, lot in enumerate(lots) if lot.cost is None]
    priced = [index for index, lot in enumerate(lots) if lot.cost]
    if not unpriced or len(priced) < 3:
        return lots
    rules = Rules(policy if rng.random() < 0.5 else replace(policy, price=rng.choice(OPTIONS["price"])))
    target, moved, per_10_000 = rng.choice(unpriced), rng.choice(priced), rng.choice([-1, 1]) * rng.randint(8, 55)
    stock = np.array([lot.quantity for lot in lots])
    ceiling = 2 * max(lot.cost or 0 for lot in lots)
    quoted = list(lots)
    for _ in range(8):  # the moved cost is itself a peer, so settle it by iteration
        imputed = rules.prices(quoted, stock)[target]
        if not imputed or imputed > ceiling:
            return lots
        quoted[moved] = replace(lots[moved], cost=imputed * (10_000 + per_10_000) // 10_000)
    return tuple(quoted)


def draw_prior(rng: Random, demands: Sequence[Demand], lots: Sequence[Lot], locked: Sequence[str]) -> tuple[Row, ...]:
    """An earlier plan that planners have edited since: it obeys rules 1 to 3, and need not obey the policy."""
    left = {lot.id: lot.quantity for lot in lots}
    rows = []
    for demand in sorted(demands, key=lambda demand: demand.phase not in locked):
        supplier = rng.choice(lots).supplier if rng.random() < 0.8 else None
        wanted = demand.quantity if rng.random() < 0.7 else rng.randrange(demand.quantity)
        for lot in _shuffled(rng, [lot for lot in lots if supplier in (None, lot.supplier)]):
            if units := min(wanted, left[lot.id]):
                rows.append(Row(demand.id, lot.id, units))
                wanted -= units
                left[lot.id] -= units
    return tuple(rows)
