"""planproof measures how well AI agents plan, against proved optima.

The names in `__all__` are public. Each is imported on first use, so that `planproof chat` starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from planproof.client import connect
    from planproof.local import LocalGame, open_game
    from planproof.trials.result import Result
    from planproof_core.errors import PlanproofError
    from planproof_core.gauntlet.outcome import Reply

__all__ = ["LocalGame", "PlanproofError", "Reply", "Result", "__version__", "connect", "open_game"]
__version__ = "1.0.0"

_HOMES = {
    "LocalGame": "planproof.local",
    "PlanproofError": "planproof_core.errors",
    "Reply": "planproof_core.gauntlet.outcome",
    "Result": "planproof.trials.result",
    "connect": "planproof.client",
    "open_game": "planproof.local",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'planproof' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_HOMES[name]), name)
    return value
