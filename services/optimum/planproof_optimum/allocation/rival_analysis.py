"""Finds a request's optima under a policy with house rules, and compares them with a wrong policy's.

A small request is settled from the table of all its plans, with no solver. A larger one tries known plans and a bound
first. Each answer holds for every optimal plan, not for one solver's ties.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from planproof_core.allocbench.house.plan_scoring import MOST_PLANS, PlanTable, table_of, whole_table
from planproof_core.allocbench.house.problem import Clause, HouseProblem, Plan
from planproof_core.allocbench.house.rule_variants import Rewrite, Rival
from planproof_core.allocbench.language.conditions import Facts
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request, Row
from planproof_core.allocbench.rules import Ints, Rules
from planproof_core.errors import Unproved
from planproof_optimum.allocation.policy_comparison import proved

Rows = tuple[Row, ...]
WORK = 0.3  # for each search, in CP-SAT's deterministic time
_MOST_OPTIMA = 6


class RivalAnalysis:
    """`optima`, `starves_a_pin` and `explains` raise Unproved if they need a search that runs out of work."""

    def __init__(self, request: Request, policy: Policy, most_plans: int = MOST_PLANS) -> None:
        self.request = request
        self.problem = HouseProblem(Facts(request), Rules(policy))
        self._most_plans = most_plans
        self._rewritten: dict[tuple[str, Clause | None], list[Plan]] = {}
        self._reread: dict[Rules, HouseProblem] = {}

    @cached_property
    def table(self) -> PlanTable | None:
        return whole_table(self.problem, self.problem.clauses.values(), self._most_plans)

    @property
    def optima(self) -> list[Plan]:
        return self._solved[0]

    @cached_property
    def account(self) -> Ints:
        """The table's scores under the true policy."""
        assert self.table
        return self.table.total(self.problem.clauses.values())

    def starves_a_pin(self) -> bool:
        """Whether a pinned demand gets nothing. No rival settles whether its pin would then be void."""
        pairs, pins = self.problem.facts.pairs, {(pin.phase, pin.equipment) for pin in self.request.pins}
        served = {demand.id for plan in self.optima for (demand, _), units in zip(pairs, plan, strict=True) if units}
        return any(
            (demand.phase, demand.equipment) in pins and demand.id in self.problem.by_demand.keys() - served
            for demand in self.request.demands
        )

    def alike(self, rival: Rival) -> bool:
        """Whether the rival has the same plans here, and scores them the same."""
        if isinstance(rival, Rewrite):
            return self.problem.clause(rival.article) == self.problem.clauses.get(rival.root)
        shift = self._price_shift(self._problem_of(rival))
        return shift is not None and not shift.any()

    def allows(self, plan: Plan, rival: Rival) -> bool:
        """Whether one of the policy's optima is optimal under the rival too, or cannot be proved not to be."""
        if isinstance(rival, Rewrite) and self.table:
            return plan in self._optima_under(rival)
        try:
            return self.alike(rival) or self.explains(self.problem.rows(plan), rival)
        except Unproved:
            return True

    def explains(self, rows: Rows, rival: Rival) -> bool:
        """Whether any given plan is optimal under the rival."""
        problem, clauses = self._reading(rival)
        if (plan := problem.plan(rows)) is None:
            return False
        known = [other for best in self.optima if (other := problem.plan(self.problem.rows(best))) is not None]
        table = table_of(problem, [plan, *known])
        return 0 in table.best(table.total(clauses)) and plan in _optima(problem, clauses)

    def separates(self, rival: Rival) -> bool:
        """Whether no plan is optimal under both."""
        return not any(self.allows(plan, rival) for plan in self.optima)

    def spares(self, rival: Rival) -> bool:
        """Whether every plan that is optimal under the rival is proved optimal under the policy."""
        return self.alike(rival) or proved(self._spares, rival)

    def _spares(self, rival: Rival) -> bool:
        if isinstance(rival, Rewrite):
            theirs = self._optima_under(rival)
            return bool(theirs) and set(theirs) <= set(self.optima)
        problem = self._problem_of(rival)
        if not self.table and len(self.optima) == 1 and (shift := self._price_shift(problem)) is not None:
            lead = self._solved[1]
            if lead is None or 2 * sum(problem.need.values()) * int(np.abs(shift).max()) < lead:
                return True
        ours = set(map(self.problem.rows, self.optima))
        return all(problem.rows(plan) in ours for plan in _optima(*self._reading(rival)))

    def table_under(self, rival: Rival) -> tuple[PlanTable, Ints] | None:
        """The plans that could be best under the rival, with its account of them."""
        if isinstance(rival, Rewrite):
            return (self.table, self._account_under(rival)) if self.table else None
        problem, clauses = self._reading(rival)
        table = whole_table(problem, clauses, self._most_plans)
        return (table, table.total(clauses)) if table else None

    def _account_under(self, rewrite: Rewrite) -> Ints:
        assert self.table
        old, new = self.problem.clauses.get(rewrite.root), self.problem.clause(rewrite.article)
        return self.account - self.table.account(old) + self.table.account(new)

    @cached_property
    def _solved(self) -> tuple[list[Plan], int | None]:
        """The optima and, if they were searched for, how far behind the next best plan is."""
        if self.table:
            return self.table.optima(self.account), None
        return _searched(self.problem, list(self.problem.clauses.values()))

    def _optima_under(self, rewrite: Rewrite) -> list[Plan]:
        """Empty if they all fill less than the table's plans do."""
        key = rewrite.root, self.problem.clause(rewrite.article)
        if key[1] == self.problem.clauses.get(key[0]):
            return self.optima
        if key not in self._rewritten:
            if self.table:
                self._rewritten[key] = self.table.optima(self._account_under(rewrite))
            else:
                self._rewritten[key] = _searched(*self._reading(rewrite))[0]
        return self._rewritten[key]

    def _problem_of(self, rules: Rules) -> HouseProblem:
        if rules not in self._reread:
            self._reread[rules] = HouseProblem(self.problem.facts, rules)
        return self._reread[rules]

    def _reading(self, rival: Rival) -> tuple[HouseProblem, list[Clause]]:
        if isinstance(rival, Rules):
            problem = self._problem_of(rival)
            return problem, list(problem.clauses.values())
        clauses = {**self.problem.clauses, rival.root: self.problem.clause(rival.article)}
        return self.problem, [clause for clause in clauses.values() if clause]

    def _price_shift(self, other: HouseProblem) -> Ints | None:
        """How much more a unit of each eligible pair costs in the other problem. None if it differs in more."""
        ours = self.problem
        if any(
            getattr(ours, part) != getattr(other, part) for part in ("eligible", "need", "held", "groups", "clauses")
        ):
            return None
        if ours.in_order(0, 1) != other.in_order(0, 1) and ours.rules.policy.late_price is None:
            return None
        (lateness, prices), (their_lateness, their_prices) = ours.by_the_unit()[1], other.by_the_unit()[1]
        pairs = list(ours.matches)
        return None if (lateness != their_lateness)[pairs].any() else (their_prices - prices)[pairs]


def _optima(problem: HouseProblem, clauses: Sequence[Clause]) -> list[Plan]:
    table = whole_table(problem, clauses)
    return table.optima(table.total(clauses)) if table else _searched(problem, clauses)[0]


def _searched(problem: HouseProblem, clauses: Sequence[Clause]) -> tuple[list[Plan], int | None]:
    from planproof_core.allocbench.house.model import HouseModel

    return HouseModel(problem, clauses, WORK).optima(_MOST_OPTIMA)
