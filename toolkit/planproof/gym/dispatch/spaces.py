"""The dispatch environment's actions and observations: what each number means, and its scale.

Both are part of the public surface, so their order is fixed. `f` indexes founders and `g` gatekeepers, in the
briefing's order.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Dict
from numpy.typing import NDArray

from planproof_core.gauntlet.generator import BURN_SHARE, REVIEW_WEEKS, ROUND_MEDIAN

Array = NDArray[Any]
Arrays = dict[str, Array]

# Action 0 idles. The rest are a grid with a row for each founder: see, drop, and then one question for each fact.
IDLE = 0
SEE, DROP, ASK = 0, 1, 2
ROUND, BURN, CASH, REVIEW = 0, 1, 2, 3  # the facts; the review at gatekeeper g is REVIEW + g

TYPICAL_ROUND = float(ROUND_MEDIAN)  # dollars
TYPICAL_CASH = TYPICAL_ROUND * sum(BURN_SHARE) / 2  # dollars
TYPICAL_REVIEW = sum(REVIEW_WEEKS) / 2  # weeks. Time is counted in typical routes, of `size` such reviews

_LOG, _SHARE = (-64.0, 64.0), (0.0, 1.0)
_TIME = (0.0, 400.0)  # the longest runway at the smallest size
_BOUNDS = {
    "game": {"week": _TIME, "questions_left": _SHARE, "briefed_round": _LOG},
    "founders": {
        **dict.fromkeys(("round", "burn", "cash"), _LOG),
        **dict.fromkeys(("round_doubt", "burn_doubt", "cash_doubt"), _SHARE),
        "cash_week": _TIME,
        **dict.fromkeys(("waiting", "in_review", "closed", "bust", "dropped"), _SHARE),
        "since": _TIME,
        "progress": _SHARE,
    },
    "gatekeepers": {"deciding": _SHARE, "idling": _SHARE, "busy": _SHARE, "since": _TIME},
    "reviews": {"weeks": _LOG, "doubt": _SHARE, "place": _SHARE, "current": _SHARE},
}
COLUMNS = {key: tuple(columns) for key, columns in _BOUNDS.items()}  # of each observed array's last axis
_ROWS = {key: np.dtype([(name, np.float32) for name in names]) for key, names in COLUMNS.items()}


def rows(size: int) -> dict[str, tuple[int, ...]]:
    """The shape of each observed array, less its last axis."""
    return {"game": (), "founders": (size,), "gatekeepers": (size,), "reviews": (size, size)}


def action_count(size: int) -> int:
    return 1 + size * (ASK + REVIEW + size)


def observation_space(size: int) -> Any:
    def box(key: str, shape: tuple[int, ...]) -> Box:
        low, high = np.array(list(_BOUNDS[key].values()), np.float32).T
        return Box(np.tile(low, (*shape, 1)), np.tile(high, (*shape, 1)))

    return Dict({key: box(key, shape) for key, shape in rows(size).items()})


def by_name(observation: Arrays) -> Arrays:
    """The same memory with named columns, as in `by_name(observation)["founders"]["round"]`. A batch works too."""
    return {key: observation[key].view(row)[..., 0] for key, row in _ROWS.items()}
