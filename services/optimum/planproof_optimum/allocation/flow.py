"""The optimum of a market as a min-cost flow: exact without the single-supplier rule, and a bound with it."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow

from planproof_core.allocbench.rules import Flags, Flow, Ints, Market
from planproof_core.errors import BadInput, Fault

Score = tuple[int, ...]  # minus the fill, then each aim's total; lower is better
Nodes = NDArray[np.integer]
SOURCE, SINK = 0, 1
TOO_WIDE = "The request's dates lie too far apart to solve exactly in 64 bits. Remove lots with placeholder dates."
_BARRED = -1


def score(market: Market, flow: Flow) -> Score:
    """In Python's integers, which cannot overflow."""
    totals = (
        sum(units * aim.item(pair if aim.ndim == 2 else pair[1]) for pair, units in flow.items()) for aim in market.aims
    )
    return -sum(flow.values()), *totals


def ranks(prices: Ints) -> Ints:
    """From 0 up, and equal where the prices are."""
    return np.searchsorted(np.sort(prices), prices)


def most_units(market: Market) -> int:
    return min(sum(market.need.tolist()), sum(market.stock.tolist()), 2**62)


def run_flow(tails: Nodes, heads: Nodes, capacities: Ints, costs: Ints, total: int) -> Ints:
    """Each arc's units in the cheapest of the greatest flows from SOURCE to SINK, which is at most `total`."""
    solver = SimpleMinCostFlow()
    arcs = solver.add_arcs_with_capacity_and_unit_cost(tails, heads, capacities, costs)
    solver.set_node_supply(SOURCE, total)
    solver.set_node_supply(SINK, -total)
    status = solver.solve_max_flow_with_min_cost()
    if status == solver.BAD_COST_RANGE:
        raise BadInput(TOO_WIDE)
    if status != solver.OPTIMAL:
        raise Fault(f"The min-cost flow ended as {status.name}.")
    units: Ints = solver.flows(arcs)
    return units


def arc_costs(market: Market, demands: Ints, lots: Ints) -> Ints:
    """One cost for each eligible pair, whose cheapest flow minimises every aim in turn.

    A flow is optimal when no simple cycle improves it, so an aim only has to outweigh what later aims can gain round
    one such cycle. A cycle passes the sink once at most: it trades one lot for one other. Prices therefore count by
    their order alone, and their ranks stand in for them, which keeps the weights small whatever the prices are.
    """
    costs = np.zeros(len(demands), dtype=np.int64)
    weight = 1
    for aim in reversed(market.aims):
        column = aim[demands, lots] if aim.ndim == 2 else ranks(aim)[lots]
        column = column - column.min()
        highest = int(column.max())
        if weight * (highest + 1) >= 2**62:
            raise BadInput(TOO_WIDE)
        costs += column * weight
        weight *= highest * (min(market.eligible.shape) if aim.ndim == 2 else 1) + 1
    return costs


class Network:
    """source -> group -> demand -> lot -> sink, for a market with an eligible pair. Groups may be absent."""

    def __init__(self, market: Market) -> None:
        demand_count, lot_count = market.eligible.shape
        self.demands, self.lots = np.nonzero(market.eligible)
        first_demand = 2 + len(market.groups)
        first_lot = first_demand + demand_count
        feeder = np.full(demand_count, SOURCE)
        for number, group in enumerate(market.groups):
            feeder[list(group)] = 2 + number
        self._total = most_units(market)
        self._most = np.minimum(market.need[self.demands], market.stock[self.lots])
        self._edges = np.concatenate([market.need, market.stock])
        self._tails = np.concatenate(
            [self.demands + first_demand, feeder, np.arange(lot_count) + first_lot, [SOURCE] * len(market.groups)],
            dtype=np.int32,
            casting="unsafe",
        )
        self._heads = np.concatenate(
            [self.lots + first_lot, range(first_demand, first_lot), [SINK] * lot_count, range(2, first_demand)],
            dtype=np.int32,
            casting="unsafe",
        )
        self._costs = np.zeros(len(self._tails), dtype=np.int64)
        self._costs[: len(self.demands)] = arc_costs(market, self.demands, self.lots)

    def cheapest(self, group_fill: list[int], allowed: Flags | None = None) -> Flow:
        """The best flow over the allowed pairs, with no more than `group_fill` units in each group."""
        most = self._most if allowed is None else self._most * allowed
        capacities = np.concatenate([most, self._edges, np.array(group_fill, dtype=np.int64)])
        units = run_flow(self._tails, self._heads, capacities, self._costs, self._total)[: len(most)]
        (used,) = units.nonzero()
        pairs = zip(self.demands[used].tolist(), self.lots[used].tolist(), strict=True)
        return dict(zip(pairs, units[used].tolist(), strict=True))


def merged_flow(market: Market) -> Flow:
    """source -> class of demands -> class of lots -> sink, with one last arc for each lot, which bears its price.

    For no single-supplier rule. Large requests repeat their dates, so arcs follow the calendar, not demands times lots.
    """
    if not market.eligible.any():
        return {}
    lateness, price = market.aims
    table = np.where(market.eligible, lateness, _BARRED)
    demand_classes = _classes(table)
    table = table[[members[0] for members in demand_classes]]
    lot_classes = _classes(table.T)
    table = table[:, [members[0] for members in lot_classes]]
    # As in `flow.arc_costs`: a cycle trades one lot for one other, so this weight puts lateness first.
    weight = len(price)
    if int(table.max()) * weight >= 2**62:
        raise BadInput(TOO_WIDE)
    takers, givers = np.nonzero(table != _BARRED)
    taker_node, giver_node = _nodes(demand_classes, 2), _nodes(lot_classes, 2 + len(demand_classes))
    most = np.minimum(_sums(market.need, demand_classes)[takers], _sums(market.stock, lot_classes)[givers])
    units = run_flow(
        tails=np.concatenate([np.full(len(taker_node), SOURCE), giver_node, takers + 2]),
        heads=np.concatenate([taker_node, np.full(len(giver_node), SINK), givers + 2 + len(demand_classes)]),
        capacities=np.concatenate([market.need, market.stock, most]),
        costs=np.concatenate([np.zeros_like(market.need), ranks(price), table[takers, givers] * weight]),
        total=most_units(market),
    )
    received, given, between = np.split(units, [len(taker_node), len(taker_node) + len(giver_node)])
    wanting, offering = _shares(received, demand_classes), _shares(given, lot_classes)
    return {
        pair: count
        for arc in between.nonzero()[0]
        for pair, count in _matched(wanting[takers[arc]], offering[givers[arc]], int(between[arc]))
    }


def _classes(table: Ints) -> list[list[int]]:
    """The positions of equal rows."""
    classes: dict[bytes, list[int]] = {}
    for position, row in enumerate(table):
        classes.setdefault(row.tobytes(), []).append(position)
    return list(classes.values())


def _nodes(classes: list[list[int]], first: int) -> Ints:
    nodes = np.empty(sum(map(len, classes)), dtype=np.int64)
    for node, members in enumerate(classes, first):
        nodes[members] = node
    return nodes


def _sums(units: Ints, classes: list[list[int]]) -> Ints:
    return np.array([units[members].sum() for members in classes])


def _shares(units: Ints, classes: list[list[int]]) -> list[dict[int, int]]:
    return [{member: int(units[member]) for member in members if units[member]} for members in classes]


def _matched(demands: dict[int, int], lots: dict[int, int], units: int) -> Iterator[tuple[tuple[int, int], int]]:
    """Shares out the units between two classes, using up their members in turn."""
    while units:
        demand, lot = next(iter(demands)), next(iter(lots))
        count = min(units, demands[demand], lots[lot])
        yield (demand, lot), count
        units -= count
        for members, member in ((demands, demand), (lots, lot)):
            members[member] -= count
            if not members[member]:
                del members[member]
