"""A whole request, solved one equipment type at a time."""

from collections.abc import Callable, Iterable

from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Row, Value, by_equipment
from planproof_core.allocbench.rules import Flow, Market, Rules
from planproof_optimum.allocation.branch_and_bound import BoundedFlow, search
from planproof_optimum.allocation.flow import Score, score
from planproof_optimum.allocation.merged_flow import merged_flow

# Branching wins on small markets, above all because CP-SAT is slow to import. Generated tasks never pass this.
FLOWS_BEFORE_CPSAT = 3000


def solve(request: Request, policy: Policy, stopped: Callable[[], bool] = lambda: False) -> Allocation:
    """The proved optimum, or the best plan so far and a bound if the search is `stopped` first."""
    rules = Rules(policy)
    rows: list[Row] = []
    value = bound = Value()
    for part in by_equipment(request).values():
        market = rules.market(part)
        found = _search(market, stopped)
        rows += rows_from(part, market.held | found.flow)
        value += _value(found.score)
        bound += _value(found.bound)
    return Allocation(tuple(sorted(rows)), value, bound, proved=value == bound)


def rows_from(part: Request, flow: Flow) -> tuple[Row, ...]:
    return tuple(Row(part.demands[demand].id, part.lots[lot].id, units) for (demand, lot), units in flow.items())


def flow_from(part: Request, rows: Iterable[Row]) -> Flow:
    """Rows of other equipment types are left out."""
    demands = {demand.id: index for index, demand in enumerate(part.demands)}
    lots = {lot.id: index for index, lot in enumerate(part.lots)}
    return {(demands[row.demand], lots[row.lot]): row.quantity for row in rows if row.demand in demands}


def _search(market: Market, stopped: Callable[[], bool]) -> BoundedFlow:
    if not market.groups:
        flow = merged_flow(market)
        return BoundedFlow(flow, score(market, flow), score(market, flow))
    found = search(market, FLOWS_BEFORE_CPSAT, stopped)
    if found.proved or stopped():
        return found
    from planproof_optimum.allocation import cpsat

    return cpsat.improve(market, found, stopped) if cpsat.fits(market) else search(market, stopped=stopped)


def _value(score: Score) -> Value:
    shortfall, lateness, cost = score
    return Value(-shortfall, lateness, cost)
