"""The best plan for a shop, and a bound on every plan."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from planproof_core.errors import Fault
from planproof_core.shop.dispatch import as_played, first_plan
from planproof_core.shop.encodings import Clauses, Intervals
from planproof_core.shop.problem import Plan, Shop

_MOST_CLAUSES = 300_000


@dataclass(frozen=True, slots=True)
class Found:
    plan: Plan  # as strict queues play it
    gain: int
    bound: int

    @property
    def proved(self) -> bool:
        return self.gain == self.bound


def search(
    shop: Shop,
    *,
    stopped: Callable[[], bool],
    work: float | None = None,
    hints: Iterable[Plan] = (),
    enough: int | None = None,
) -> Found:
    """Search until the proof is done, `stopped` says so, or `work` deterministic seconds are spent.

    It also ends at a plan that gains `enough`, which is no part of the bound that it returns.
    """
    plan = as_played(shop, first_plan(shop, hints))
    bound = shop.ceiling
    if shop.gain(plan) >= (bound if enough is None else min(bound, enough)) or stopped():
        return Found(plan, shop.gain(plan), bound)
    encoding = Clauses(shop) if Clauses.size(shop) <= _MOST_CLAUSES else Intervals(shop)
    run = encoding.model.maximise(
        encoding.objective, above=shop.gain(plan), enough=enough, settings=encoding.settings, stopped=stopped, work=work
    )
    if run.values:
        plan = as_played(shop, encoding.plan(run.values))
    if run.bound is not None:
        if shop.gain(plan) > run.bound:
            raise Fault(f"CP-SAT bounded the gain by {run.bound}, but a plan gains {shop.gain(plan)}.")
        bound = min(bound, run.bound)
    return Found(plan, shop.gain(plan), bound)
