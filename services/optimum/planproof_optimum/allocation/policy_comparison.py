"""Compares the optima of one market under two policies. Each answer holds for every optimal plan."""

from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec

import numpy as np

from planproof_core.allocbench.rules import Flow, Market
from planproof_core.errors import Unproved
from planproof_optimum.allocation.branch_and_bound import MOST_FLOWS, best
from planproof_optimum.allocation.flow import score

_P = ParamSpec("_P")


def proved(claim: Callable[_P, bool], *arguments: _P.args, **keywords: _P.kwargs) -> bool:
    """Whether the claim holds, and could be settled within the limit on work."""
    try:
        return claim(*arguments, **keywords)
    except Unproved:
        return False


def alike(one: Market, other: Market) -> bool:
    """Whether the two have the same plans and score them the same."""
    return (
        one.groups == other.groups
        and one.held == other.held
        and np.array_equal(one.eligible, other.eligible)
        and np.array_equal(one.need, other.need)
        and all(
            mine.ndim == theirs.ndim and not ((mine != theirs) & one.eligible).any()
            for mine, theirs in zip(one.aims, other.aims, strict=True)
        )
    )


def free_flow(market: Market, plan: Flow) -> Flow | None:
    """What the plan adds to the locked rows, or None if it breaks a rule of this market."""
    added = {pair: plan.get(pair, 0) - market.held.get(pair, 0) for pair in plan | market.held}
    flow = {pair: units for pair, units in added.items() if units}
    need, stock = market.need.tolist(), market.stock.tolist()
    for (demand, lot), units in flow.items():
        need[demand] -= units
        stock[lot] -= units
        if units < 0 or need[demand] < 0 or stock[lot] < 0 or not market.eligible[demand, lot]:
            return None
    for group in market.groups:
        if len({market.suppliers[lot] for demand, lot in flow if demand in group}) > 1:
            return None
    return flow


def is_optimal(market: Market, plan: Flow, most_flows: int | None = MOST_FLOWS) -> bool:
    """`plan` includes the locked rows."""
    flow = free_flow(market, plan)
    return flow is not None and score(market, flow) == best(market, most_flows).score


def share_an_optimum(truth: Market, rival: Market) -> bool:
    """Whether some plan is optimal under both: the true optimum that the rival likes best is tried under each."""
    if alike(truth, rival):
        return True
    eligible = truth.eligible & rival.eligible
    # A rival that ignores locks sees the locked rows as its own choices, which settle their group's supplier.
    for demand, lot in truth.held.keys() - rival.held.keys():
        for group in rival.groups:
            if demand in group:
                eligible[list(group)] &= truth.suppliers == truth.suppliers[lot]
    # Phases nest in sites, so the coarser grouping obeys both.
    groups = min((groups for groups in (truth.groups, rival.groups) if groups), key=len, default=())
    both = replace(truth, eligible=eligible, groups=groups, aims=truth.aims + rival.aims)
    plan = truth.held | best(both).flow
    return is_optimal(truth, plan) and is_optimal(rival, plan)


def always_passes(truth: Market, variant: Market) -> bool:
    """Whether every optimum of a near variant is a true optimum: the one that the truth likes least is tried."""
    if alike(truth, variant):
        return True
    forbidden = (~truth.eligible).astype(np.int64)
    worst = best(replace(variant, aims=(*variant.aims, -forbidden, *(-aim for aim in truth.aims)))).flow
    plan = {pair: variant.held.get(pair, 0) + worst.get(pair, 0) for pair in variant.held | worst}
    return is_optimal(truth, plan)
