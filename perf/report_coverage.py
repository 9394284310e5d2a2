"""How often the report's 95% intervals hold the truth, in seeded simulations.

A task's chance of a pass is drawn from a beta distribution. `alike` is the correlation between trials of one task.
"""

import argparse
from itertools import product
from statistics import mean

import numpy as np

from planproof.harness import intervals
from planproof.harness.intervals import Estimate

RATES = (0.05, 0.3, 0.5, 0.9)
ALIKE = (0.1, 0.4, 0.8)
DESIGNS = ((5, 1), (5, 5), (20, 1), (20, 5), (50, 10))  # tasks, and trials of each


def holds(estimate: Estimate, truth: float) -> bool:
    return (estimate.low is None or estimate.low <= truth) and (estimate.high is None or truth <= estimate.high)


def one_run(draw: np.random.Generator, tasks: int, trials: int, rate: float, alike: float) -> dict[str, bool]:
    weight = 1 / alike - 1
    chances, others = draw.beta(rate * weight, (1 - rate) * weight, (2, tasks, 1))
    passes = draw.random((tasks, trials)) < chances
    rivals = draw.random((tasks, trials)) < 0.35 * (chances + others)  # partly finds the same tasks hard
    # Skewed, as score_vs_naive is. The median is 0.
    scores = 1 - np.exp(draw.normal(0, alike**0.5, (tasks, 1)) + draw.normal(0, (1 - alike) ** 0.5, (tasks, trials)))
    k = min(3, trials)
    all_pass = float(np.prod([(rate * weight + i) / (weight + i) for i in range(k)]))
    return {
        "pass rate": holds(intervals.rate(passes.tolist()), rate),
        "pass^3": holds(intervals.pass_all(k, passes.tolist()), all_pass),
        "median": holds(intervals.median(scores.tolist()), 0),
        "difference": holds(intervals.difference(passes.tolist(), rivals.tolist()), 0.3 * rate),
        "trials as if independent": holds(intervals.rate(passes.reshape(-1, 1).tolist()), rate),
    }


def coverage(tasks: int, trials: int, runs: int) -> dict[str, list[float]]:
    """For each interval, its coverage in each world."""
    draw = np.random.default_rng([tasks, trials])
    worlds = [[one_run(draw, tasks, trials, *world) for _ in range(runs)] for world in product(RATES, ALIKE)]
    return {name: [mean(run[name] for run in world) for world in worlds] for name in worlds[0][0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=500, help="in each of the 12 worlds")
    runs = parser.parse_args().runs
    print("Coverage: the mean over the worlds (and in the worst one)")
    for tasks, trials in DESIGNS:
        found = coverage(tasks, trials, runs)
        print(f"{tasks} tasks x {trials}:", "; ".join(f"{n} {mean(c):.1%} ({min(c):.1%})" for n, c in found.items()))


if __name__ == "__main__":
    main()
