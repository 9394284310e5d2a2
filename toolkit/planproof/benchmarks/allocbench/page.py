"""A verdict's page in a report: each case's plan beside the optimum, row by row."""

from dataclasses import dataclass
from pathlib import Path

from planproof.benchmarks.allocbench.verdictfile import read_verdict
from planproof.harness.benchmark import TrialPage
from planproof.harness.records import Cell, GradedTrial
from planproof_allocator_verifier.api import CaseVerdict
from planproof_core.allocbench.language.rule import rule_words
from planproof_core.allocbench.policy import policy_to_json
from planproof_core.allocbench.request import Demand, Lot


@dataclass(frozen=True, slots=True)
class PlanLine:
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


class VerdictDrawer:
    def draw(self, trial: GradedTrial) -> TrialPage:
        verdict, _ = read_verdict(trial.source)
        passes, stages = sum(case.passed for case in verdict.cases), [case.stage for case in verdict.cases]
        keys = {key: value for key, value in policy_to_json(verdict.policy).items() if key != "rules"}
        return TrialPage(
            Path(__file__).with_name("verdict.html"),
            {"verdict": verdict, "passes": passes, "policy": keys, "words": rule_words, "lines_of": side_by_side},
            cells={
                "Failed at": Cell(", ".join(filter(None, dict.fromkeys(stages)))),
                "Its plans are optimal for": Cell("; ".join(verdict.explained_by)),
            },
            columns={"cases": len(verdict.cases), "cases_passed": passes},
        )

    def finish(self) -> list[str]:
        return []


def side_by_side(case: CaseVerdict) -> list[PlanLine]:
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
        PlanLine(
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
