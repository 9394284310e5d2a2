"""A request's problem as a CP-SAT model, minimised one aim at a time."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ortools.sat.python import cp_model

from planproof_core.allocbench.house.problem import TOO_LARGE, Clause, HouseProblem, Plan
from planproof_core.allocbench.language.ledger import PlanLedger, Term
from planproof_core.errors import BadInput, Fault, Unproved

_POLL_SECONDS = 0.05


class Minimum(NamedTuple):
    """`score` and `bound` hold minus the fill, and then each aim. They stop at the first aim that was not proved."""

    plan: Plan
    score: tuple[int, ...]
    bound: tuple[int, ...]


class HouseModel(PlanLedger):
    """`work` limits each search in CP-SAT's deterministic time, which does not depend on the machine's speed."""

    def __init__(
        self,
        problem: HouseProblem,
        clauses: Iterable[Clause],
        work: float | None = None,
        stopped: Callable[[], bool] | None = None,
    ) -> None:
        super().__init__(len(problem.facts.pairs))
        self._problem, self._work, self._stopped = problem, work, stopped
        self._model = cp_model.CpModel()
        self._units = {pair: self._model.new_int_var(0, problem.most(pair), "") for pair in problem.matches}
        self._most_units = sum(problem.stock.values())
        self._flags: dict[tuple[tuple[int, ...], int], Term] = {}
        self._charges: list[Term] = []
        for limits, pairs_of in ((problem.need, problem.by_demand), (problem.stock, problem.by_lot)):
            for name, pairs in pairs_of.items():
                self.limit(self.units(pairs), limits[name])
        problem.enter_single_supplier(self)
        for clause in clauses:
            problem.enter(clause, self)
        self.limit(self.units(sorted(self.barred)), 0)
        lateness, prices = (aim.tolist() for aim in problem.unit_aims(self.delays))
        cost = self._weighted([a + b for a, b in zip(prices, self.prices, strict=True)]) + sum(self._charges)
        self._aims = (-self.units(list(self._units)), *problem.in_order(self._weighted(lateness), cost))

    def minimise(self) -> Minimum:
        """Afterwards the model holds only the plans that tie with the optimum on all but the last aim."""
        plan, score = (0,) * len(self.prices), list[int]()
        for stage, aim in enumerate(self._aims):
            if isinstance(aim, int):
                score.append(aim)
                continue
            solver, status = self._search(aim)
            if status == cp_model.INFEASIBLE:
                raise Fault("CP-SAT called a model infeasible that has a known plan.")
            if status == cp_model.UNKNOWN:
                return Minimum(plan, tuple(score), tuple(score))
            plan, reached = self._plan(solver), solver.value(aim)
            if status != cp_model.OPTIMAL or round(solver.best_objective_bound) != reached:
                return Minimum(plan, (*score, reached), (*score, min(reached - 1, round(solver.best_objective_bound))))
            score.append(reached)
            if stage < len(self._aims) - 1:
                self._model.add(aim == reached)
        return Minimum(plan, tuple(score), tuple(score))

    def optima(self, most: int) -> tuple[list[Plan], int | None]:
        """Every optimal plan, and how far the next best is behind on the last aim, if it ties on the others.

        Raises Unproved if there are over `most`, or the work runs out.
        """
        plan, score, bound = self.minimise()
        if score != bound or len(score) < len(self._aims):
            raise Unproved("No optimum was proved within the limit on work.")
        plans = [plan]
        while len(plans) <= most:
            # The fill is fixed, so any other plan has fewer units on some pair.
            self._model.add(sum(1 - self.reaches([pair], units) for pair, units in enumerate(plans[-1]) if units) >= 1)
            solver, status = self._search(self._aims[-1])
            if status == cp_model.INFEASIBLE:
                return sorted(plans), None
            if status != cp_model.OPTIMAL:
                break
            if (behind := solver.value(self._aims[-1]) - score[-1]) < 0:
                raise Fault("CP-SAT proved an optimum that another plan beats.")
            if behind:
                return sorted(plans), behind
            plans.append(self._plan(solver))
        raise Unproved("The optimal plans could not all be listed within the limit on work.")

    def units(self, pairs: Sequence[int]) -> Term:
        return sum(self._units[pair] for pair in pairs)

    def reaches(self, pairs: Sequence[int], least: int = 1) -> Term:
        key = tuple(pairs), least
        if key not in self._flags:
            demands = {self._problem.matches[pair].demand.id for pair in pairs}
            most = min(sum(map(self._problem.most, pairs)), sum(self._problem.need[demand] for demand in demands))
            flag = self._flags[key] = self._model.new_bool_var("")
            self._model.add(self.units(pairs) >= least * flag)
            self._model.add(self.units(pairs) <= least - 1 + max(0, most - least + 1) * flag)
            for pair in pairs if least == 1 and len(pairs) > 1 else ():  # implied, but it tightens the LP
                self._model.add(self._units[pair] <= self._problem.most(pair) * flag)
        return self._flags[key]

    def remainder(self, pair: int, divisor: int) -> Term:
        left = self._model.new_int_var(0, divisor - 1, "")
        whole = self._model.new_int_var(0, self._problem.most(pair) // divisor, "")
        self._model.add(self._units[pair] == divisor * whole + left)
        return left

    def excess(self, term: Term) -> Term:
        excess = self._model.new_int_var(0, self._most_units, "")
        self._model.add_max_equality(excess, [term, 0])
        return excess

    def limit(self, term: Term, most: int) -> None:
        self._model.add(term <= most)

    def charge(self, cents: Term) -> None:
        self._charges.append(cents)

    def _weighted(self, weights: list[int]) -> Term:
        return sum(weights[pair] * units for pair, units in self._units.items() if weights[pair])

    def _plan(self, solver: cp_model.CpSolver) -> Plan:
        return tuple(solver.value(self._units[pair]) if pair in self._units else 0 for pair in range(len(self.prices)))

    def _search(self, aim: Term) -> tuple[cp_model.CpSolver, cp_model.CpSolverStatus]:
        self._model.minimize(aim)
        solver = cp_model.CpSolver()
        solver.parameters.num_workers = 1
        solver.parameters.linearization_level = 2
        # Presolve overflows 32 bits in 9.15 and then proves wrong optima (google/or-tools 5293).
        solver.parameters.cp_model_presolve = False
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.symmetry_level = 0
        solver.parameters.absolute_gap_limit = 0
        solver.parameters.catch_sigint_signal = False
        if self._work is not None:
            solver.parameters.max_deterministic_time = self._work
        finished = threading.Event()
        if self._stopped:
            threading.Thread(target=_stop_when, args=(self._stopped, solver, finished), daemon=True).start()
        try:
            status = solver.solve(self._model)
        finally:
            finished.set()
        if status == cp_model.MODEL_INVALID:
            raise BadInput(TOO_LARGE)
        return solver, status


def _stop_when(stopped: Callable[[], bool], solver: cp_model.CpSolver, finished: threading.Event) -> None:
    """Asks again and again, because CP-SAT ignores a stop that comes before its search starts."""
    while not finished.wait(_POLL_SECONDS):
        if stopped():
            solver.stop_search()
