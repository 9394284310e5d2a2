"""A bound for a shop whose proof did not finish.

Put a price on each gatekeeper-week, and let every founder book whatever suits them best at those prices, clashes
allowed. Their gains after paying, plus the price of all weeks, is at least the gain of any real plan (a Lagrangian
relaxation). Raising the price of overbooked weeks, step by step, lowers that bound.
"""

import numpy as np
from numpy.typing import NDArray

from planproof_core.gauntlet.scheduling.budget import Budget
from planproof_core.gauntlet.scheduling.problem import Job, Shop

_STEPS = 400
_STALL = 12  # steps with no lower bound, after which the steps shorten
_MOMENTUM = 0.7


def priced_bound(shop: Shop, reached: int, budget: Budget) -> int:
    """`reached` is a real plan's gain. It only sizes the steps: the sums are whole dollars, so the bound is exact."""
    jobs = [job for job in shop.jobs if job.gains]
    steps = [step for job in jobs for step in job.steps]
    if not steps:
        return shop.ceiling
    shape = (max(step.gatekeeper for step in steps) + 1, max(step.latest + step.weeks for step in steps))
    dearest = max(job.gains[0] for job in jobs)  # nobody pays more, and it keeps the sums within 64 bits
    prices, direction = np.zeros(shape), np.zeros(shape)
    best, pace, stalled = shop.ceiling, 0.3, 0
    for _ in range(_STEPS):
        if budget.over() or best <= reached:
            break
        paid_until = np.pad(prices.astype(np.int64).cumsum(axis=1), ((0, 0), (1, 0)))
        overbooked = np.full(shape, -1.0)
        bound = sum(paid_until[:, -1].tolist()) + sum(_book(job, paid_until, overbooked) for job in jobs)
        best, stalled = (bound, 0) if bound < best else (best, stalled + 1)
        if stalled == _STALL:
            pace, stalled = pace * 0.6, 0
        direction = _MOMENTUM * direction + (1 - _MOMENTUM) * overbooked
        free = np.where((prices <= 0) & (direction < 0), 0, direction)
        prices = np.clip(prices + pace * (bound - reached) * free / max(1.0, (free * free).sum()), 0, dearest)
    return best


def _book(job: Job, paid_until: NDArray[np.int64], booked: NDArray[np.float64]) -> int:
    """Add the founder's best reviews to `booked`, and return their gain after paying; 0 if they would rather drop."""
    costs: list[NDArray[np.int64]] = []  # of the cheapest route up to each review, for each week it may start
    for k, (gatekeeper, weeks, earliest, latest) in enumerate(job.steps):
        paid = paid_until[gatekeeper]
        cost = paid[earliest + weeks : latest + weeks + 1] - paid[earliest : latest + 1]
        if k:
            # Both windows end with no wait between the reviews, so they line up at their ends.
            cost += np.minimum.accumulate(costs[-1])[-len(cost) :]
        costs.append(cost)
    if not costs:
        return job.gains[0]
    net = np.array(job.gains, dtype=np.int64) - costs[-1]
    spare = len(net) - 1 - int(net.argmax())  # weeks before the latest start
    if net.max() <= 0:
        return 0
    for step, cost in zip(reversed(job.steps), reversed(costs), strict=True):
        at = len(cost) - 1 - spare
        if step is not job.steps[-1]:
            at = int(cost[: at + 1].argmin())
        spare = len(cost) - 1 - at
        booked[step.gatekeeper, step.earliest + at : step.earliest + at + step.weeks] += 1
    return int(net.max())
