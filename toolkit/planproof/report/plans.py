"""An AllocBench case's plan beside the optimum, row by row."""

from dataclasses import dataclass

from planproof_allocator_verifier.verdict import CaseVerdict
from planproof_core.allocation.request import Demand, Lot


@dataclass(frozen=True, slots=True)
class Line:
    demand_id: str
    lot_id: str
    submitted: tuple[int, ...]  # several only where the plan repeats a pair
    optimal: int
    at_fault: bool
    demand: Demand | None  # None where the verdict keeps no request, or the id is unknown
    lot: Lot | None
    locked: bool

    @property
    def differs(self) -> bool:
        return sum(self.submitted) != self.optimal

    @property
    def days_late(self) -> int | None:
        return self.lot.available - self.demand.need_by if self.lot and self.demand else None


def side_by_side(case: CaseVerdict) -> list[Line]:
    """The rows at fault come first, then the others that differ."""
    request, faulty = case.request, case.failure.rows if case.failure else ()
    demands = {demand.id: demand for demand in request.demands} if request else {}
    lots = {lot.id: lot for lot in request.lots} if request else {}
    locked = {demand.id for demand in demands.values() if request and demand.phase in request.locked_phases}
    at_fault = {(row.demand, row.lot) for row in faulty}
    optimal = {(row.demand, row.lot): row.quantity for row in case.optimum_plan}
    submitted: dict[tuple[str, str], list[int]] = {pair: [] for pair in at_fault | optimal.keys()}
    for row in case.plan:
        submitted.setdefault((row.demand, row.lot), []).append(row.quantity)
    lines = [
        Line(
            demand_id=demand,
            lot_id=lot,
            submitted=tuple(quantities),
            optimal=optimal.get((demand, lot), 0),
            at_fault=(demand, lot) in at_fault,
            demand=demands.get(demand),
            lot=lots.get(lot),
            locked=demand in locked,
        )
        for (demand, lot), quantities in submitted.items()
    ]
    return sorted(lines, key=lambda line: (not line.at_fault, not line.differs, line.demand_id, line.lot_id))
