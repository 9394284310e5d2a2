"""Draws a set of requests, and redraws parts of them until the set tells the true policy from wrong ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from planproof.benchmarks.allocbench.factory.request_vocabulary import Equipment
from planproof.benchmarks.allocbench.factory.requests import Programme, Size, assemble, draw_part, draw_programme
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request, Row
from planproof_core.allocbench.rules import Flow, Market, Rules
from planproof_optimum.allocation_api import policy_comparison, rows_from, search

# A market that needs more flows than this is drawn again: a task tests the policy, not the solver.
EASY_FLOWS = 120
_MOST_DEMANDS_TO_REDRAW = 5  # of one type. Evidence is easier to read, and cheaper to find, in small markets
_TIE_BREAK_BITS = 16


@dataclass(frozen=True, slots=True, eq=False)
class Part:
    """One equipment type of a request, with one of its optima."""

    request: Request
    truth: Market
    plan: Flow  # locked rows included


Refutes = Callable[[Part, Rules], bool]


def contradicts(part: Part, rival: Rules) -> bool:
    """Whether the plan is proved infeasible or worse under the rival."""
    market = rival.market(part.request)
    if policy_comparison.alike(part.truth, market):
        return False
    return policy_comparison.proved(lambda: not policy_comparison.is_optimal(market, part.plan))


def separates(part: Part, rival: Rules) -> bool:
    """Whether it is proved that no plan is optimal under both the policy and the rival."""
    return contradicts(part, rival) and policy_comparison.proved(
        lambda: not policy_comparison.share_an_optimum(part.truth, rival.market(part.request))
    )


def spares(part: Part, variant: Rules) -> bool:
    """Whether every plan that is optimal under the near variant is proved to pass."""
    return policy_comparison.proved(policy_comparison.always_passes, part.truth, variant.market(part.request))


def solved(rng: Random, request: Request, rules: Rules, unlike: Rules | None = None) -> Part | None:
    """The request with a random one of its optima. None if it is slow to solve, or `unlike` reads it the same way."""
    truth = rules.market(request)
    if unlike and policy_comparison.alike(truth, unlike.market(request)):
        return None
    # A last, random aim picks among the optima, so that the solver's own habits leave no pattern.
    ties = np.array([rng.getrandbits(_TIE_BREAK_BITS) for _ in range(truth.eligible.size)])
    found = search(replace(truth, aims=(*truth.aims, ties.reshape(truth.eligible.shape))), EASY_FLOWS)
    return Part(request, truth, truth.held | found.flow) if found.proved else None


@dataclass(slots=True)
class _Slot:
    programme: Programme
    equipment: Equipment
    part: Part
    is_witness: bool = False


class RequestSet:
    def __init__(self, rng: Random, policy: Policy, sizes: Sequence[Size], spared: Sequence[Rules] = ()) -> None:
        """No request's optimum will depend on a detail in which the `spared` variants differ."""
        self._rng, self._policy, self._spared = rng, policy, spared
        self._rules = Rules(policy)
        self._requests: list[list[_Slot]] = []
        for index, size in enumerate(sizes):
            programme = draw_programme(rng, size, single_supplier=index % 2 == 0)
            self._requests.append([_Slot(programme, kind, self._ordinary(programme, kind)) for kind in programme.wants])
        self._slots = [slot for slots in self._requests for slot in slots]

    def gather(self, rival: Rules, refutes: Refutes, wanted: int, draws: int) -> int:
        """Keep `wanted` parts that refute the rival, drawing up to `draws` new ones. Returns how many it has."""
        found = 0
        # Parts that are kept already come first, which leaves more free to redraw.
        for slot in sorted(self._slots, key=lambda slot: not slot.is_witness):
            if found < wanted and _small(slot) and refutes(slot.part, rival):
                slot.is_witness = True
                found += 1
        for _ in range(draws):
            free = [slot for slot in self._slots if _small(slot) and not slot.is_witness]
            if found == wanted or not free:
                break
            slot = self._rng.choice(free)
            part = self._draw(slot.programme, slot.equipment, unlike=rival)
            if part and refutes(part, rival) and self._fair(part):
                slot.part, slot.is_witness = part, True
                found += 1
        return found

    def pairs(self) -> list[tuple[Request, tuple[Row, ...]]]:
        return [
            assemble(
                self._rng,
                [slot.part.request for slot in slots],
                [row for slot in slots for row in rows_from(slot.part.request, slot.part.plan)],
            )
            for slots in self._requests
        ]

    def _ordinary(self, programme: Programme, equipment: Equipment) -> Part:
        while not ((part := self._draw(programme, equipment)) and self._fair(part)):
            pass
        return part

    def _fair(self, part: Part) -> bool:
        return all(spares(part, variant) for variant in self._spared)

    def _draw(self, programme: Programme, equipment: Equipment, unlike: Rules | None = None) -> Part | None:
        request = draw_part(self._rng, programme, equipment, self._policy)
        return solved(self._rng, request, self._rules, unlike)


def _small(slot: _Slot) -> bool:
    return slot.programme.size.demands <= _MOST_DEMANDS_TO_REDRAW
