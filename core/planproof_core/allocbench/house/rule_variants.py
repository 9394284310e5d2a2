"""The wrong readings of a policy with house rules, each under a name such as `rule-03 with gradeIs=new`."""

import operator
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from planproof_core.allocbench.house.problem import Article, articles
from planproof_core.allocbench.language.conditions import CONDITIONS, Condition, condition_of, value_of
from planproof_core.allocbench.language.effects import EFFECTS, ROUND_DOLLARS, regrouped
from planproof_core.allocbench.language.rule import AMENDMENTS, HouseRule, contradiction, kind_of
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.policy_variants import near_variants, neighbour_rules, omissions
from planproof_core.allocbench.rules import Rules

NO_HOUSE_RULES = "without any house rule"
EVERY_CONDITION = tuple(condition_of(kind, value) for kind, test in CONDITIONS.items() for value in test.options)


class Rewrite(NamedTuple):
    """The policy with one house rule dropped or changed."""

    rule: HouseRule
    becomes: HouseRule | None
    article: Article  # the one that the rule belongs to, as rewritten

    @property
    def root(self) -> str:
        return self.rule.target or self.rule.name


Rival = Rules | Rewrite


def without(rule: str) -> str:
    return f"without {rule}"


def dropping(policy: Policy, rule: HouseRule) -> Rewrite:
    """The policy without the rule, and without any that amend it."""
    return _rewrite(policy, rule, None)


@lru_cache(maxsize=4)
def explanations(policy: Policy) -> dict[str, Rival]:
    """The rivals that a verdict tries a failing plan against."""
    dropped = {without(rule.name): dropping(policy, rule) for rule in policy.rules}
    bare = {NO_HOUSE_RULES: Rules(replace(policy, rules=()))} if policy.rules else {}
    return {**dropped, **bare, **omissions(policy), **_late_prices(policy), **neighbour_rules(policy)}


@lru_cache(maxsize=4)
def house_rivals(policy: Policy) -> dict[str, Rival]:
    """Every rival that a certificate accounts for."""
    rivals = explanations(policy) | near_variants(policy)
    for rule in policy.rules:
        for change, changed in (*_other_values(rule), *_other_conditions(rule), *_other_days(rule)):
            rivals[f"{rule.name} {change}"] = _rewrite(policy, rule, changed)
    return rivals


def _rewrite(policy: Policy, rule: HouseRule, becomes: HouseRule | None) -> Rewrite:
    root = rule.target or rule.name
    if becomes is None and not rule.target:
        return Rewrite(rule, None, ())
    article = articles([other for other in policy.rules if root in (other.name, other.target)])[root]
    return Rewrite(rule, becomes, tuple(filter(None, (becomes if other is rule else other for other in article))))


def _late_prices(policy: Policy) -> dict[str, Rules]:
    others = () if policy.late_price is None else (None, *_next_round(policy.late_price))
    return {f"latePrice={dollars or 'null'}": Rules(replace(policy, late_price=dollars)) for dollars in others}


def _next_round(dollars: int) -> list[int]:
    """The round sums on either side of this one."""
    below = [step for step in ROUND_DOLLARS if step < dollars]
    above = [step for step in ROUND_DOLLARS if step > dollars]
    return below[-1:] + above[:1]


def _other_values(rule: HouseRule) -> Iterator[tuple[str, HouseRule]]:
    for dollars in _next_round(rule.dollars) if rule.dollars else ():
        yield f"at ${dollars}", replace(rule, dollars=dollars)
    key = kind_of(rule.effect).size_key
    step = 7 if key == "days" else 1
    for size in (rule.size - step, rule.size + step) if rule.size else ():
        if size > 0:
            yield f"at {size} {key}", replace(rule, size=size)
    if rule.effect in EFFECTS:
        known = EFFECTS[rule.effect]
        others = (*known.mistaken_for, *(regrouped(rule.effect, per) for per in known.not_per))
    else:
        scales = tuple(name for name, kind in AMENDMENTS.items() if kind.factor and not kind.sizes)
        others = tuple(name for name in scales if name != rule.effect) if rule.effect in scales else ()
    for effect in others:
        yield f"as {effect}", replace(rule, effect=effect)


def _other_conditions(rule: HouseRule) -> Iterator[tuple[str, HouseRule]]:
    """One condition dropped, added, or changed to any other."""
    for dropped in (None, *rule.when):
        kept = tuple(condition for condition in rule.when if condition != dropped)
        if dropped:
            yield f"less {_label(dropped)}", replace(rule, when=kept)
        taken = {condition.kind for condition in kept}
        for added in EVERY_CONDITION:
            if added != dropped and added.kind not in taken and not contradiction((*kept, added)):
                change = f"with {_label(added)}" + (f" for {_label(dropped)}" if dropped else "")
                yield change, replace(rule, when=(*kept, added))


def _other_days(rule: HouseRule) -> Iterator[tuple[str, HouseRule]]:
    """Such as 27 or 30 days for four weeks."""
    for step in (-1, 1, 2):
        if kind_of(rule.effect).size_key == "days" and rule.size + step > 0:
            yield f"at {rule.size + step} days", replace(rule, size=rule.size + step)
        for condition in rule.when:
            if CONDITIONS[condition.kind].compare is operator.gt:
                moved = condition._replace(number=condition.number + step)
                when = tuple(moved if other == condition else other for other in rule.when)
                yield f"with {_label(moved)} for {_label(condition)}", replace(rule, when=when)


def _label(condition: Condition) -> str:
    return f"{condition.kind}={str(value_of(condition)).lower()}"
