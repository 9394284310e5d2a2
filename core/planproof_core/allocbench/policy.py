"""The hidden policy, and the family that it is drawn from."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from planproof_core.allocbench.language.rule import MOST_DOLLARS, HouseRule, check_rules, rule_to_json
from planproof_core.allocbench.request import normalise_pool
from planproof_core.errors import BadInput

EXCLUDABLE_POOLS = ("customer owned", "lab stock", "ops spare", "qa hold", "regional hub", "rma return")
MOST_EXCLUDED = 3
STATISTICS = ("median", "mean", "supplierMean")


@dataclass(frozen=True, slots=True)
class Price:
    """What a lot with no stated cost is taken to cost."""

    basis: str
    percent: int


@dataclass(frozen=True, slots=True)
class Policy:
    excluded_pools: tuple[str, ...]  # normalised and sorted
    fold_separators: bool
    blank_pool_usable: bool
    lateness: str
    grace_days: int
    max_late_days: int | None
    price: Price
    price_population: str
    scope: str
    pin: str
    late_price: int | None = None  # dollars for each unit of lateness. None ranks lateness ahead of cost
    rules: tuple[HouseRule, ...] = ()

    @property
    def is_plain(self) -> bool:
        """Whether it is of level 1's family, in which each equipment type is a market of its own."""
        return not self.rules and self.late_price is None


KEYS = {
    "excluded_pools": "excludedPools",
    "fold_separators": "foldSeparators",
    "blank_pool_usable": "blankPoolUsable",
    "lateness": "lateness",
    "grace_days": "graceDays",
    "max_late_days": "maxLateDays",
    "price": "price",
    "price_population": "pricePopulation",
    "scope": "scope",
    "pin": "pin",
}
OPTIONS: dict[str, tuple[Any, ...]] = {
    "excluded_pools": tuple(
        names for count in range(1, MOST_EXCLUDED + 1) for names in combinations(EXCLUDABLE_POOLS, count)
    ),
    "fold_separators": (True, False),
    "blank_pool_usable": (True, False),
    "lateness": ("days", "weeks", "units", "squared"),
    "grace_days": (0, 3, 7, 14),
    "max_late_days": (None, 30, 60, 90),
    "price": (
        Price("zero", 100),
        Price("unusable", 100),
        *(Price(basis, percent) for basis in STATISTICS for percent in (100, 110, 125, 150)),
    ),
    "price_population": ("all", "usable"),
    "scope": ("phase", "site"),
    "pin": ("hard", "voidIfNoStock", "overridesPool"),
}


def canonical(policy: Policy) -> Policy:
    """One representative of the policies that behave identically on every request."""
    return policy if policy.price.basis in STATISTICS else replace(policy, price_population="all")


def neighbours(policy: Policy) -> dict[str, Policy]:
    """The policies that differ in one key and in behaviour, each under a name such as `graceDays=3`."""
    return {
        f"{KEYS[field]}={json.dumps(_option_to_json(option))}": other
        for field in OPTIONS
        for option in (_pool_edits(policy.excluded_pools) if field == "excluded_pools" else OPTIONS[field])
        if canonical(other := replace(policy, **dict[str, Any]({field: option}))) != canonical(policy)
    }


def _pool_edits(excluded: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """One name added, dropped or swapped. No name and four names count too: an agent does not know the range."""
    for dropped in (None, *excluded):
        for added in (None, *(name for name in EXCLUDABLE_POOLS if name not in excluded)):
            yield tuple(sorted(name for name in (*excluded, added) if name is not None and name != dropped))


def policy_to_json(policy: Policy) -> dict[str, Any]:
    keys = {key: _option_to_json(getattr(policy, field)) for field, key in KEYS.items()}
    if policy.is_plain:
        return keys
    return keys | {"latePrice": policy.late_price, "rules": [rule_to_json(rule) for rule in policy.rules]}


def _option_to_json(option: object) -> object:
    if isinstance(option, Price):
        return [option.basis, option.percent]
    return list(option) if isinstance(option, tuple) else option


def validated(policy: Policy, source: str) -> Policy:
    """The policy, if the contract allows it. The error names the key that it does not."""
    for field, options in OPTIONS.items():
        if field != "excluded_pools" and getattr(policy, field) not in options:
            allowed = ", ".join(json.dumps(_option_to_json(option)) for option in options)
            given = json.dumps(_option_to_json(getattr(policy, field)))
            raise BadInput(f"{source}: {KEYS[field]}: must be one of {allowed}, not {given}.")
    names = policy.excluded_pools
    if not 1 <= len(set(names)) == len(names) <= MOST_EXCLUDED:
        raise BadInput(f"{source}: excludedPools: must hold 1 to {MOST_EXCLUDED} different names, not {list(names)}.")
    for index, name in enumerate(names):
        normal = normalise_pool(name, policy.fold_separators)
        if not normal:
            raise BadInput(f"{source}: excludedPools[{index}]: a name cannot be blank; blankPoolUsable decides that.")
        if name != normal:
            raise BadInput(f"{source}: excludedPools[{index}]: {name!r} can match no pool. Write it as {normal!r}.")
    if policy.late_price is not None and not 1 <= policy.late_price <= MOST_DOLLARS:
        raise BadInput(f"{source}: latePrice: must be null or from 1 to {MOST_DOLLARS:,}, not {policy.late_price}.")
    check_rules(policy.rules, source)
    return replace(policy, excluded_pools=tuple(sorted(names)))
