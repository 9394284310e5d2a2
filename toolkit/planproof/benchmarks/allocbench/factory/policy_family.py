"""The family of plain policies: drawing one, and finding every one that fits an archive."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from random import Random

from planproof.benchmarks.allocbench.factory.request_set import Part
from planproof_core.allocbench.policy import EXCLUDABLE_POOLS, MOST_EXCLUDED, OPTIONS, Policy, Price, canonical
from planproof_core.allocbench.rules import Rules
from planproof_optimum.allocation_api import policy_comparison

FAMILY_SIZE = prod(len(options) for options in OPTIONS.values())
_FREE, _BARRED = Price("zero", 100), Price("unusable", 100)


def draw_policy(rng: Random) -> Policy:
    keys = {field: rng.choice(options) for field, options in OPTIONS.items()}
    keys["excluded_pools"] = tuple(sorted(rng.sample(EXCLUDABLE_POOLS, rng.randint(1, MOST_EXCLUDED))))
    return canonical(Policy(**keys))


def fitting_policies(archive: Sequence[Part]) -> set[Policy]:
    """One for each way of behaving. The objective's order lets whole branches be ruled out at once."""
    parts = sorted(archive, key=lambda part: part.truth.eligible.size)
    # Fill depends only on what is eligible, and lateness not on prices: so each aim adds keys to the last's survivors.
    fill = _fitting(_eligibilities(parts), parts, aims=0)
    timings = list(product(OPTIONS["lateness"], OPTIONS["grace_days"]))
    lateness = _fitting(
        (replace(policy, lateness=measure, grace_days=grace) for policy in fill for measure, grace in timings),
        parts,
        aims=1,
    )
    priced = dict.fromkeys(
        canonical(replace(policy, price=price, price_population=population))
        for policy in lateness
        for price, population in product(OPTIONS["price"], OPTIONS["price_population"])
        if (price == _BARRED) == (policy.price == _BARRED)
    )
    return set(_fitting(priced, parts, aims=2))


def _eligibilities(parts: Sequence[Part]) -> Iterator[Policy]:
    """Every setting of the keys that decide eligibility, less those that forbid a row which the archive holds."""
    pools: set[str | None] = set()
    latest = 0
    for part in parts:
        pinned = {pin.phase for pin in part.request.pins}
        for demand_index, lot_index in part.plan:
            demand, lot = part.request.demands[demand_index], part.request.lots[lot_index]
            if demand.phase not in part.request.locked_phases:
                latest = max(latest, lot.available - demand.need_by)
                if demand.phase not in pinned:
                    pools.add(lot.pool)
    cutoffs = [days for days in OPTIONS["max_late_days"] if days is None or days >= latest]
    for excluded, fold, blank in product(OPTIONS["excluded_pools"], (True, False), (True, False)):
        policy = Policy(excluded, fold, blank, "days", 0, None, _FREE, "all", "phase", "hard")
        if all(map(Rules(policy).usable, pools)):
            for cutoff, price, scope, pin in product(cutoffs, (_FREE, _BARRED), OPTIONS["scope"], OPTIONS["pin"]):
                yield replace(policy, max_late_days=cutoff, price=price, scope=scope, pin=pin)


def _fitting(policies: Iterable[Policy], archive: Sequence[Part], aims: int) -> list[Policy]:
    """Those under which every plan is lawful, and optimal in fill and the first `aims` aims."""
    parts, fitting = list(archive), []
    for policy in policies:
        rules = Rules(policy)
        for index, part in enumerate(parts):
            market = rules.market(part.request)
            if not policy_comparison.is_optimal(replace(market, aims=market.aims[:aims]), part.plan, most_flows=None):
                parts.insert(0, parts.pop(index))  # it will probably rule out the next policy too
                break
        else:
            fitting.append(policy)
    return fitting
