"""A whole request under a policy with house rules, which can tie its equipment types together."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from math import prod
from typing import NamedTuple

import numpy as np

from planproof_core.allocbench.language.conditions import Facts, members
from planproof_core.allocbench.language.effects import READINGS, groups
from planproof_core.allocbench.language.ledger import Pairing, PlanLedger, Term, UnitLedger
from planproof_core.allocbench.language.rule import AMENDMENTS, HouseRule
from planproof_core.allocbench.request import Row, by_equipment
from planproof_core.allocbench.rules import Ints, Rules

EXACT = 2**53  # CP-SAT reports its objective and bound as doubles
TOO_LARGE = "Under these house rules the request's totals could pass 2^53 cents, beyond which they are not exact."
Plan = tuple[int, ...]  # the unlocked units of each pair
Article = tuple[HouseRule, ...]  # a rule, and then the rules that amend it. Empty for a rule that was dropped


class Clause(NamedTuple):
    """An article as it bears on one request. Articles that cannot differ there give equal clauses."""

    effect: str
    dollars: int
    size: int
    pairs: int
    scales: tuple[tuple[str, int, int], ...]  # each amendment's effect, size and pairs


def articles(rules: Sequence[HouseRule]) -> dict[str, Article]:
    return {
        rule.name: (rule, *(other for other in rules if other.target == rule.name)) for rule in rules if not rule.target
    }


def clause_of(article: Article, facts: Facts, among: int = -1) -> Clause | None:
    """None where the article applies to none of those pairs."""
    if not article or not (pairs := facts.where(article[0].when, among)):
        return None
    rule, *amendments = article
    for amendment in amendments:
        if AMENDMENTS[amendment.effect].factor is None:
            pairs &= ~facts.where(amendment.when, pairs)
    if not pairs:
        return None
    scales = [(other.effect, other.size, met) for other in amendments if (met := facts.where(other.when, pairs))]
    return Clause(_simplest(rule.effect, pairs, facts), rule.dollars, rule.size, pairs, tuple(scales))


def _simplest(effect: str, pairs: int, facts: Facts) -> str:
    """The effect itself in place of a wrong grouping of it, if the two group these pairs alike."""
    if (right := effect.partition(" ")[0]) == effect:
        return effect
    ours, theirs = (groups(READINGS[name].per, members(pairs), facts.pairs) for name in (right, effect))
    return right if ours == theirs else effect


class HouseProblem:
    """What the policy's other keys allow, pair by pair, and the clauses that its house rules add."""

    def __init__(self, facts: Facts, rules: Rules) -> None:
        self.facts, self.rules = facts, rules
        self.held: list[Row] = []
        self.need: dict[str, int] = {}
        self.stock: dict[str, int] = {}
        self.groups: list[list[str]] = []  # demands that share a supplier
        prices: dict[str, int] = {}
        allowed: set[tuple[str, str]] = set()
        for part in by_equipment(facts.request).values():
            market = rules.market(part)
            demands, lots = [demand.id for demand in part.demands], [lot.id for lot in part.lots]
            self.held += [Row(demands[demand], lots[lot], units) for (demand, lot), units in market.held.items()]
            self.need.update(zip(demands, market.need.tolist(), strict=True))
            self.stock.update(zip(lots, market.stock.tolist(), strict=True))
            self.groups += [[demands[demand] for demand in group] for group in market.groups]
            prices.update(zip(lots, [price or 0 for price in rules.prices(part.lots, market.stock)], strict=True))
            allowed.update((demands[demand], lots[lot]) for demand, lot in np.argwhere(market.eligible).tolist())
        self.matches: dict[int, Pairing] = {}  # the eligible pairs
        self.by_demand: dict[str, list[int]] = {}
        self.by_lot: dict[str, list[int]] = {}
        for pair, (demand, lot) in enumerate(facts.pairs):
            if (demand.id, lot.id) in allowed:
                self.by_demand.setdefault(demand.id, []).append(pair)
                (takers := self.by_lot.setdefault(lot.id, [])).append(pair)
                kit = facts.demands_by_phase[demand.phase]
                self.matches[pair] = Pairing(pair, demand, lot, self.stock[lot.id], prices[lot.id], takers, kit)
        self.eligible = sum(1 << pair for pair in self.matches)
        self.prices = np.array([prices[lot.id] for _, lot in facts.pairs], dtype=np.int64)
        self.days_late = np.array([lot.available - demand.need_by for demand, lot in facts.pairs], dtype=np.int64)

    @cached_property
    def clauses(self) -> dict[str, Clause]:
        """By the name of each rule that applies here."""
        found = {name: self.clause(article) for name, article in articles(self.rules.policy.rules).items()}
        return {name: clause for name, clause in found.items() if clause}

    def clause(self, article: Article) -> Clause | None:
        return clause_of(article, self.facts, self.eligible)

    def most(self, pair: int) -> int:
        match = self.matches[pair]
        return min(match.stock, self.need[match.demand.id])

    def enter(self, clause: Clause, ledger: PlanLedger) -> None:
        effect, matches = READINGS[clause.effect], {match.pair: match for match in self._matches(clause)}
        for group in groups(effect.per, matches, self.facts.pairs):
            effect.apply(ledger, [matches[pair] for pair in group], clause.size)

    def _matches(self, clause: Clause) -> list[Pairing]:
        matches = []
        for pair in members(clause.pairs):
            match = self.matches[pair]
            times = prod(
                factor(self.facts, match.demand, match.lot, size)
                for effect, size, pairs in clause.scales
                if pairs >> pair & 1 and (factor := AMENDMENTS[effect].factor)
            )
            matches.append(match._replace(cents=100 * clause.dollars * times))
        return matches

    def enter_single_supplier(self, ledger: PlanLedger) -> None:
        for group in self.groups:
            theirs: dict[str, list[int]] = {}
            for pair in (pair for demand in group for pair in self.by_demand.get(demand, ())):
                theirs.setdefault(self.matches[pair].lot.supplier, []).append(pair)
            if len(theirs) > 1:
                ledger.limit(sum(ledger.reaches(pairs) for pairs in theirs.values()), 1)

    def unit_aims(self, delays: Ints | Sequence[int]) -> tuple[Ints, Ints]:
        """Each pair's lateness and price for one unit. Where lateness has a price, it is in the second alone."""
        lateness, dollars = self.rules.lateness(self.days_late + delays), self.rules.policy.late_price
        return (lateness, self.prices) if dollars is None else (0 * lateness, self.prices + 100 * dollars * lateness)

    def dearest_plan(self) -> int:
        """No plan's lateness or cost is further from 0, whatever the effects, in Python's unbounded integers."""
        if not self.matches:
            return 0
        clauses, policy = self.clauses.values(), self.rules.policy
        days = int(np.abs(self.days_late).max()) + int(np.ptp([lot.available for _, lot in self.facts.pairs])) + 7
        delay = sum(clause.size for clause in clauses if READINGS[clause.effect].size_key == "days")
        lateness = int(self.rules.lateness(self.days_late + delay).max())
        unit = int(self.prices.max()) + lateness * 100 * (policy.late_price or 1)
        for clause in clauses:
            matches = self._matches(clause)
            unit += max(match.cents for match in matches) * max(days, *(match.stock for match in matches))
            if READINGS[clause.effect].size_key == "percent":
                unit += max(match.price for match in matches) * clause.size // 100
        return unit * min(sum(self.need.values()), sum(self.stock.values()))

    def by_the_unit(self) -> tuple[set[int], tuple[Ints, Ints]]:
        """The barred pairs, and each pair's lateness and price, under the clauses that treat each unit alone."""
        ledger = UnitLedger(len(self.facts.pairs))
        for clause in self.clauses.values():
            if READINGS[clause.effect].by_the_unit:
                self.enter(clause, ledger)
        lateness, prices = self.unit_aims(np.array(ledger.delays, dtype=np.int64))
        return ledger.barred, (lateness, prices + np.array(ledger.prices, dtype=np.int64))

    def in_order(self, lateness: Term, cost: Term) -> tuple[Term, ...]:
        return self.rules.aims(lateness, cost)

    def rows(self, plan: Plan) -> tuple[Row, ...]:
        """Locked rows included."""
        units = {(row.demand, row.lot): row.quantity for row in self.held}
        for (demand, lot), added in zip(self.facts.pairs, plan, strict=True):
            units[demand.id, lot.id] = units.get((demand.id, lot.id), 0) + added
        return tuple(sorted(Row(demand, lot, quantity) for (demand, lot), quantity in units.items() if quantity))

    def plan(self, rows: Iterable[Row]) -> Plan | None:
        """None if the rows leave out a locked one, use a pair that is not eligible, or exceed a need or a stock."""
        units = {(row.demand, row.lot): row.quantity for row in rows}
        for row in self.held:
            units[row.demand, row.lot] = units.get((row.demand, row.lot), 0) - row.quantity
        plan = tuple(units.get((demand.id, lot.id), 0) for demand, lot in self.facts.pairs)
        if any(count < 0 or (count and pair not in self.matches) for pair, count in enumerate(plan)):
            return None
        for limits, pairs_of in ((self.need, self.by_demand), (self.stock, self.by_lot)):
            if any(sum(plan[pair] for pair in pairs) > limits[name] for name, pairs in pairs_of.items()):
                return None
        return plan
