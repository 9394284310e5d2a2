"""Scores many plans of one problem at once, and for a small request lists every plan that could be best."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from planproof_core.allocbench.house.problem import Clause, HouseProblem, Plan
from planproof_core.allocbench.language.ledger import PlanLedger, Term
from planproof_core.allocbench.request import Value
from planproof_core.allocbench.rules import Ints

MOST_PLANS = 4000
_MOST_PAIRS = 24


class PlanTable:
    """An *account* is one array: each plan's breaches, then each plan's charges, then each pair's days in transit.

    Accounts add up, so a policy that differs in one rule is scored by swapping that rule's account alone.
    """

    def __init__(self, problem: HouseProblem, plans: Ints) -> None:
        self.problem, self.plans = problem, plans
        self.fill = plans.sum(axis=1)
        self._accounts: dict[Clause, Ints] = {}
        self._aims: dict[bytes, tuple[Ints, Ints]] = {}
        ledger = _Columns(plans)
        problem.enter_single_supplier(ledger)
        self._bare = ledger.account()

    def account(self, clause: Clause | None) -> Ints:
        if clause is None:
            return np.zeros_like(self._bare)
        if clause not in self._accounts:
            self.problem.enter(clause, ledger := _Columns(self.plans))
            self._accounts[clause] = ledger.account()
        return self._accounts[clause]

    def total(self, clauses: Iterable[Clause]) -> Ints:
        return sum(map(self.account, clauses), self._bare)

    def scores(self, account: Ints) -> tuple[Ints, Ints, Ints]:
        """Each plan's breaches, lateness and cost."""
        count = len(self.plans)
        delays = account[2 * count :]
        if (key := delays.tobytes()) not in self._aims:
            unit_lateness, unit_prices = self.problem.unit_aims(delays)
            self._aims[key] = self.plans @ unit_lateness, self.plans @ unit_prices
        lateness, cost = self._aims[key]
        return account[:count], lateness, cost + account[count : 2 * count]

    def contenders(self, account: Ints) -> tuple[Ints, Ints]:
        """The lawful plans that only the last aim can tell apart, and what each scores on it."""
        breaches, lateness, cost = self.scores(account)
        first, last = self.problem.in_order(lateness, cost)
        (kept,) = (breaches == 0).nonzero()
        for aim in (-self.fill, first) if len(kept) else ():
            values = aim[kept]
            kept = kept[values == values.min()]
        return kept, last[kept]

    def best(self, account: Ints) -> list[int]:
        """The positions of the best lawful plans."""
        kept, last = self.contenders(account)
        return kept[last == last.min()].tolist() if len(kept) else []

    def optima(self, account: Ints) -> list[Plan]:
        return [tuple(self.plans[position].tolist()) for position in self.best(account)]

    def value(self, account: Ints, position: int) -> Value:
        _, lateness, cost = self.scores(account)
        return Value(int(self.fill[position]), int(lateness[position]), int(cost[position]))


def table_of(problem: HouseProblem, plans: Sequence[Plan]) -> PlanTable:
    return PlanTable(problem, np.array(plans, dtype=np.int64).reshape(len(plans), len(problem.facts.pairs)))


def whole_table(problem: HouseProblem, clauses: Collection[Clause], most: int = MOST_PLANS) -> PlanTable | None:
    """Every plan that fills as much as the optimum does, and maybe others. None if there are over `most`."""
    if len(problem.matches) > _MOST_PAIRS:
        return None
    wanted = sum(problem.need[demand] for demand in problem.by_demand)
    short = max(0, wanted - sum(problem.stock[lot] for lot in problem.by_lot))
    while (plans := _plans(problem, short, most)) is not None:
        if len(plans) and (table := PlanTable(problem, plans)).best(table.total(clauses)):
            return table
        short += 1 + short // 2  # it ends, because the empty plan breaks no rule
    return None


def _plans(problem: HouseProblem, short: int, most: int) -> Ints | None:
    """All that leave at most `short` units unfilled, built up one pair at a time."""
    plans = np.zeros((1, len(problem.facts.pairs)), dtype=np.int64)
    spare = np.array([short])
    for demand, pairs in problem.by_demand.items():
        wanting = np.full(len(plans), problem.need[demand])
        to_come = sum(map(problem.most, pairs))
        for pair in pairs:
            match = problem.matches[pair]
            to_come -= problem.most(pair)
            low = np.maximum(wanting - spare - to_come, 0)
            high = np.minimum(wanting, match.stock - plans[:, match.takers].sum(axis=1))
            counts = np.maximum(high - low + 1, 0)
            if (total := int(counts.sum())) > most:
                return None
            parent = np.repeat(np.arange(len(plans)), counts)
            units = np.arange(total) - (counts.cumsum() - counts - low)[parent]
            plans, spare, wanting = plans[parent], spare[parent], wanting[parent] - units
            plans[:, pair] = units
        spare = spare - wanting
    return plans


class _Columns(PlanLedger):
    def __init__(self, plans: Ints) -> None:
        super().__init__(plans.shape[1])
        self._plans = plans
        self._breaches = np.zeros(len(plans), dtype=np.int64)
        self._charges = np.zeros(len(plans), dtype=np.int64)

    def account(self) -> Ints:
        if self.barred:
            self.limit(self.units(list(self.barred)), 0)
        if any(self.prices):
            self.charge(self._plans @ self.prices)
        return np.concatenate([self._breaches, self._charges, np.array(self.delays, dtype=np.int64)])

    def units(self, pairs: Sequence[int]) -> Term:
        return sum((self._plans[:, pair] for pair in pairs[1:]), self._plans[:, pairs[0]])

    def reaches(self, pairs: Sequence[int], least: int = 1) -> Term:
        return (self.units(pairs) >= least).astype(np.int64)

    def remainder(self, pair: int, divisor: int) -> Term:
        return self._plans[:, pair] % divisor

    def excess(self, term: Term) -> Term:
        return np.maximum(term, 0)

    def limit(self, term: Term, most: int) -> None:
        self._breaches += term > most

    def charge(self, cents: Term) -> None:
        self._charges += cents
