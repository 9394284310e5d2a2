"""Fresh games. A seed gives the same game in every release."""

import math

from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.draws import Draws
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.terms import Priors

# No name is a word that a message might use in another sense.
FOUNDER_NAMES = (
    *("ada", "bo", "cy", "dee", "eli", "fay", "gus", "hana", "ivo", "jo", "kai", "lena", "milo", "nia", "omar"),
    *("pia", "quinn", "ravi", "sana", "theo", "uma", "vik", "wren", "xia", "yuri", "zoe", "amir", "bea", "cleo"),
    *("dara", "emil", "finn", "gia", "hugo", "ines", "juno", "kofi", "luca", "mira", "noor", "otto", "priya"),
    *("rosa", "sven", "tara", "ugo", "vera", "wes", "yara", "zane"),
)
GATEKEEPER_NAMES = (
    *("lawyer", "lead-vc", "angel", "accountant", "banker", "auditor", "mentor", "analyst", "notary", "insurer"),
    *("recruiter", "customer", "regulator", "syndicate", "appraiser", "broker", "trustee", "scout", "actuary"),
    *("publicist", "registrar", "underwriter", "engineer", "economist", "supplier", "landlord", "treasurer"),
    *("custodian", "lender", "sponsor", "scientist", "designer", "marketer", "strategist", "examiner", "inspector"),
    *("mediator", "surveyor", "translator", "archivist", "ethicist", "lobbyist", "distributor", "reseller"),
    *("operator", "architect", "journalist", "professor", "endowment", "foundation"),
)
LARGEST_SIZE = min(len(FOUNDER_NAMES), len(GATEKEEPER_NAMES))
REVIEW_WEEKS = (1, 4)
RUNWAY_FACTOR = (1.15, 1.6)
BURN_SHARE = (0.05, 0.25)
ROUND_MEDIAN = 4_000_000
ROUND_SIGMA = 0.6
_QUESTIONS_PER_WEEK = {6: 4, 8: 7, 10: 10, 14: 12}


def default_questions(size: int) -> int:
    """As in the public tasks at their sizes, and in proportion to the nearest of them at others."""
    nearest = min(_QUESTIONS_PER_WEEK, key=lambda known: abs(known - size))
    return max(1, round(_QUESTIONS_PER_WEEK[nearest] * size / nearest))


def draw_game(
    name: str,
    seed: str,
    size: int,
    *,
    questions_per_week: int | None = None,
    noise: float = 1.0,
    runway_factor: tuple[float, float] = RUNWAY_FACTOR,
) -> Instance:
    """`size` founders, each of whom must pass all `size` gatekeepers. The game holds nothing that gives `seed` away."""
    questions = default_questions(size) if questions_per_week is None else questions_per_week
    _check(size, questions, noise, runway_factor)
    draws = Draws(f"gauntlet/{size}/{seed}")
    gatekeepers = GATEKEEPER_NAMES[:size]
    return Instance(
        name=name,
        questions_per_week=questions,
        gatekeepers=gatekeepers,
        founders=tuple(_draw_founder(draws, who, gatekeepers, runway_factor) for who in FOUNDER_NAMES[:size]),
        noise_seed=draws.hex("noise"),
        noise=float(noise),
        priors=Priors(*REVIEW_WEEKS, *runway_factor, *BURN_SHARE, ROUND_MEDIAN, ROUND_SIGMA),
    )


def _check(size: int, questions: int, noise: float, runway_factor: tuple[float, float]) -> None:
    if not 2 <= size <= LARGEST_SIZE:
        raise BadInput(f"The size must be from 2 to {LARGEST_SIZE}, not {size}.")
    if not 0 <= questions <= limits.QUESTIONS_PER_WEEK:
        raise BadInput(f"The questions a week must be from 0 to {limits.QUESTIONS_PER_WEEK:,}, not {questions}.")
    if not 0 <= noise <= limits.NOISE:
        raise BadInput(f"The noise must be from 0 to {limits.NOISE}, not {noise}.")
    low, high = runway_factor
    most = limits.RUNWAY_WEEKS / (size * REVIEW_WEEKS[1])
    if not 1 <= low <= high <= most:
        raise BadInput(f"The runway range must run upwards between 1 and {most:.4g}, not from {low} to {high}.")


def _draw_founder(draws: Draws, name: str, gatekeepers: tuple[str, ...], runway_factor: tuple[float, float]) -> Founder:
    route = tuple(
        Review(gatekeeper, draws.integer(f"{name}/weeks/{gatekeeper}", *REVIEW_WEEKS))
        for gatekeeper in draws.shuffled(f"{name}/route", gatekeepers)
    )
    work = sum(review.weeks for review in route)
    round_size = round(ROUND_MEDIAN * math.exp(ROUND_SIGMA * draws.normal(f"{name}/round")))
    burn = max(1, round(round_size * draws.uniform(f"{name}/burn", *BURN_SHARE) / work))
    runway = math.floor(work * draws.uniform(f"{name}/runway", *runway_factor))
    return Founder(name, round_size, burn, burn * runway + draws.integer(f"{name}/cash", 0, burn - 1), route)
