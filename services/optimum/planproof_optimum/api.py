"""What the optimum service does in process: it proves the best schedule of a game and the best plan of a request.

The names for allocations are imported on first use, since numpy takes longer to load than most games take to prove.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from planproof_optimum.schedule import ScheduleSolver, solve

if TYPE_CHECKING:
    from planproof_optimum.allocation import (
        FLOWS_BEFORE_CPSAT,
        AllocationProver,
        Study,
        best,
        flow_from,
        is_optimal,
        rivalry,
        rows_from,
        search,
    )

__all__ = [
    "FLOWS_BEFORE_CPSAT",
    "AllocationProver",
    "ScheduleSolver",
    "Study",
    "best",
    "flow_from",
    "is_optimal",
    "rivalry",
    "rows_from",
    "search",
    "solve",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("planproof_optimum.allocation"), name)
