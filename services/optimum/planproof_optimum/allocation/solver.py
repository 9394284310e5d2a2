"""Solves a whole request: by flows where each rule treats units one by one, and otherwise by CP-SAT."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from planproof_core.allocbench.house.plan_scoring import table_of
from planproof_core.allocbench.house.problem import EXACT, TOO_LARGE, HouseProblem, Plan
from planproof_core.allocbench.language.conditions import Facts
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Row, Value, by_equipment
from planproof_core.allocbench.rules import Flow, Market, Rules
from planproof_core.errors import BadInput, Fault
from planproof_optimum.allocation.branch_and_bound import MOST_FLOWS, BoundedFlow, search
from planproof_optimum.allocation.flow import Score, merged_flow, score


def solve(request: Request, policy: Policy, stopped: Callable[[], bool] = lambda: False) -> Allocation:
    """The proved optimum, or the best plan so far and a bound if the search is `stopped` first."""
    rules = Rules(policy)
    if not policy.is_plain:
        return _solve_house_problem(HouseProblem(Facts(request), rules), stopped)
    parts = [_solve_one_type(part, rules, stopped) for part in by_equipment(request).values()]
    value, bound = sum((part.value for part in parts), Value()), sum((part.bound for part in parts), Value())
    return Allocation(tuple(sorted(row for part in parts for row in part.rows)), value, bound, proved=value == bound)


def rows_from(part: Request, flow: Flow) -> tuple[Row, ...]:
    return tuple(Row(part.demands[demand].id, part.lots[lot].id, units) for (demand, lot), units in flow.items())


def flow_from(part: Request, rows: Iterable[Row]) -> Flow:
    """Rows of other equipment types are left out."""
    demands = {demand.id: index for index, demand in enumerate(part.demands)}
    lots = {lot.id: index for index, lot in enumerate(part.lots)}
    return {(demands[row.demand], lots[row.lot]): row.quantity for row in rows if row.demand in demands}


def _solve_one_type(part: Request, rules: Rules, stopped: Callable[[], bool]) -> Allocation:
    market = rules.market(part)
    if not market.groups:
        flow = merged_flow(market)
        return _allocation(part, market, BoundedFlow(flow, score(market, flow), score(market, flow)))
    branched = _allocation(part, market, search(market, MOST_FLOWS, stopped))
    if branched.proved or stopped():
        return branched
    problem = HouseProblem(Facts(part), rules)
    if problem.dearest_plan() >= EXACT:  # branching is exact at any size
        return _allocation(part, market, search(market, stopped=stopped))
    searched = _by_cpsat(problem, stopped)
    best = min(branched, searched, key=lambda found: found.value.rank)
    bound = max(branched.bound, searched.bound, key=lambda bound: bound.rank)
    if bound.rank > best.value.rank:
        raise Fault("CP-SAT proved a bound that a known plan beats.")
    return Allocation(best.rows, best.value, bound, proved=best.value == bound)


def _solve_house_problem(problem: HouseProblem, stopped: Callable[[], bool]) -> Allocation:
    if problem.dearest_plan() >= EXACT:
        raise BadInput(TOO_LARGE)
    by_the_unit = all(EFFECTS[clause.effect].by_the_unit for clause in problem.clauses.values())
    if by_the_unit and (plan := _by_flows(problem, stopped)):
        value = _checked_value(problem, plan)
        return Allocation(problem.rows(plan), value, value, proved=True)
    return _by_cpsat(problem, stopped)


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
        market = replace(market, eligible=eligible, aims=tuple(aim[pairs] for aim in aims))
        try:
            found = search(market, MOST_FLOWS, stopped)
        except BadInput:
            return None
        if not found.proved:
            return None
        for at, units in found.flow.items():
            plan[pairs[at]] = units
    return tuple(plan)


def _by_cpsat(problem: HouseProblem, stopped: Callable[[], bool]) -> Allocation:
    from planproof_core.allocbench.house.model import HouseModel

    plan, reached, bound = HouseModel(problem, problem.clauses.values(), stopped=stopped).minimise()
    value = _checked_value(problem, plan)
    if value.rank[: len(reached)] != reached:
        raise Fault(f"CP-SAT scores its plan at {reached} and the rules at {value.rank}.")
    least_cost = -EXACT if problem.clauses else 0  # a rebate can take the cost below 0
    unknown = (-sum(problem.need.values()), 0, least_cost)
    return Allocation(problem.rows(plan), value, _value(bound + unknown[len(bound) :]), proved=bound == value.rank)


def _checked_value(problem: HouseProblem, plan: Plan) -> Value:
    table = table_of(problem, [plan])
    account = table.total(problem.clauses.values())
    if not table.best(account):
        raise Fault("The solver's plan breaks a house rule.")
    return table.value(account, 0)


def _allocation(part: Request, market: Market, found: BoundedFlow) -> Allocation:
    return Allocation(rows_from(part, market.held | found.flow), _value(found.score), _value(found.bound), found.proved)


def _value(totals: Score) -> Value:
    minus_fill, lateness, cost = totals
    return Value(-minus_fill, lateness, cost)
