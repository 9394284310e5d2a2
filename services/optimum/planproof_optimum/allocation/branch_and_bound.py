"""The single-supplier rule: best-first branching on a group's supplier, over flow bounds."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np

from planproof_core.allocbench.rules import Flow, Market
from planproof_core.errors import Unproved
from planproof_optimum.allocation.flow import Network, Score, score

# Up to here branching beats CP-SAT, above all because that is slow to import. Generated tasks never need more.
MOST_FLOWS = 3000
_OPEN = -1  # no supplier chosen yet


@dataclass(frozen=True, slots=True)
class BoundedFlow:
    flow: Flow
    score: Score
    bound: Score

    @property
    def proved(self) -> bool:
        return self.bound >= self.score


def search(market: Market, most_flows: int | None = None, stopped: Callable[[], bool] = lambda: False) -> BoundedFlow:
    """The best flow and a bound. They meet unless `most_flows` were solved first, or the search was `stopped`."""
    if not market.groups or not market.eligible.any():
        flow = Network(market).cheapest([]) if market.eligible.any() else {}
        return BoundedFlow(flow, score(market, flow), score(market, flow))
    tree = _Tree(market)
    order = count()
    queue: list[tuple[Score, int, int, tuple[int, ...], Flow]] = []

    def visit(chosen: tuple[int, ...]) -> None:
        flow = tree.relaxed(chosen)
        # Among equal bounds the deepest node goes first: it is nearest to a plan.
        heapq.heappush(queue, (score(market, flow), chosen.count(_OPEN), next(order), chosen, flow))

    visit((_OPEN,) * len(market.groups))
    while True:
        bound, _, _, chosen, flow = heapq.heappop(queue)
        split = tree.most_split(flow)
        if split is None:
            return BoundedFlow(flow, bound, bound)
        if stopped() or (most_flows is not None and tree.flows >= most_flows):
            flow = tree.dive(chosen, flow)
            return BoundedFlow(flow, score(market, flow), bound)
        for supplier in tree.candidates[split]:
            visit((*chosen[:split], supplier, *chosen[split + 1 :]))


def best(market: Market, most_flows: int | None = MOST_FLOWS) -> BoundedFlow:
    found = search(market, most_flows)
    if not found.proved:
        raise Unproved(f"The single-supplier rule needed more than {most_flows} flows.")
    return found


class _Tree:
    def __init__(self, market: Market) -> None:
        self.flows = 0
        self._network = Network(market)
        self._suppliers: list[int] = market.suppliers.tolist()
        self._group_of = {demand: number for number, group in enumerate(market.groups) for demand in group}
        self._arc_group = np.array([self._group_of[demand] for demand in range(len(market.need))])[
            self._network.demands
        ]
        self._arc_supplier = market.suppliers[self._network.lots]
        # No group can get more than its best supplier could give it alone, which tightens every bound.
        owns = (market.suppliers[:, None] == np.arange(max(self._suppliers) + 1)) * market.stock[:, None]
        alone = np.minimum(market.eligible @ owns, market.need[:, None])
        reach = [
            np.minimum(alone[list(group)].sum(axis=0), market.eligible[list(group)].any(axis=0) @ owns)
            for group in market.groups
        ]
        self._group_fill = [int(units.max()) for units in reach]
        self.candidates: list[list[int]] = [units.nonzero()[0].tolist() for units in reach]

    def relaxed(self, chosen: tuple[int, ...]) -> Flow:
        self.flows += 1
        choice = np.array(chosen)[self._arc_group]
        return self._network.cheapest(self._group_fill, (choice == _OPEN) | (choice == self._arc_supplier))

    def most_split(self, flow: Flow) -> int | None:
        """The group with the most units from outside its main supplier, if any group has two."""
        strays = {group: sum(units.values()) - max(units.values()) for group, units in self._shares(flow).items()}
        worst = max(strays, key=strays.__getitem__, default=None)
        return worst if worst is not None and strays[worst] else None

    def dive(self, chosen: tuple[int, ...], flow: Flow) -> Flow:
        """A plan that obeys the rule, by giving every group the supplier that it draws most from."""
        shares = self._shares(flow)
        return self.relaxed(
            tuple(
                max(shares[group], key=shares[group].__getitem__) if group in shares else max(supplier, 0)
                for group, supplier in enumerate(chosen)
            )
        )

    def _shares(self, flow: Flow) -> dict[int, dict[int, int]]:
        shares: dict[int, dict[int, int]] = {}
        for (demand, lot), units in flow.items():
            share = shares.setdefault(self._group_of[demand], {})
            share[self._suppliers[lot]] = share.get(self._suppliers[lot], 0) + units
        return shares
