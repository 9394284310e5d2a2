"""The job shop that the optimum and the planner both solve. CP-SAT is imported only when a search starts."""
