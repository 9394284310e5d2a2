"""AllocBench's optima, in process. `api` leaves them out, since loading numpy takes longer than most games' proofs."""

from planproof_optimum.allocation import policy_comparison
from planproof_optimum.allocation.branch_and_bound import search
from planproof_optimum.allocation.prover import AllocationProver
from planproof_optimum.allocation.rival_analysis import RivalAnalysis
from planproof_optimum.allocation.solver import flow_from, rows_from

__all__ = ["AllocationProver", "RivalAnalysis", "flow_from", "policy_comparison", "rows_from", "search"]
