"""Searches for a small request that tells the true policy from a given wrong one. Random requests seldom do.

First single details are redrawn until the rival reads the request differently. Then one lot's price is moved to where
that difference changes the best plan.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

import numpy as np

from planproof.benchmarks.allocbench.factory.house.levels import ONE_DEMAND, SMALL, TWO_DEMANDS, TWO_TYPES
from planproof.benchmarks.allocbench.factory.house.requests import STOCKED, draw_request, mutated, with_lot
from planproof.benchmarks.allocbench.factory.requests import Size
from planproof_core.allocbench.house.plan_scoring import PlanTable
from planproof_core.allocbench.house.problem import articles, clause_of
from planproof_core.allocbench.house.rule_variants import Rewrite, Rival
from planproof_core.allocbench.language.conditions import Facts
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.language.rule import HouseRule
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request
from planproof_core.allocbench.rules import Ints, Rules
from planproof_optimum.allocation_api import RivalAnalysis

MOST_PLANS = 1500
# Changes in a row that bring a request no nearer: to being clear of other rules, and to its aim.
_PATIENCE, _PATIENCE_TO_AIM = 40, 120
_MISS = 3  # how many pairs of other rules a step towards the aim is worth
_BEYOND = 200_000  # cents past the last price at which anything changes
_NEVER = 2**60


class RequestSearch:
    def __init__(self, rng: Random, policy: Policy) -> None:
        self._rng, self._policy = rng, policy
        self._articles = articles(policy.rules)

    def refuting(
        self,
        rewrite: Rewrite,
        avoided: Sequence[HouseRule] = (),
        shapes: Sequence[Size] = SMALL,
        *,
        also: Sequence[Rival] = (),
        wished: Sequence[Rival] = (),
    ) -> RivalAnalysis | None:
        """One try at a small request with no optimum that suits the rewrite, or a rival in `also`."""
        request = self._request(rewrite, avoided, shapes)
        analysis = self.analysis(request) if request else None
        return analysis and self.tuned(analysis, [rewrite, *also], wished)

    def _request(self, rewrite: Rewrite, avoided: Sequence[HouseRule], shapes: Sequence[Size]) -> Request | None:
        """One that the rewrite reads differently, and on which as few of the `avoided` rules bear as can be found."""
        article = self._articles[rewrite.root]
        old, new = rewrite.rule.when, (rewrite.becomes or rewrite.rule).when
        dropped, added = [one for one in old if one not in new], [one for one in new if one not in old]
        needed = [*(article[0].when if rewrite.rule.target else ()), *(one for one in old if one in new)]
        if any(one in needed for one in added) and not dropped:
            return None
        effect = article[0].effect
        regrouped = bool(rewrite.article) and rewrite.article[0].effect != effect
        if effect == "kitRebate":
            shapes = TWO_TYPES
        elif any(one.kind == "earliestAtSite" for one in (*dropped, *added)):
            shapes = TWO_DEMANDS + TWO_TYPES
        elif regrouped:
            shapes = (*shapes, *TWO_DEMANDS, *TWO_TYPES)
        rows = 3 if regrouped else 1 + EFFECTS[effect].needs_two_rows  # matching pairs to hope for

        def miss(facts: Facts) -> int:
            differing = facts.where(dropped) ^ facts.where(added) if dropped or added else -1
            if not facts.where(needed, differing):
                holding = [differing, *(facts.where([condition]) for condition in needed)]
                return 3 + min(sum(not pairs >> pair & 1 for pairs in holding) for pair in range(len(facts.pairs)))
            ours, theirs = clause_of(article, facts), clause_of(rewrite.article, facts)
            if ours == theirs:
                return 3
            count = max(clause.pairs.bit_count() for clause in (ours, theirs) if clause)
            return (count < rows) + (rewrite.rule.effect == "exceptionTo" and not rewrite.becomes and not ours)

        request = self._climb(self._rng.choice(shapes), miss, avoided)
        return None if miss(Facts(request)) >= 3 else request

    def clear_request(self) -> Request:
        """One on which as few house rules bear as can be found."""
        return self._climb(self._rng.choice(ONE_DEMAND + 6 * TWO_DEMANDS), lambda _: 0, self._policy.rules)

    def plain_request(self, shape: Size, rewrites: Sequence[Rewrite]) -> Request:
        """One that as few of the rewrites as can be found read differently."""

        def miss(facts: Facts) -> int:
            ours = {root: clause_of(self._articles[root], facts) for root in {rewrite.root for rewrite in rewrites}}
            return sum(clause_of(rewrite.article, facts) != ours[rewrite.root] for rewrite in rewrites)

        return self._climb(shape, miss, (), _PATIENCE)

    def analysis(self, request: Request, unlike: Rules | None = None) -> RivalAnalysis | None:
        """None if `unlike` reads the request the same way, or it is too large for a table."""
        analysis = RivalAnalysis(request, self._policy, MOST_PLANS)
        return None if (unlike and analysis.alike(unlike)) or not analysis.table else analysis

    def tuned(
        self, analysis: RivalAnalysis, needed: Sequence[Rival], wished: Sequence[Rival] = ()
    ) -> RivalAnalysis | None:
        """With up to two prices moved, so that no optimum suits a `needed` rival, nor with luck a `wished` one."""
        rivals = [*needed, *wished]
        for _ in range(2):
            if all(map(analysis.separates, rivals)):
                return analysis
            moved = self._repriced(analysis, rivals, len(needed))
            if moved is None or (again := self.analysis(moved)) is None:
                break
            analysis = again
        return analysis if all(map(analysis.separates, needed)) else None

    def _climb(
        self, shape: Size, miss: Callable[[Facts], int], avoided: Sequence[HouseRule], patience: int = _PATIENCE_TO_AIM
    ) -> Request:
        # For each rule, all that must hold for it to bear on a pair.
        reaches = [(self._articles[rule.target][0].when if rule.target else ()) + rule.when for rule in avoided]
        request, least = draw_request(self._rng, shape), _NEVER
        candidate, idle, missed = request, 0, 0
        while least and idle < (patience if missed else _PATIENCE):
            facts = Facts(candidate)
            misfit = _MISS * (misses := miss(facts) + _too_short(candidate))
            for reach in reaches:
                if misfit > least:
                    break
                misfit += facts.where(reach).bit_count()
            idle = 0 if misfit < least else idle + 1
            if misfit <= least:
                request, least, missed = candidate, misfit, misses
            candidate = mutated(self._rng, request)
        return request

    def _repriced(self, analysis: RivalAnalysis, rivals: Sequence[Rival], needed: int) -> Request | None:
        """The one change of a price that sets the most rivals apart, if it gains on no change. The smallest wins."""
        assert analysis.table
        readings = [(analysis.table, analysis.account), *filter(None, map(analysis.table_under, rivals))]
        if len(readings) <= len(rivals):
            return None
        fields = [_Contenders(table, account) for table, account in readings]
        worth = np.array([len(rivals)] * needed + [1] * (len(rivals) - needed))
        best: tuple[int, int, int, int] | None = None
        for index, lot in enumerate(analysis.request.lots):
            if not lot.cost:
                continue
            lines = [field.by_units([other is lot for _, other in analysis.problem.facts.pairs]) for field in fields]
            shifts = self._shifts([costs for costs, _ in lines], STOCKED[lot.equipment].list_price, lot.cost)
            chosen = np.array(
                [plans[(costs + shifts[:, None] * np.arange(len(costs))).argmin(1)] for costs, plans in lines]
            )
            apart = worth @ (chosen[1:] != chosen[0])
            if gain := int(apart.max() - apart[0]):
                shift = int(min(shifts[apart == apart.max()], key=abs))
                best = min(filter(None, (best, (-gain, abs(shift), index, lot.cost + shift))))
        return None if best is None else with_lot(analysis.request, best[2], cost=best[3])

    def _shifts(self, lines: list[Ints], list_price: int, cost: int) -> Ints:
        """0, and a shift in whole dollars from each stretch in which no reading's best plan changes."""
        turns = set()
        for costs in lines:
            points = [(units, total) for units, total in enumerate(costs.tolist()) if total < _NEVER]
            turns |= {(low - high) // (more - fewer) for fewer, low in points for more, high in points if more > fewer}
        edges = sorted(turns)
        edges = [edges[0] - _BEYOND, *edges, edges[-1] + _BEYOND] if edges else []
        place = self._rng.uniform(0.1, 0.9)
        shifts = (round((low + place * (high - low)) / 100) * 100 for low, high in pairwise(edges))
        return np.array([0, *(shift for shift in shifts if list_price // 4 < cost + shift < 2 * list_price)])


class _Contenders:
    """The plans that only cost tells apart under one reading."""

    def __init__(self, table: PlanTable, account: Ints) -> None:
        kept, costs = table.contenders(account)
        order = np.argsort(-costs, kind="stable")
        self._plans, self._costs = table.plans[kept[order]], costs[order]

    def by_units(self, of_the_lot: list[bool]) -> tuple[Ints, Ints]:
        """For each number of units taken from a lot, the least cost, and a number that stands for that plan."""
        cheapest = dict(zip((self._plans @ of_the_lot).tolist(), range(len(self._costs)), strict=True))
        costs, plans = np.full(max(cheapest, default=0) + 1, _NEVER), np.zeros(max(cheapest, default=0) + 1, np.int64)
        for units, position in cheapest.items():
            costs[units], plans[units] = self._costs[position], hash(tuple(self._plans[position].tolist()))
        return costs, plans


def _too_short(request: Request) -> bool:
    """With no stock to spare there is no choice to see."""
    return sum(lot.quantity for lot in request.lots) < 2 + sum(demand.quantity for demand in request.demands)
