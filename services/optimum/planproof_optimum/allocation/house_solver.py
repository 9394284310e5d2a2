"""The optimum of a request under house rules: by flows where each rule treats units one by one, else by CP-SAT."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from planproof_core.allocbench.house.problem import EXACT, TOO_LARGE, HouseProblem, Plan
from planproof_core.allocbench.house.table import table_of
from planproof_core.allocbench.language.conditions import Facts
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Value, by_equipment
from planproof_core.allocbench.rules import Rules
from planproof_core.errors import BadInput, Fault
from planproof_optimum.allocation.branch_and_bound import search
from planproof_optimum.allocation.solver import FLOWS_BEFORE_CPSAT


def solve(request: Request, policy: Policy, stopped: Callable[[], bool] = lambda: False) -> Allocation:
    """The proved optimum, or the best plan so far and a bound if the search is `stopped` first."""
    problem = HouseProblem(Facts(request), Rules(policy))
    if problem.dearest_plan() >= EXACT:
        raise BadInput(TOO_LARGE)
    clauses = list(problem.clauses.values())
    if all(EFFECTS[clause.effect].by_the_unit for clause in clauses) and (flow := _by_flows(problem, stopped)):
        value = _value(problem, flow)
        return Allocation(problem.rows(flow), value, value, proved=True)
    from planproof_core.allocbench.house.model import HouseModel

    plan, score, bound = HouseModel(problem, clauses, stopped=stopped).minimise()
    value = _value(problem, plan)
    if value.rank[: len(score)] != score:
        raise Fault(f"CP-SAT scores its plan at {score} and the rules at {value.rank}.")
    unknown = (-sum(problem.need.values()), 0, -EXACT)  # a rebate can take the cost below 0
    shortfall, lateness, cost = (*bound, *unknown[len(bound) :])
    return Allocation(problem.rows(plan), value, Value(-shortfall, lateness, cost), proved=bound == value.rank)


def _by_flows(problem: HouseProblem, stopped: Callable[[], bool]) -> Plan | None:
    """None if the single-supplier rule needs too much branching, or the costs are too wide for a flow."""
    barred, aims = problem.by_the_unit()
    position = {(demand.id, lot.id): pair for pair, (demand, lot) in enumerate(problem.facts.pairs)}
    plan = [0] * len(position)
    for part in by_equipment(problem.facts.request).values():
        market = problem.rules.market(part)
        pairs = np.array(
            [[position[demand.id, lot.id] for lot in part.lots] for demand in part.demands], dtype=np.int64
        )
        eligible = market.eligible & ~np.isin(pairs, list(barred))
        try:
            found = search(
                replace(market, eligible=eligible, aims=tuple(aim[pairs] for aim in aims)), FLOWS_BEFORE_CPSAT, stopped
            )
        except BadInput:
            return None
        if not found.proved:
            return None
        for at, units in found.flow.items():
            plan[pairs[at]] = units
    return tuple(plan)


def _value(problem: HouseProblem, plan: Plan) -> Value:
    table = table_of(problem, [plan])
    account = table.total(problem.clauses.values())
    if not table.best(account):
        raise Fault("The solver's plan breaks a house rule.")
    return table.value(account, 0)
