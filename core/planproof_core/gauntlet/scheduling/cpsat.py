"""A CP-SAT model written as text, and one run of the solver on it.

`ortools.sat.python.cp_model` imports pandas, which takes longer than most proofs, and builds a model one slow call at
a time. Its compiled half, `cp_model_helper`, does neither.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass

from planproof_core.errors import Fault
from planproof_core.gauntlet.scheduling.budget import Budget

TRUE = 0  # a literal is a variable's index, and ~literal is its negation
FALSE = ~TRUE
_UNBOUNDED = 2**60
_POLL_SECONDS = 0.05
_WORK_A_LINE = 1e-5  # for writing and loading a model, which CP-SAT does not count

# CP-SAT 9.15's presolve sums Boolean coefficients in 32 bits, and past 2^31 it can cut off the optimum and still say
# OPTIMAL (google/or-tools 5293). Dollars pass 2^31 easily, so presolve never runs, and the step that holds the sum is
# off as well. A gap limit would also say OPTIMAL too early. One worker makes a run repeatable.
_ALWAYS = (
    "cp_model_presolve:false presolve_inclusion_work_limit:0 use_sat_inprocessing:false absolute_gap_limit:0 "
    "num_workers:1 symmetry_level:0 cp_model_probing_level:0 catch_sigint_signal:false"
)


@dataclass(frozen=True, slots=True)
class SolverRun:
    values: Sequence[int]  # of the variables in the best solution; empty if none was found
    bound: int | None  # no solution is worth more; None if the run ended before it knew


class Model:
    """Terms map a variable to its coefficient."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._domains: list[str] = []
        self.variable(1, 1)

    def variable(self, low: int = 0, high: int = 1) -> int:
        self._domains.append(f"variables{{domain:[{low},{high}]}}")
        return len(self._domains) - 1

    def clause(self, *literals: int) -> None:
        if TRUE not in literals:
            self._lines.append(f"constraints{{bool_or{{literals:{[x for x in literals if x != FALSE]}}}}}")

    def linear(
        self, terms: dict[int, int], low: int = -_UNBOUNDED, high: int = _UNBOUNDED, when: Sequence[int] = ()
    ) -> None:
        """It holds if all the literals in `when` do."""
        condition = f"enforcement_literal:{list(when)} "
        self._lines.append(f"constraints{{{condition}linear{{{_terms(terms)} domain:[{low},{high}]}}}}")

    def maximise(
        self, terms: dict[int, int], budget: Budget, *, above: int, hint: dict[int, int], enough: float, settings: str
    ) -> SolverRun:
        """Looks only at solutions worth more than `above`, first near `hint`, and stops at one worth `enough`."""
        from ortools.sat.python import cp_model_helper as sat

        losses = _terms({variable: -weight for variable, weight in terms.items()})
        objective = f"objective{{{losses} domain:[{-_UNBOUNDED},{-above - 1}]}}"
        model, parameters, solver = sat.CpModelProto(), sat.SatParameters(), sat.SolveWrapper()
        start = f"solution_hint{{vars:{list(hint)} values:{list(hint.values())}}}" if hint else ""
        if not (
            model.parse_text_format("\n".join([*self._domains, *self._lines, objective, start]))
            and parameters.parse_text_format(f"{_ALWAYS} {settings} max_deterministic_time:{max(0, budget.work)}")
        ):
            raise Fault("CP-SAT could not read the model or its settings.")
        solver.set_parameters(parameters)

        class Satisfied(sat.SolutionCallback):
            def OnSolutionCallback(self) -> None:
                if -self.ObjectiveValue() >= enough:
                    self.StopSearch()

        satisfied = Satisfied()  # the solver does not keep it alive
        solver.add_solution_callback(satisfied)

        # The solver gets a thread of its own, so that this one can hear a stop or Ctrl-C.
        with ThreadPoolExecutor(1, "cp-sat") as pool:
            running = pool.submit(solver.solve, model)
            try:
                while not budget.over() and wait([running], _POLL_SECONDS).not_done:
                    pass
            finally:
                # A stop that arrives before the search has started is ignored (google/or-tools 3621), so repeat it.
                while not running.done():
                    solver.stop_search()
                    wait([running], _POLL_SECONDS)
        response = running.result()
        budget.spend(response.deterministic_time + _WORK_A_LINE * len(self._lines))

        if response.status == sat.CpSolverStatus.MODEL_INVALID:
            raise Fault(f"CP-SAT refused the model: {response.solution_info}")
        if response.status == sat.CpSolverStatus.INFEASIBLE:
            return SolverRun((), above)
        if response.status == sat.CpSolverStatus.UNKNOWN:
            return SolverRun((), None)
        # The whole-number bound, since the usual one is a double.
        return SolverRun(list(response.solution), -response.inner_objective_lower_bound)


def _terms(terms: dict[int, int]) -> str:
    return f"vars:{list(terms)} coeffs:{list(terms.values())}"
