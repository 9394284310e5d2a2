"""Requests for tasks with house rules: drawing one, changing one detail of it, and making it untidy."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from random import Random
from typing import Any

from planproof.benchmarks.allocbench.factory.request_vocabulary import EQUIPMENT, draw_odd_pool, spelled
from planproof.benchmarks.allocbench.factory.requests import THRESHOLDS, Size, draw_prior
from planproof_core.allocbench.language.conditions import (
    EQUIPMENT_TYPES,
    GRADES,
    ORDINARY_POOLS,
    PROGRAMMES,
    REGIONS,
    SUPPLIERS,
)
from planproof_core.allocbench.request import Demand, Lot, Pin, Request, day_of

STOCKED = {equipment.id: equipment for equipment in EQUIPMENT if equipment.id in EQUIPMENT_TYPES}
_SITES = {
    "pacific": ("rno02", "pdx01", "smf03"),
    "mountain": ("abq01", "boi02", "slc01"),
    "central": ("dsm01", "msn04", "oma05"),
    "eastern": ("cmh03", "gsp02", "ric01"),
}
_REGION_OF = {site: region for region, sites in _SITES.items() for site in sites}
_FIRST_DAY = day_of(date(2026, 9, 1))
_QUOTE_DOLLARS = 2500  # either side of the list price: about what two or three house rules add up to


def draw_request(rng: Random, shape: Size) -> Request:
    """A tidy one: every lot is usable and priced, and the config asks for nothing."""
    sites = rng.sample(sorted(_REGION_OF), rng.randint(1, min(3, shape.phases)))
    homes = sites + rng.choices(sites, k=shape.phases - len(sites))
    numbers = {site: rng.sample(range(1, 2 + homes.count(site)), homes.count(site)) for site in sites}
    start = _FIRST_DAY + rng.randrange(730)
    phases = [(site, numbers[site].pop(), rng.choice(PROGRAMMES), start + rng.randrange(21)) for site in homes]
    demands: list[Demand] = []
    lots: list[Lot] = []
    for equipment in rng.sample(EQUIPMENT_TYPES, shape.types):
        wanting = [
            _demand(site, number, equipment, rng.randint(2, 8), day + rng.randint(-4, 4), programme)
            for site, number, programme, day in rng.sample(phases, shape.demands)
        ]
        demands += wanting
        lots += [_lot(rng, len(lots) + number, wanting) for number in range(shape.lots)]
    return Request(tuple(demands), tuple(lots))


def mutated(rng: Random, request: Request) -> Request:
    """A tidy request with one detail drawn again. No price changes unless a type does."""
    if rng.random() < 0.3:
        return rng.choice((_resized, _moved, _reprogrammed, _postponed, _retyped))(rng, request)
    index = rng.randrange(len(request.lots))
    lot = request.lots[index]
    field, draw = rng.choice(_LOT_FIELDS)
    demands = [demand for demand in request.demands if demand.equipment == lot.equipment]
    return with_lot(request, index, **{field: draw(rng, demands)})


def with_lot(request: Request, index: int, **fields: Any) -> Request:
    lots = list(request.lots)
    lots[index] = replace(lots[index], **fields)
    return replace(request, lots=tuple(lots))


def untidy(rng: Random, request: Request, shares: Sequence[float]) -> Request:
    """With what the policy's other keys decide. Odd pools, gaps, late lots and pins each take one of the `shares`."""
    odd_pool, no_cost, overdue, share = rng.choices(shares, k=4)
    latest = rng.choice((20, 35, 120))
    lots = []
    for lot in request.lots:
        if rng.random() < odd_pool:
            lot = replace(lot, pool=draw_odd_pool(rng))
        if rng.random() < no_cost:
            lot = replace(lot, cost=None if rng.random() < 0.85 else 0)
        if rng.random() < overdue:
            late = rng.choice(THRESHOLDS) + rng.randint(0, 1) if rng.random() < 0.4 else rng.randint(1, latest)
            need = rng.choice([demand.need_by for demand in request.demands if demand.equipment == lot.equipment])
            lot = replace(lot, available=need + late)
        lots.append(lot)
    pins = tuple(
        Pin(
            demand.phase,
            demand.equipment,
            rng.choice([lot.supplier for lot in lots if lot.equipment == demand.equipment]),
        )
        for demand in request.demands
        if rng.random() < share
    )
    phases = sorted({demand.phase for demand in request.demands})
    locked = (rng.choice(phases),) if len(phases) > 1 and rng.random() < 0.3 else ()
    prior = [
        row
        for equipment in (EQUIPMENT_TYPES if locked or rng.random() < share else ())
        for row in draw_prior(
            rng,
            [demand for demand in request.demands if demand.equipment == equipment],
            [lot for lot in lots if lot.equipment == equipment],
            locked,
        )
    ]
    return Request(request.demands, tuple(lots), rng.random() < 0.15 + share, pins, locked, tuple(prior))


def draw_new_lots(rng: Random, request: Request) -> tuple[Lot, ...]:
    """One for each type, in good time and well under the list price."""
    lots: list[Lot] = []
    for equipment in sorted({demand.equipment for demand in request.demands}):
        demands = [demand for demand in request.demands if demand.equipment == equipment]
        cost = STOCKED[equipment].list_price - 100 * rng.randint(_QUOTE_DOLLARS, 3 * _QUOTE_DOLLARS)
        available = min(demand.need_by for demand in demands) - rng.randint(0, 20)
        lots.append(replace(_lot(rng, len(request.lots) + len(lots), demands), cost=cost, available=available))
    return tuple(lots)


def _demand(site: str, number: int, equipment: str, quantity: int, need_by: int, programme: str | None) -> Demand:
    name = f"req-{site}-{number}-{STOCKED[equipment].code}"
    return Demand(
        name, f"phase-{site}-{number}", f"site-{site}", equipment, quantity, need_by, _REGION_OF[site], programme
    )


def _arrival(rng: Random, demands: Sequence[Demand]) -> int:
    return rng.choice(demands).need_by + (rng.randint(1, 21) if rng.random() < 0.22 else -rng.randint(0, 45))


_LOT_FIELDS: tuple[tuple[str, Callable[[Random, Sequence[Demand]], Any]], ...] = (
    ("supplier", lambda rng, _: rng.choice(SUPPLIERS)),
    ("quantity", lambda rng, _: rng.randint(1, 9)),
    ("pool", lambda rng, _: spelled(rng.choice(ORDINARY_POOLS), rng)),
    ("available", _arrival),
    ("depot", lambda rng, demands: rng.choice(demands).region if rng.random() < 0.2 else rng.choice(REGIONS)),
    ("grade", lambda rng, _: rng.choice(GRADES)),
)


def _lot(rng: Random, number: int, demands: Sequence[Demand]) -> Lot:
    equipment = demands[0].equipment
    cost = STOCKED[equipment].list_price + 100 * rng.randint(-_QUOTE_DOLLARS, _QUOTE_DOLLARS)
    return Lot(f"lot-{number:04d}", equipment, cost=cost, **{field: draw(rng, demands) for field, draw in _LOT_FIELDS})


def _place(demand: Demand) -> tuple[str, int]:
    _, site, number = demand.phase.split("-")
    return site, int(number)


def _resized(rng: Random, request: Request) -> Request:
    chosen, quantity = rng.choice(request.demands), rng.randint(2, 8)
    return replace(request, demands=tuple(replace(d, quantity=quantity) if d is chosen else d for d in request.demands))


def _reprogrammed(rng: Random, request: Request) -> Request:
    phase, programme = rng.choice(request.demands).phase, rng.choice(PROGRAMMES)
    demands = tuple(replace(d, programme=programme) if d.phase == phase else d for d in request.demands)
    return replace(request, demands=demands)


def _moved(rng: Random, request: Request) -> Request:
    """One site's phases go to another site, under other numbers."""
    places = sorted({_place(demand) for demand in request.demands})
    old, new = rng.choice(places)[0], rng.choice(sorted(_REGION_OF.keys() - {site for site, _ in places}))
    there = [place for place in places if place[0] == old]
    numbers = dict(zip(there, rng.sample(range(1, 2 + len(there)), len(there)), strict=True))
    demands = tuple(
        _demand(new, numbers[_place(d)], d.equipment, d.quantity, d.need_by, d.programme) if _place(d) in numbers else d
        for d in request.demands
    )
    return replace(request, demands=demands)


def _postponed(rng: Random, request: Request) -> Request:
    days = _FIRST_DAY + rng.randrange(730) - request.demands[0].need_by
    return Request(
        tuple(replace(demand, need_by=demand.need_by + days) for demand in request.demands),
        tuple(replace(lot, available=lot.available + days) for lot in request.lots),
    )


def _retyped(rng: Random, request: Request) -> Request:
    types = dict(zip(EQUIPMENT_TYPES, rng.sample(EQUIPMENT_TYPES, len(EQUIPMENT_TYPES)), strict=True))
    dearer = {old: STOCKED[new].list_price - STOCKED[old].list_price for old, new in types.items()}
    return Request(
        tuple(_demand(*_place(d), types[d.equipment], d.quantity, d.need_by, d.programme) for d in request.demands),
        tuple(
            replace(lot, equipment=types[lot.equipment], cost=(lot.cost or 0) + dearer[lot.equipment])
            for lot in request.lots
        ),
    )
