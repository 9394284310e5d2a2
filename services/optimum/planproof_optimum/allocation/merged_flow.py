"""A market without the single-supplier rule, as a flow between classes of interchangeable demands and lots.

Large requests repeat their dates, so the number of arcs follows the calendar and not demands times lots.
"""

from collections.abc import Iterator

import numpy as np

from planproof_core.allocbench.rules import Flow, Ints, Market
from planproof_core.errors import BadInput
from planproof_optimum.allocation.flow import SINK, SOURCE, TOO_WIDE, most_units, ranks, run_flow

_BARRED = -1


def merged_flow(market: Market) -> Flow:
    """source -> class of demands -> class of lots -> sink, with one last arc for each lot, which bears its price."""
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
