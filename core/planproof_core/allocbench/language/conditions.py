"""The conditions of house rules. Each says something of one demand and one lot, and reads only the request."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from planproof_core.allocbench.request import Demand, Lot, Request, date_of, normalise_pool

EQUIPMENT_TYPES = ("eq-crah", "eq-pdu", "eq-swg", "eq-ups")
SUPPLIERS = ("sup-ashgrove", "sup-harrow", "sup-kestrel", "sup-pellam")
REGIONS = ("pacific", "mountain", "central", "eastern")  # from west to east
PROGRAMMES = ("cloud", "colocation", "research")
GRADES = ("new", "open-box", "refurbished")
# No generated policy excludes these.
ORDINARY_POOLS = ("general", "project stock", "site laydown", "vendor managed")


class Condition(NamedTuple):
    """A test by name, and what it compares with: `text` for a label, `number` for a threshold, 1 or 0 for a flag."""

    kind: str
    text: str = ""
    number: int = 0


class Facts:
    """A request's pairs of a demand and a lot of one type. A set of pairs is an int with a bit for each."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.pairs = [
            (demand, lot) for demand in request.demands for lot in request.lots if lot.equipment == demand.equipment
        ]
        self._holding: dict[Condition, int] = {}

    def where(self, conditions: Iterable[Condition], among: int = -1) -> int:
        """The pairs for which all the conditions hold."""
        among &= (1 << len(self.pairs)) - 1
        for condition in conditions:
            if not among:
                break
            if (holding := self._holding.get(condition)) is None:
                holding = self._holding[condition] = self._test(condition)
            among &= holding
        return among

    def _test(self, condition: Condition) -> int:
        test = CONDITIONS[condition.kind]
        read, compare, wanted = test.read, test.compare, condition.text or condition.number
        return sum(
            [1 << bit for bit, (demand, lot) in enumerate(self.pairs) if compare(read(self, demand, lot), wanted)]
        )

    @cached_property
    def cover(self) -> Counter[str]:
        """For each type, its stock less twice its demand."""
        cover: Counter[str] = Counter()
        for lot in self.request.lots:
            cover[lot.equipment] += lot.quantity
        for demand in self.request.demands:
            cover[demand.equipment] -= 2 * demand.quantity
        return cover

    @cached_property
    def first_need(self) -> dict[str, int]:
        return {demand.site: demand.need_by for demand in sorted(self.request.demands, key=lambda d: -d.need_by)}

    @cached_property
    def first_arrival(self) -> dict[str, int]:
        return {lot.equipment: lot.available for lot in sorted(self.request.lots, key=lambda lot: -lot.available)}

    @cached_property
    def largest_lot(self) -> dict[str, int]:
        return {lot.supplier: lot.quantity for lot in sorted(self.request.lots, key=lambda lot: lot.quantity)}

    @cached_property
    def lots_by_supplier(self) -> Counter[str]:
        return Counter(lot.supplier for lot in self.request.lots)

    @cached_property
    def demands_by_phase(self) -> Counter[str]:
        return Counter(demand.phase for demand in self.request.demands)


def members(pairs: int) -> list[int]:
    """The positions of a set's pairs."""
    return [bit for bit, digit in enumerate(reversed(f"{pairs:b}")) if digit == "1"]


@dataclass(frozen=True, slots=True)
class Predicate:
    """One kind of condition. In a flag's `words`, {} takes "is" or "is not"; in any other's, the value."""

    words: str
    side: Literal["demand", "lot", "pair"]  # what it can tell apart
    read: Callable[[Facts, Demand, Lot], object]
    options: tuple[Any, ...] = (True, False)  # what generated tasks use, and their neighbours; thresholds ascend
    compare: Callable[[Any, Any], bool] = operator.eq
    derived: bool = False  # whether it reads other rows of the request

    @property
    def takes(self) -> type:
        return type(self.options[0])


_UNITS = (2, 3, 4, 5, 6, 7, 8)
CONDITIONS = {
    "typeIs": Predicate("the type is {}", "demand", lambda _, demand, lot: demand.equipment, EQUIPMENT_TYPES),
    "regionIs": Predicate("the site's region is {}", "demand", lambda _, demand, lot: demand.region, REGIONS),
    "programmeIs": Predicate("the programme is {}", "demand", lambda _, demand, lot: demand.programme, PROGRAMMES),
    "firstPhase": Predicate("the phase {} number 1 at its site", "demand", lambda _, d, lot: d.phase.endswith("-1")),
    "needsAtLeast": Predicate(
        "the demand is for at least {} units", "demand", lambda _, demand, lot: demand.quantity, _UNITS[1:], operator.ge
    ),
    "needsAtMost": Predicate(
        "the demand is for at most {} units", "demand", lambda _, demand, lot: demand.quantity, _UNITS[:-1], operator.le
    ),
    "quarterIs": Predicate(
        "the need falls in quarter {}", "demand", lambda _, d, lot: (date_of(d.need_by).month + 2) // 3, (1, 2, 3, 4)
    ),
    "supplierIs": Predicate("the supplier is {}", "lot", lambda _, demand, lot: lot.supplier, SUPPLIERS),
    "poolIs": Predicate("the pool is {}", "lot", lambda _, demand, lot: normalise_pool(lot.pool, True), ORDINARY_POOLS),
    "gradeIs": Predicate("the grade is {}", "lot", lambda _, demand, lot: lot.grade, GRADES),
    "depotIs": Predicate("the depot's region is {}", "lot", lambda _, demand, lot: lot.depot, REGIONS),
    "holdsAtLeast": Predicate(
        "the lot holds at least {} units", "lot", lambda _, demand, lot: lot.quantity, _UNITS[1:], operator.ge
    ),
    "holdsAtMost": Predicate(
        "the lot holds at most {} units", "lot", lambda _, demand, lot: lot.quantity, _UNITS[:-1], operator.le
    ),
    "sameRegion": Predicate("the depot {} in the site's region", "pair", lambda _, d, lot: lot.depot == d.region),
    "arrivesLate": Predicate("the lot {} late", "pair", lambda _, demand, lot: lot.available > demand.need_by),
    "earlyByOver": Predicate(
        "the lot is over {} days early",
        "pair",
        lambda _, d, lot: d.need_by - lot.available,
        (7, 14, 21, 28, 35),
        operator.gt,
    ),
    "coversDemand": Predicate(
        "the lot {} enough for the whole demand", "pair", lambda _, demand, lot: lot.quantity >= demand.quantity
    ),
    "typeIsScarce": Predicate(
        "the type's stock {} under twice its demand",
        "demand",
        lambda facts, demand, lot: facts.cover[demand.equipment] < 0,
        derived=True,
    ),
    "earliestAtSite": Predicate(
        "the demand {} its site's earliest",
        "demand",
        lambda facts, demand, lot: demand.need_by == facts.first_need[demand.site],
        derived=True,
    ),
    "largestOfSupplier": Predicate(
        "the lot {} its supplier's largest",
        "lot",
        lambda facts, demand, lot: lot.quantity == facts.largest_lot[lot.supplier],
        derived=True,
    ),
    "oldestOfType": Predicate(
        "the lot {} the first of its type to arrive",
        "lot",
        lambda facts, demand, lot: lot.available == facts.first_arrival[lot.equipment],
        derived=True,
    ),
}


def condition_of(kind: str, value: str | int) -> Condition:
    return Condition(kind, text=value) if isinstance(value, str) else Condition(kind, number=int(value))


def value_of(condition: Condition) -> str | int:
    """As policy.json writes it."""
    takes = CONDITIONS[condition.kind].takes
    return condition.text if takes is str else bool(condition.number) if takes is bool else condition.number


def condition_words(condition: Condition) -> str:
    value = value_of(condition)
    return CONDITIONS[condition.kind].words.format(("is not", "is")[value] if isinstance(value, bool) else value)
