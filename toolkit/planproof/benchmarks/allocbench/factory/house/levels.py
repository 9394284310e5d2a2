"""What each level asks for: its kinds of rule, and the sizes of its requests."""

from dataclasses import dataclass

from planproof.benchmarks.allocbench.factory.requests import Size

ONE_DEMAND = (Size(1, 1, 1, 3), Size(1, 1, 1, 4), Size(1, 1, 1, 4))
TWO_DEMANDS = (Size(1, 2, 2, 4),)
TWO_TYPES = (Size(2, 1, 1, 3),)
SMALL = (*ONE_DEMAND, *TWO_DEMANDS, *TWO_TYPES)
MOST_SMALL_LOTS = 6  # a run counts as evidence only up to this size, at which a reader can still follow it
ORDINARY = (*[Size(2, 2, 2, 5)] * 4, *[Size(2, 3, 2, 6)] * 4, *[Size(3, 3, 2, 5)] * 3, Size(3, 4, 3, 6))
LARGEST = Size(3, 4, 3, 7)  # a hidden case can reach it once its new lots have landed


@dataclass(frozen=True, slots=True)
class Level:
    """Each of `kinds` gives one rule: a family of effects, or a choice of effects joined by |."""

    kinds: tuple[str, ...]
    conditions: tuple[int, ...]  # a rule's number of conditions is one of these
    derived: bool  # whether a condition may read the whole request
    priced_lateness: bool
    probes: int  # hidden cases for each rule
    ordinary_cases: int
    ordinary_runs: int
    hint: str  # what the hand-over says to expect
    score_without_rules: float | None  # a solver with no house rules must score under this


_PLAIN_PRICE = "surcharge|discount|duty|storageByFullWeek|rowCharge"
_ACROSS_TYPES = "deliveryCharge|kitRebate"
_SCALE = "scalesByDistance|scalesByLotSize|scalesByLotCount"
_PLAIN_HINT = "Some restrict a plan, and others change what it is taken to cost or\n  how late it is taken to be."
_WIDER_HINT = (
    " A circumstance can have several parts, and can compare a row with the rest of the request."
    "\n  Several rules can apply to one row, and some tie equipment types together."
)
_DEEPER_HINT = (
    " Some price the shape of the plan as a\n  whole. Some were added to amend others: they lift another rule in a"
    " narrower circumstance, or there multiply its\n  amount by a fixed number or by something that can be counted"
    " in the request."
)
LEVELS = {
    2: Level(
        ("barred", "shelfLife|holdBack|inTransit", "leastShipment|packMultiple|oneSupplier", *[_PLAIN_PRICE] * 3),
        conditions=(1, 1, 2),
        derived=False,
        priced_lateness=False,
        probes=3,
        ordinary_cases=8,
        ordinary_runs=16,
        hint=_PLAIN_HINT,
        score_without_rules=None,
    ),
    3: Level(
        (*["limit"] * 5, "unitCap", *[_PLAIN_PRICE] * 4, *["row price"] * 2, *[_ACROSS_TYPES] * 2),
        conditions=(1, 2, 2, 3),
        derived=True,
        priced_lateness=True,
        probes=2,
        ordinary_cases=12,
        ordinary_runs=24,
        hint=_PLAIN_HINT + _WIDER_HINT,
        score_without_rules=0.2,
    ),
    4: Level(
        (*["limit"] * 2, *["row price"] * 8, *["plan price"] * 6, *["exceptionTo"] * 4, "multiplies", *[_SCALE] * 3),
        conditions=(2, 2, 3),
        derived=True,
        priced_lateness=True,
        probes=2,
        ordinary_cases=12,
        ordinary_runs=24,
        hint=_PLAIN_HINT + _WIDER_HINT + _DEEPER_HINT,
        score_without_rules=0.2,
    ),
}
