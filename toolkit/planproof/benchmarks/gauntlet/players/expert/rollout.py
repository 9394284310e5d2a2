"""What a plan is worth in every sampled world.

A plan is one order of reviews, which each gatekeeper follows as a strict queue. A review then starts as soon as its
founder and its gatekeeper are both free, so one pass over the order plays the game, with no events to simulate.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from planproof.benchmarks.gauntlet.jit import compiled
from planproof.benchmarks.gauntlet.players.expert.simd import LANES, if_less, larger, load, real, smaller, store, total

TICKS = 8  # to a week. The longest runway still fits an int16

Order = NDArray[np.uint32]
Kept = NDArray[np.bool_]  # by founder


class Futures(NamedTuple):
    """The rest of the game in each world. Arrays are [block of worlds, row, lane], and time is in ticks from now."""

    founder: NDArray[np.uint32]  # by review: its founder's row of `clocks`
    gatekeeper: NDArray[np.uint32]  # by review: its gatekeeper's
    length: NDArray[np.int16]
    clocks: NDArray[np.int16]  # when each founder, and then each gatekeeper, is next free
    runway: NDArray[np.int16]
    round: NDArray[np.float32]
    burn: NDArray[np.float32]  # a tick
    lead: NDArray[np.float32]  # [block, lane]: the NPV so far, less the bar
    decay: float  # the hurdle rate a tick, compounded continuously
    mercy: float  # the share of their round that a founder keeps when a week late
    mercy_ticks: float  # how late they are when none is left
    caution: float  # from 0, to count dollars, to 1, to count only which side of the bar they fall on
    margin: float  # the lead at which half of that side's credit is earned


@compiled
def roll(futures: Futures, block: int, order: Order, kept: Kept, clocks: NDArray[np.int16]) -> Any:
    """The plan's worth in one block of worlds. Leaves each founder's closing time in `clocks`."""
    founders, reviews = len(kept), len(futures.founder)
    for row in range(len(clocks)):
        store(clocks, row, load(futures.clocks, block * len(clocks) + row))
    for review in order:
        f, g = futures.founder[review], futures.gatekeeper[review]
        free, bust = load(clocks, g), load(futures.runway, block * founders + f)
        start = larger(load(clocks, f), free)
        end = start + load(futures.length, block * reviews + review)
        store(clocks, f, end)
        # A strict queue waits for a founder until they go bust, and then skips them.
        store(clocks, g, if_less(start, bust, end, larger(free, bust)))
    lead, mercy = load(futures.lead, block), futures.mercy
    for f in range(founders):
        if kept[f]:
            row = block * founders + f
            close = real(load(clocks, f))
            end = smaller(close, real(load(futures.runway, row)))
            late = close - end
            lost = smaller(late * ((1 - mercy) / TICKS), 1 - mercy) + smaller(
                late * (mercy / futures.mercy_ticks), mercy
            )
            # Two terms of the exponential, squared: the discount at half time, which is also the burn's average one.
            x = smaller(end * (futures.decay / 4), 1.0)
            root = 1.0 - x * (1.0 - x * 0.5)
            half = root * root
            lead = lead + half * (half * (1.0 - lost) * load(futures.round, row) - end * load(futures.burn, row))
    side = lead / (larger(lead, 0.0 - lead) + futures.margin)
    return lead * (1 - futures.caution) + side * (2 * futures.caution * futures.margin)


@compiled
def worth(futures: Futures, order: Order, kept: Kept, clocks: NDArray[np.int16], worths: NDArray[np.float32]) -> float:
    """The mean over all worlds. Leaves each world's own in `worths`."""
    summed = 0.0
    for block in range(len(worths)):
        store(worths, block, roll(futures, block, order, kept, clocks))
        summed += total(load(worths, block))
    return summed / (len(worths) * LANES)


@compiled
def timetable(
    futures: Futures, order: Order, clocks: NDArray[np.int16], starts: NDArray[np.float64], waits: NDArray[np.float64]
) -> None:
    """Each review's mean start, and how often its founder waits for it, in the first block, if nobody went bust."""
    for row in range(len(clocks)):
        store(clocks, row, load(futures.clocks, row))
    for review in order:
        f, g = futures.founder[review], futures.gatekeeper[review]
        ready = load(clocks, f)
        start = larger(ready, load(clocks, g))
        end = start + load(futures.length, review)
        store(clocks, f, end)
        store(clocks, g, end)
        starts[review] = total(real(start)) / LANES
        waits[review] = total(real(smaller(start - ready, TICKS))) / (LANES * TICKS)
