"""The best schedule for a Gauntlet game, from its start or from any later position."""

from planproof_optimum.schedule.solver import ScheduleSolver

_SOLVER = ScheduleSolver()  # in-process callers share one cache
solve = _SOLVER.solve
solve_from = _SOLVER.solve_from

__all__ = ["ScheduleSolver", "solve", "solve_from"]
