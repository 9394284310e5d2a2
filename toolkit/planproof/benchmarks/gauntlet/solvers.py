"""The optimum and the planner, in this process. Each is imported on first use, since most games need neither."""

from planproof_core.gauntlet.advice import Advice
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.outcome import View
from planproof_core.gauntlet.proof import PROOF_SECONDS, Solution


def prove(instance: Instance, seconds: float = PROOF_SECONDS) -> Solution:
    from planproof_optimum.api import solve

    return solve(instance, seconds)


def advise(view: View) -> Advice:
    from planproof_planner.api import plan

    return plan(view)
