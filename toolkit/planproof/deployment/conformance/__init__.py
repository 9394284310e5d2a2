"""A conformance run: what an operator relies on, tried on a live deployment with a few small games."""

from collections.abc import Callable, Iterator

from planproof.deployment.conformance import access_checks, play_checks
from planproof.deployment.conformance.deployment import Deployment, RuleBroken
from planproof_core.errors import PlanproofError

_RULES: dict[str, Callable[[Deployment], None]] = {
    "Both addresses report that they are serving": access_checks.health,
    "Replies equal this release's own, byte for byte": play_checks.replies,
    "A message that is unclear or too long changes nothing": play_checks.refusals,
    "A retry returns the first reply and acts once": play_checks.retry,
    "A request id cannot be used for other text": play_checks.reuse,
    "Clients that race on one game leave one valid log": play_checks.race,
    "The planner advises where it is allowed, and nowhere else": play_checks.planner,
    "A grade equals a replay of the log on this machine": play_checks.grade,
    "An ended game stays as it ended": play_checks.ending,
    "An operator can finish an abandoned game": play_checks.abandoned,
    "The clock ends a late game": play_checks.clock,
    "A false proof is replaced by a true one": play_checks.proof,
    "An open game has no grade": access_checks.no_early_grade,
    "No reply holds a hidden number": access_checks.hidden_numbers,
    "Only a game's own token plays it": access_checks.game_token,
    "Every control call needs the control token": access_checks.control_token,
    "The chat's address offers nothing but the chat": access_checks.chat_alone,
}


def findings(deployment: Deployment) -> Iterator[tuple[str, str]]:
    """Each rule, and how it is broken, which is empty if it holds. A rule that could not be tried does not hold."""
    for rule, attempt in _RULES.items():
        try:
            attempt(deployment)
        except (RuleBroken, PlanproofError) as fault:
            yield rule, str(fault)
        else:
            yield rule, ""
