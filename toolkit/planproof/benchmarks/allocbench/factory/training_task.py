"""Draws a task of level 0, which is for training: five hidden keys, and requests of one equipment type.

Dates lie whole weeks apart, pools are spelt one way, and there are no pins and no single-supplier rule, so the policy's
other keys have no effect.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import product
from random import Random
from typing import Any

from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair
from planproof.benchmarks.allocbench.factory.request_set import Part, contradicts, separates, solved, spares
from planproof.benchmarks.allocbench.factory.request_vocabulary import EQUIPMENT, SITES
from planproof.benchmarks.allocbench.factory.requests import Size, draw_prior
from planproof.benchmarks.allocbench.factory.salt import Salt
from planproof_allocator_verifier.api import tempted_phase
from planproof_core.allocbench.policy import EXCLUDABLE_POOLS, Policy, Price
from planproof_core.allocbench.policy_variants import rivals
from planproof_core.allocbench.request import Demand, Lot, Request, day_of
from planproof_core.allocbench.rules import Rules
from planproof_core.allocbench.task import Case, follow_up
from planproof_optimum.allocation_api import AllocationProver, policy_comparison, rows_from

LARGEST = Size(types=1, phases=2, demands=2, lots=5)  # a hidden case reaches it once its new lot has landed
_RUNS = 12
_LATEST_WEEKS = 11  # by which a lot misses a date
_FIRST_DAY = day_of(date(2026, 9, 7))
OPTIONS: dict[str, tuple[Any, ...]] = {
    "blank_pool_usable": (True, False),
    "grace_days": (0, 7, 14),
    "max_late_days": (None, 30, 60),
    "price": (Price("zero", 100), Price("unusable", 100)),
}
_OTHER_KEYS = Policy((), False, True, "days", 0, None, Price("zero", 100), "all", "phase", "hard")
# Wrong readings that every archive refutes, besides those of the hidden keys. The last two need a locked phase.
_REFUTED = (
    'price=["median", 150]',
    "cost before lateness",
    'lateness="units"',
    "ignores locks",
    "locks top up a shortfall",
)
_DRAWS = 400

Test = Callable[[Part], bool]


@dataclass(frozen=True, slots=True)
class TrainingCertificate:
    open_variants: tuple[str, ...]  # readings that the archive does not refute, so no request may turn on them


def draw_training_task(
    salt: Salt, attempt: int
) -> tuple[Policy, tuple[ArchivedRun, ...], tuple[Case, ...], TrainingCertificate]:
    """One attempt, which may raise `Unfair`. Each wrong reading is refuted by the archive, or passes every case."""
    rng = salt.stream("policy at level 0")
    pools = rng.sample(EXCLUDABLE_POOLS, 2)  # one is excluded, and the other looks as likely
    options: dict[str, tuple[Any, ...]] = OPTIONS | {"excluded_pools": tuple((pool,) for pool in pools)}
    family = [replace(_OTHER_KEYS, **dict(zip(options, keys, strict=True))) for keys in product(*options.values())]
    policy = rng.choice(family)
    options["excluded_pools"] = (), tuple(sorted(pools))  # a wrong name makes one of these two mistakes, or both
    wrong = {
        f"{key}={option}": Rules(replace(policy, **{key: option}))
        for key in options
        for option in options[key]
        if option != getattr(policy, key)
    }
    # An agent does not know the options, so the archive shows the cutoff to the week.
    cutoff, readings = policy.max_late_days, rivals(policy)
    near = {
        f"max_late_days={days}": Rules(replace(policy, max_late_days=days))
        for days in ((cutoff - 7, cutoff + 7) if cutoff else (7 * _LATEST_WEEKS - 7,))
    }

    requests = _Requests(salt.stream(f"archive {attempt} at level 0"), policy, pools)
    archive = requests.archive(wrong | near | {name: readings[name] for name in _REFUTED})
    if any(other != policy and not any(contradicts(part, Rules(other)) for part in archive) for other in family):
        raise Unfair("The archive fits another policy.")
    unrefuted = {name: rules for name, rules in readings.items() if not any(contradicts(p, rules) for p in archive)}
    cases = _Requests(salt.stream(f"hidden {attempt} at level 0"), policy, pools).cases(wrong, [*unrefuted.values()])

    runs = tuple(
        ArchivedRun(f"run-{number:02d}", part.request, rows_from(part.request, part.plan))
        for number, part in enumerate(archive, 1)
    )
    return policy, runs, cases, TrainingCertificate(tuple(unrefuted))


class _Requests:
    """Draws small requests until they show what is asked for. Each is aimed at one key, and the others seldom show."""

    def __init__(self, rng: Random, policy: Policy, pools: list[str]) -> None:
        self._rng, self._policy, self._rules, self._pools = rng, policy, Rules(policy), pools

    def archive(self, wrong: dict[str, Rules]) -> list[Part]:
        """A run against each wrong reading that needs one, and then more, to tell a rule from a coincidence."""

        def witness(name: str) -> Part:
            return next(self._passing(name, 2 if "lock" in name else 1, 3, partial(contradicts, rival=wrong[name])))

        parts = [next(self._passing("", 2, LARGEST.lots, _needs_planning))]
        for name, rival in reversed(wrong.items()):
            if not any(contradicts(part, rival) for part in parts):
                parts.append(witness(name))
        if len(parts) > _RUNS:
            raise Unfair("The archive would be too long.")
        for name in self._rng.choices([name for name in wrong if name not in _REFUTED], k=_RUNS - len(parts)):
            parts.append(witness(name))
        self._rng.shuffle(parts)
        return parts

    def cases(self, wrong: dict[str, Rules], spared: list[Rules]) -> tuple[Case, ...]:
        """One against each wrong value of a key, so that each key that a solver gets right earns it cases."""
        cases = []
        for name, rival in wrong.items():
            tests: list[Test] = [_needs_planning] if _is_scarce(name) else []
            parts = self._passing(name, 2, LARGEST.lots - 1, *tests, partial(separates, rival=rival))
            followed = (self._follow_up(part, spared) for part in parts)
            cases.append(next(filter(None, followed)))
        return tuple(replace(case, name=f"case-{number:02d}") for number, case in enumerate(cases, 1))

    def _follow_up(self, part: Part, spared: list[Rules]) -> Case | None:
        """With a new lot that is cheap and in time, so that a locked phase would like it."""
        request, plan = part.request, rows_from(part.request, part.plan)
        cheapest = min((lot.cost for lot in request.lots if lot.cost), default=100_000)
        new_lot = replace(
            self._lot(len(request.lots), request.demands, ""),
            pool="general",
            cost=cheapest * 9 // 10,
            available=min(demand.need_by for demand in request.demands),
        )
        phases = self._rng.sample([demand.phase for demand in request.demands], len(request.demands))
        phase = tempted_phase(request, plan, (new_lot,), phases, self._policy, AllocationProver())
        if phase is None:
            return None
        after = solved(self._rng, follow_up(request, plan, (new_lot,), phase), self._rules)
        if after and all(spares(graded, rules) for rules in spared for graded in (part, after)):
            return Case("", request, plan, (new_lot,), phase)
        return None

    def _passing(self, aim: str, demands: int, lots: int, *tests: Test) -> Iterator[Part]:
        for _ in range(_DRAWS):
            part = solved(self._rng, self._request(aim, demands, lots), self._rules)
            if part and all(test(part) for test in tests):
                yield part
        raise Unfair(f"Found no request for {aim}.")

    def _request(self, aim: str, demand_count: int, lot_count: int) -> Request:
        rng, equipment = self._rng, self._rng.choice(EQUIPMENT)
        start = _FIRST_DAY + 7 * rng.randrange(78)
        demands = tuple(
            Demand(f"req-{site}", f"phase-{site}", f"site-{site}", equipment.id, rng.randint(3, 7), start + 7 * weeks)
            for site, weeks in zip(rng.sample(SITES, demand_count), rng.sample(range(4), demand_count), strict=True)
        )
        lots = tuple(self._lot(number, demands, aim) for number in range(lot_count))
        locked = (demands[0].phase,) if "lock" in aim else ()
        return Request(demands, lots, locked_phases=locked, prior=draw_prior(rng, demands[: len(locked)], lots, locked))

    def _lot(self, number: int, demands: tuple[Demand, ...], aim: str) -> Lot:
        rng = self._rng
        (equipment,) = (kind for kind in EQUIPMENT if kind.id == demands[0].equipment)

        def shows(key: str) -> bool:
            return rng.random() < (0.4 if aim.startswith(key) else 0.02)

        pool = rng.choice(self._pools) if shows("excluded_pools") else None if shows("blank_pool_usable") else "general"
        cost = None if shows("price") else equipment.list_price * rng.randint(80, 120) // 10_000 * 100
        weeks_late = rng.randint(4, _LATEST_WEEKS) if shows("max_late_days") else rng.randint(-1, 4)
        available = min(demand.need_by for demand in demands) + 7 * weeks_late
        most = 3 if len(demands) > 1 and _is_scarce(aim) else 6
        supplier, quantity = f"sup-{rng.choice(equipment.suppliers)}", rng.randint(1, most)
        return Lot(f"lot-{number}", equipment.id, supplier, quantity, pool, cost, available)


def _is_scarce(aim: str) -> bool:
    """Planning pays when stock is short, and days of grace show only when there is some to spare."""
    return not aim.startswith("grace")


def _needs_planning(part: Part) -> bool:
    """Whether it is worse to serve the demands in the order of their dates, each with its best lots."""
    market, plan = part.truth, {}
    stock, (lateness, prices) = market.stock.tolist(), market.aims
    for demand in sorted(range(len(market.need)), key=lambda at: part.request.demands[at].need_by):
        need = int(market.need[demand])
        for lot in sorted(market.eligible[demand].nonzero()[0], key=lambda at: (lateness[demand, at], prices[at])):
            plan[demand, int(lot)] = units = min(need, stock[lot])
            need, stock[lot] = need - units, stock[lot] - units
    return not policy_comparison.is_optimal(market, plan)
