"""A game's true numbers. Every number in `Founder` and `Review`, and the noise seed, is hidden from the agent."""

import json
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from operator import attrgetter

from planproof_core.gauntlet.terms import Priors

# Spelt out, so that a digest does not depend on how the class is laid out.
_DIGESTED_PRIORS = attrgetter(
    *("review_weeks_low", "review_weeks_high", "runway_factor_low", "runway_factor_high"),
    *("burn_share_low", "burn_share_high", "round_median", "round_sigma"),
)


@dataclass(frozen=True, slots=True)
class Review:
    gatekeeper: str
    weeks: int


@dataclass(frozen=True, slots=True)
class Founder:
    name: str
    round: int
    burn: int  # dollars a week
    cash: int
    route: tuple[Review, ...]

    @property
    def runway(self) -> int:
        """The last week in which this founder can close."""
        return self.cash // self.burn


@dataclass(frozen=True)
class Instance:
    name: str
    questions_per_week: int
    gatekeepers: tuple[str, ...]
    founders: tuple[Founder, ...]
    noise_seed: str
    noise: float = 1.0
    hurdle_rate: float = 0.3  # a year
    priors: Priors | None = None

    def __hash__(self) -> int:
        return hash((self.name, self.noise_seed))  # enough to spread a cache's keys, without walking every review

    @cached_property
    def digest(self) -> str:
        """SHA-256 of all that affects play. The name does not, so a renamed game keeps its digest."""
        founders = [
            [f.name, f.round, f.burn, f.cash, [[r.gatekeeper, r.weeks] for r in f.route]] for f in self.founders
        ]
        priors = self.priors and [None if number is None else float(number) for number in _DIGESTED_PRIORS(self.priors)]
        rates = [float(self.noise), float(self.hurdle_rate)]
        facts = [self.questions_per_week, self.gatekeepers, founders, self.noise_seed, rates, priors]
        return sha256(json.dumps(facts, separators=(",", ":")).encode()).hexdigest()

    @cached_property
    def founder_index(self) -> dict[str, int]:
        return {founder.name: index for index, founder in enumerate(self.founders)}

    @cached_property
    def gatekeeper_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.gatekeepers)}

    @cached_property
    def routes(self) -> tuple[tuple[int, ...], ...]:
        """Each founder's gatekeepers, by index."""
        return tuple(tuple(self.gatekeeper_index[r.gatekeeper] for r in f.route) for f in self.founders)

    @cached_property
    def routes_by_name(self) -> dict[str, tuple[str, ...]]:
        return {f.name: tuple(r.gatekeeper for r in f.route) for f in self.founders}

    @cached_property
    def runways(self) -> tuple[int, ...]:
        return tuple(founder.runway for founder in self.founders)
