"""Why a game earned less than the optimum, in four parts that add up to the difference."""

from collections.abc import Iterable

from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.outcome import FounderPlace, Standing
from planproof_core.gauntlet.proof import Booking, Proof

KEPT, DROPPED, BUSTS, ORDER = "wrongly kept", "wrongly dropped", "busts", "order of reviews"
TERMS = {
    KEPT: "cash burnt by founders whom the optimum drops at once",
    DROPPED: "founders whom the optimum closes and the agent dropped, less what the freed time earned",
    BUSTS: "founders whom the optimum closes and who ran out of cash, less what the freed time earned",
    ORDER: "founders who closed, but later than in the optimum",
}


def closing_weeks(schedule: Iterable[Booking]) -> dict[str, int]:
    return {review.founder: review.end for review in sorted(schedule, key=lambda review: review.end)}


def losses_of(instance: Instance, ends: Iterable[FounderPlace], proof: Proof) -> dict[str, int]:
    """Whole dollars, from each founder's end in the game beside their end in the optimum.

    A game can also gain on the optimum, by closing someone sooner or closing someone else. Only the time that its
    missing founders left free makes that possible, so the gain is set against them, and no part is negative.
    """
    closes = closing_weeks(proof.schedule)
    parts, gain = dict.fromkeys(TERMS, 0), 0
    for founder, end in zip(instance.founders, ends, strict=True):
        terms = founder.round, founder.burn, instance.hurdle_rate
        earned = founder_value(*terms, end.since, end.standing is Standing.CLOSED)
        if founder.name in closes:
            part = {Standing.CLOSED: ORDER, Standing.BUST: BUSTS, Standing.DROPPED: DROPPED}[end.standing]
            parts[part] += founder_value(*terms, closes[founder.name], True) - earned
        else:
            parts[KEPT] += max(0, -earned)
            gain += max(0, earned)
    gain += max(0, -parts[ORDER])
    missing = parts[DROPPED] + parts[BUSTS]
    offset = min(gain, missing)
    of_drops = offset * parts[DROPPED] // missing if missing else 0
    parts[DROPPED] -= of_drops
    parts[BUSTS] -= offset - of_drops
    parts[ORDER] = max(0, parts[ORDER]) - (gain - offset)
    return parts
