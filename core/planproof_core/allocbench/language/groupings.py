"""What an effect is counted over: "supplier site" is each supplier at each site, and "" is the whole plan."""

from collections.abc import Callable, Iterable, Sequence

from planproof_core.allocbench.request import Demand, Lot

_KEYS: dict[str, Callable[[Demand, Lot], str]] = {
    "demand": lambda demand, _: demand.id,
    "phase": lambda demand, _: demand.phase,
    "site": lambda demand, _: demand.site,
    "type": lambda demand, _: demand.equipment,
    "lot": lambda _, lot: lot.id,
    "supplier": lambda _, lot: lot.supplier,
}


def groups(per: str, numbers: Iterable[int], pairs: Sequence[tuple[Demand, Lot]]) -> list[list[int]]:
    """The pairs with those numbers, in groups that are counted together."""
    keys = [_KEYS[name] for name in per.split()]
    found: dict[tuple[str, ...], list[int]] = {}
    for number in numbers:
        found.setdefault(tuple([key(*pairs[number]) for key in keys]), []).append(number)
    return list(found.values())
