"""The effects that one house rule can have on another: lifting it, or multiplying its dollars."""

from collections.abc import Callable
from dataclasses import dataclass

from planproof_core.allocbench.language.conditions import REGIONS, Facts
from planproof_core.allocbench.request import Demand, Lot


@dataclass(frozen=True, slots=True)
class Amendment:
    """An effect on another rule: it multiplies that rule's dollars for a pair. With no `factor`, it lifts the rule."""

    words: str
    factor: Callable[[Facts, Demand, Lot, int], int] | None = None
    sizes: tuple[int, ...] = ()
    size_key: str = "times"


def _regions_apart(demand: Demand, lot: Lot) -> int:
    if demand.region in REGIONS and lot.depot in REGIONS:
        return abs(REGIONS.index(demand.region) - REGIONS.index(lot.depot))
    return int(demand.region != lot.depot)


AMENDMENTS = {
    "exceptionTo": Amendment("{target} does not apply"),
    "multiplies": Amendment("{target} counts {size} times", lambda _, demand, lot, times: times, (2, 3)),
    "scalesByDistance": Amendment(
        "{target} counts once for each step between the depot's region and the site's",
        lambda _, demand, lot, size: _regions_apart(demand, lot),
    ),
    "scalesByLotSize": Amendment(
        "{target} counts once for each unit that the lot holds", lambda _, demand, lot, size: lot.quantity
    ),
    "scalesByLotCount": Amendment(
        "{target} counts once for each lot that the supplier has in the request",
        lambda facts, demand, lot, size: facts.lots_by_supplier[lot.supplier],
    ),
}
