"""A game's public terms: what `help` tells the agent before it has asked anything."""

from dataclasses import dataclass
from enum import Enum


class Fact(Enum):
    ROUND = "round"
    BURN = "burn"
    CASH = "cash"
    REVIEW = "review"
    RUNWAY = "runway"  # a belief only: no question buys it


# The σ of an estimate's logarithm, before the game's `noise` scales it.
BRIEFING_SIGMA = {Fact.ROUND: 0.30, Fact.BURN: 0.15, Fact.CASH: 0.15, Fact.REVIEW: 0.35}
ANSWER_SIGMA = {Fact.ROUND: 0.08, Fact.BURN: 0.05, Fact.CASH: 0.05, Fact.REVIEW: 0.15}


@dataclass(frozen=True, slots=True)
class Priors:
    """What the hidden numbers were drawn from. A game file may state any part; a range has both ends or neither."""

    review_weeks_low: int | None = None
    review_weeks_high: int | None = None
    runway_factor_low: float | None = None
    runway_factor_high: float | None = None
    burn_share_low: float | None = None
    burn_share_high: float | None = None
    round_median: int | None = None
    round_sigma: float | None = None


@dataclass(frozen=True, slots=True)
class Terms:
    questions_per_week: int
    hurdle_rate: float
    noise: float
    priors: Priors | None
    clock_seconds: int  # 0: no clock
    planner: bool


@dataclass(frozen=True, slots=True)
class Roster:
    """All that is needed to read a message. It never changes during a game."""

    founders: tuple[str, ...]
    gatekeepers: tuple[str, ...]
    planner: bool
