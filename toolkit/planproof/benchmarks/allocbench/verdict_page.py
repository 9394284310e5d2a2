"""A verdict's page in a report: each case's plan beside the optimum, row by row."""

from dataclasses import dataclass
from pathlib import Path

from planproof.benchmarks.allocbench.submission_store import read_submitted
from planproof.benchmarks.allocbench.verdictfile import read_verdict
from planproof.harness.benchmark import Scoring, TrialPage
from planproof.harness.records import Cell, GradedTrial
from planproof_core.allocbench.language.rule import rule_words
from planproof_core.allocbench.policy import policy_to_json
from planproof_core.allocbench.request import Demand, Lot
from planproof_core.allocbench.verdict import CaseVerdict, Verdict

_CAUSES = {  # by a failure's rule
    "missing": "there is no solver",
    "link": "the submission holds a link",
    "files": "its files cannot be run",
    "import": "the solver does not import",
    "exception": "the solver raised an exception",
    "exit": "the solver exited",
    "type": "its answer is not a plan",
    "mutation": "the solver changed the request",
    "determinism": "two calls gave different plans",
    "time": "the solver ran out of time",
    "memory": "the solver ran out of memory",
    "processes": "the solver started too many processes",
    "output": "the solver wrote too much",
    "skipped": "not run, since earlier cases ran out of time",
    "row": "the plan has a malformed row",
    "equipment": "the plan uses the wrong type of equipment",
    "quantity": "the plan exceeds a lot or a demand",
    "lock": "the plan changes a locked phase",
    "pool": "the plan takes from an excluded pool",
    "price": "the plan takes a lot that has no price",
    "cutoff": "the plan takes a lot that is too late",
    "pin": "the plan ignores a pinned supplier",
    "single-supplier": "the plan mixes suppliers",
    "house-rule": "the plan breaks a house rule",
    "fill": "the plan fills fewer units than the optimum",
    "lateness": "the plan is later than the optimum",
    "cost": "the plan costs more than the optimum",
}


class VerdictScoring(Scoring):
    def failure_words(self, rule: str) -> str:
        stage, _, name = rule.partition("/")
        return _in_words(stage, name)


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
        passes, failures = sum(case.passed for case in verdict.cases), _failures(verdict)
        files, files_note = read_submitted(trial)
        return TrialPage(
            Path(__file__).with_name("verdict.html"),
            {
                "verdict": verdict,
                "passes": passes,
                "failures": failures,
                "policy": {key: value for key, value in policy_to_json(verdict.policy).items() if key != "rules"},
                "submitted": files,
                "submitted_note": files_note,
                "words": rule_words,
                "cause_of": _cause_of,
                "lines_of": side_by_side,
            },
            cells={
                "Most often failed because": Cell(next(iter(failures), "")),
                "Its plans are optimal for": Cell("; ".join(verdict.explained_by)),
            },
            columns={"cases": len(verdict.cases), "cases_passed": passes},
        )

    def finish(self) -> list[str]:
        return []


def _in_words(stage: str | None, rule: str) -> str:
    cause = _CAUSES.get(rule, rule)
    return f"on the follow-up, {cause}" if stage == "perturb" else cause


def _cause_of(case: CaseVerdict) -> str:
    return _in_words(case.stage, case.failure.rule) if case.failure else ""


def _failures(verdict: Verdict) -> dict[str, list[int]]:
    """The numbers of the failed cases, by cause, the most common first."""
    numbers: dict[str, list[int]] = {}
    for number, case in enumerate(verdict.cases, 1):
        if case.failure:
            numbers.setdefault(_cause_of(case), []).append(number)
    return dict(sorted(numbers.items(), key=lambda cause: -len(cause[1])))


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
