"""Compares a plan that obeys the rules with the proved optimum. Any optimal plan passes."""

from planproof_allocator_verifier.check import Checker
from planproof_core.allocbench.optimum_protocol import AllocationOptimum
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Row, by_equipment, rows_of
from planproof_core.allocbench.verdict import Failed
from planproof_core.errors import Fault, Unproved


def proved_optimum(request: Request, policy: Policy, optimum: AllocationOptimum) -> Allocation:
    """The optimum service's answer, once the verifier's own rules agree with it."""
    best = optimum.solve(request, policy)
    if not best.proved:
        raise Unproved("The optimum of a hidden case was not proved in time, so nothing can be graded against it.")
    checker = Checker(request, policy)
    try:
        checker.check(best.rows)
    except Failed as broken:
        raise Fault(f"The optimum breaks the verifier's rules: {broken}") from None
    if checker.value(best.rows) != best.value:
        raise Fault(f"The solver values its plan at {best.value} and the verifier at {checker.value(best.rows)}.")
    return best


def compare(request: Request, policy: Policy, plan: tuple[Row, ...], best: Allocation) -> None:
    """Raise `Failed` if the plan is worse. The rows at fault are those that differ, in the types that fall short."""
    if plan == best.rows:
        return
    checker = Checker(request, policy)
    at_fault: set[Row] = set()
    short: list[str] = []
    # House rules can tie types together, and then one type may well do better in a plan that is worse as a whole.
    for equipment, part in (by_equipment(request) if policy.is_plain else {"the request as a whole": request}).items():
        theirs, ours = rows_of(plan, part.demands), rows_of(best.rows, part.demands)
        reached, proved = checker.value(theirs), checker.value(ours)
        if reached.rank < proved.rank:
            raise Fault(f"A plan beats the proved optimum for {equipment}: {reached} against {proved}.")
        if reached != proved:
            short.append(equipment)
            at_fault |= set(theirs) - set(ours)
    value = checker.value(plan)
    for aim in ("fill", "lateness", "cost"):
        if getattr(value, aim) != getattr(best.value, aim):
            message = (
                f"The plan's {aim} is {getattr(value, aim):,} and the optimum's is {getattr(best.value, aim):,}; "
                f"it falls short on {', '.join(sorted(short))}."
            )
            raise Failed("compare", aim, message, tuple(sorted(at_fault)))
