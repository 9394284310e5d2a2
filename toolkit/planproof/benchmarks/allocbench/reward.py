"""The training reward of a submission: partial credit for each hidden case, by how far its plan got. It is no score."""

from collections.abc import Sequence
from statistics import fmean

from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request, Row
from planproof_core.allocbench.verdict import CaseVerdict
from planproof_optimum.allocation_api import AllocationProver

# What a request earns, out of 1. A plan that breaks a rule, or none at all, earns nothing.
_LAWFUL = 0.3  # times the share of the best fill, so that an empty or token plan earns next to nothing
_BEST_FILL, _BEST_LATENESS = 0.4, 0.5
_FOLLOW_UP = 0.2  # its share of a case. It is run only after the first request has passed


class ProverWithoutExplanations(AllocationProver):
    """Skips the search for wrong policies that explain a failure, which a reward does not read."""

    def explain(
        self, request: Request, policy: Policy, plan: tuple[Row, ...], rivals: tuple[str, ...]
    ) -> tuple[str, ...]:
        return ()


def reward_of(cases: Sequence[CaseVerdict]) -> float:
    """From 0 to 1, which it reaches only when every case passes."""
    return fmean(map(_of_case, cases))


def _of_case(case: CaseVerdict) -> float:
    if case.passed:
        return 1.0
    credit = _of_failed_request(case)
    return 1 - _FOLLOW_UP + _FOLLOW_UP * credit if case.perturbed else credit


def _of_failed_request(case: CaseVerdict) -> float:
    reached, best = case.value, case.optimum
    if reached is None or best is None:
        return 0.0
    if reached.fill < best.fill:
        return _LAWFUL * reached.fill / best.fill
    return _BEST_FILL if reached.lateness > best.lateness else _BEST_LATENESS
