"""The allocation side of the optimum service, with its cache of proofs."""

import hashlib
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

from planproof_core.allocbench import policy_variants
from planproof_core.allocbench.house.rule_variants import house_rivals
from planproof_core.allocbench.optimum_protocol import DEFAULT_SECONDS
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Row, by_equipment
from planproof_core.allocbench.rules import Rules
from planproof_core.errors import BadInput
from planproof_optimum.allocation import solver
from planproof_optimum.allocation.policy_comparison import always_passes, is_optimal, proved
from planproof_optimum.allocation.rival_analysis import RivalAnalysis

_CACHED_ROWS = 200_000
_Reading = TypeVar("_Reading")


class AllocationProver:
    """Implements `AllocationOptimum`. Safe to share between threads."""

    def __init__(self) -> None:
        self._proofs: OrderedDict[bytes, Allocation] = OrderedDict()
        self._rows = 0
        self._lock = threading.Lock()

    def solve(
        self,
        request: Request,
        policy: Policy,
        seconds: float = DEFAULT_SECONDS,
        abandoned: Callable[[], bool] = lambda: False,
    ) -> Allocation:
        if not seconds > 0:
            raise BadInput(f"The time limit must be more than 0 seconds, not {seconds}.")
        key = hashlib.sha256(repr((request, policy)).encode()).digest()
        with self._lock:
            if key in self._proofs:
                self._proofs.move_to_end(key)
                return self._proofs[key]
        deadline = time.monotonic() + seconds
        found = solver.solve(request, policy, lambda: time.monotonic() > deadline or abandoned())
        with self._lock:
            if found.proved and key not in self._proofs:
                self._proofs[key] = found
                self._rows += len(found.rows) + 1
                while self._rows > _CACHED_ROWS:
                    self._rows -= len(self._proofs.popitem(last=False)[1].rows) + 1
        return found

    def explain(
        self, request: Request, policy: Policy, plan: tuple[Row, ...], rivals: tuple[str, ...]
    ) -> tuple[str, ...]:
        demands = {demand.id: demand.equipment for demand in request.demands}
        lots = {lot.id: lot.equipment for lot in request.lots}
        for index, row in enumerate(plan):
            if row.demand not in demands or demands[row.demand] != lots.get(row.lot):
                raise BadInput(f"plan[{index}] does not join a demand and a lot of one equipment type.")
        if not policy.is_plain:
            analysis, wrong = RivalAnalysis(request, policy), house_rivals(policy)
            return tuple(name for name in rivals if proved(analysis.explains, plan, _named(wrong, name)))
        parts = [(part, solver.flow_from(part, plan)) for part in by_equipment(request).values()]

        def explains(rules: Rules) -> bool:
            return all(is_optimal(rules.market(part), flow) for part, flow in parts)

        known = policy_variants.rivals(policy)
        return tuple(name for name in rivals if proved(explains, _named(known, name)))

    def unfair_to(self, request: Request, policy: Policy, variants: tuple[str, ...]) -> tuple[str, ...]:
        if not policy.is_plain:
            analysis, wrong = RivalAnalysis(request, policy), house_rivals(policy)
            settled = proved(lambda: not analysis.starves_a_pin())
            return tuple(name for name in variants if not (analysis.spares(_named(wrong, name)) and settled))
        parts = [(part, Rules(policy).market(part)) for part in by_equipment(request).values()]

        def harmless(rules: Rules) -> bool:
            return all(always_passes(truth, rules.market(part)) for part, truth in parts)

        known = policy_variants.rivals(policy)
        return tuple(name for name in variants if not proved(harmless, _named(known, name)))


def _named(known: dict[str, _Reading], name: str) -> _Reading:
    if name not in known:
        raise BadInput(f"This policy has no rival called {name!r}.")
    return known[name]
