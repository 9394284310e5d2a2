"""The single-supplier rule where branching is too slow: CP-SAT chooses the suppliers, one aim at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from ortools.sat.python import cp_model

from planproof_core.allocbench.house.model import solve_until
from planproof_core.allocbench.house.problem import EXACT
from planproof_core.allocbench.rules import Flow, Market
from planproof_core.errors import Fault
from planproof_optimum.allocation.branch_and_bound import BoundedFlow
from planproof_optimum.allocation.flow import score


def fits(market: Market) -> bool:
    """Whether every total that the model can reach is exact in a double."""
    return sum(market.need.tolist()) * max(int(np.abs(aim).max()) for aim in market.aims) < EXACT


def improve(market: Market, start: BoundedFlow, stopped: Callable[[], bool]) -> BoundedFlow:
    """Carry on from an unproved search until the optimum is proved or the search is `stopped`."""
    model, units = _model(market)
    weights = [[-1] * len(units)]
    weights += [[aim.item(pair if aim.ndim == 2 else pair[1]) for pair in units] for aim in market.aims]
    found = start
    for stage, stage_weights in enumerate(weights):
        total = cp_model.LinearExpr.weighted_sum(list(units.values()), stage_weights)
        if found.bound[: stage + 1] != found.score[: stage + 1]:
            model.minimize(total)
            found = _minimise(market, model, units, found, stage, stopped)
            if found.bound[: stage + 1] != found.score[: stage + 1]:
                break
        model.add(total == found.score[stage])
    return found


def _model(market: Market) -> tuple[cp_model.CpModel, dict[tuple[int, int], cp_model.IntVar]]:
    model = cp_model.CpModel()
    need, stock, suppliers = market.need.tolist(), market.stock.tolist(), market.suppliers.tolist()
    units = {
        (demand, lot): model.new_int_var(0, min(need[demand], stock[lot]), "")
        for demand, lot in np.argwhere(market.eligible).tolist()
    }
    from_lot: dict[int, list[cp_model.IntVar]] = {}
    from_supplier: dict[tuple[int, int], list[int]] = {}
    for (demand, lot), variable in units.items():
        from_lot.setdefault(lot, []).append(variable)
        from_supplier.setdefault((demand, suppliers[lot]), []).append(lot)
    for lot, variables in from_lot.items():
        model.add(sum(variables) <= stock[lot])
    for group in market.groups:
        chosen = {supplier: model.new_bool_var("") for supplier in set(suppliers)}
        model.add_exactly_one(chosen.values())
        for demand in group:
            for supplier, is_chosen in chosen.items():
                lots = from_supplier.get((demand, supplier), [])
                most = min(need[demand], sum(stock[lot] for lot in lots))
                model.add(sum(units[demand, lot] for lot in lots) <= most * is_chosen)
                for lot in lots:
                    if stock[lot] < most:
                        model.add(units[demand, lot] <= stock[lot] * is_chosen)
    return model, units


def _minimise(
    market: Market,
    model: cp_model.CpModel,
    units: dict[tuple[int, int], cp_model.IntVar],
    found: BoundedFlow,
    stage: int,
    stopped: Callable[[], bool],
) -> BoundedFlow:
    model.clear_hints()  # type: ignore[no-untyped-call]
    for pair, variable in units.items():
        model.add_hint(variable, found.flow.get(pair, 0))
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2
    # This part of presolve overflows 32 bits in 9.15 and then proves wrong optima (google/or-tools 5293).
    solver.parameters.presolve_inclusion_work_limit = 0
    status = solve_until(solver, model, stopped)
    if status == cp_model.UNKNOWN:
        return found
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        raise Fault(f"CP-SAT ended as {solver.status_name(status)} on a model with a known plan.")
    flow: Flow = {pair: count for pair, variable in units.items() if (count := solver.value(variable))}
    if (reached := score(market, flow)) < found.score:
        found = replace(found, flow=flow, score=reached)
    least = round(solver.best_objective_bound)
    if least > found.score[stage]:
        raise Fault("CP-SAT proved a bound that a known plan beats.")
    bound = (*found.score[:stage], least, *[0] * (len(found.score) - stage - 1))
    return replace(found, bound=max(found.bound, bound))
