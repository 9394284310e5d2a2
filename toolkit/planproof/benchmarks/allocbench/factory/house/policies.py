"""Draws a level's house rules. Each applies often enough to overlap with others, and each of its conditions counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from planproof.benchmarks.allocbench.factory.fairness import Unfair
from planproof.benchmarks.allocbench.factory.house.levels import ORDINARY, SMALL, Level
from planproof.benchmarks.allocbench.factory.house.requests import draw_request
from planproof.benchmarks.allocbench.factory.policy_family import draw_policy
from planproof_core.allocbench.house.rule_variants import EVERY_CONDITION
from planproof_core.allocbench.language.conditions import CONDITIONS, Condition, Facts
from planproof_core.allocbench.language.effects import EFFECTS, ROUND_DOLLARS
from planproof_core.allocbench.language.rule import AMENDMENTS, HouseRule, kind_of, scalable
from planproof_core.allocbench.policy import Policy

_LATE_PRICES = {"days": (150, 200, 300), "weeks": (750, 1000, 1500), "units": (1500, 2000, 3000), "squared": (20, 30)}
_CONDITION_SHARE = (0.15, 0.65)  # of pairs, for one condition
_RULE_SHARE = (0.05, 0.4)
_GROUP_SHARE = (0.12, 0.5)  # for an effect that needs two matching rows to bite
_AMENDMENT_SHARE = (0.25, 0.62)  # of the pairs that its target applies to
_NARROWING = 0.8  # each condition leaves at most this share of what the others allow
_STEPS_DOWN = {"scalesByLotSize": 4, "scalesByLotCount": 1, "scalesByDistance": 1}  # so that prices stay of one size
_DRAWS = 2000


class PolicyBuilder:
    """Draws a policy, and redraws single rules. The broadest rules come first, as they must be learned first."""

    def __init__(self, rng: Random, level: Level) -> None:
        self._rng, self._level = rng, level
        sample = [Facts(draw_request(rng, shape)) for shape in 16 * SMALL + ORDINARY]
        self._pairs = sum(len(facts.pairs) for facts in sample)
        self._holding = dict.fromkeys(EVERY_CONDITION, 0)
        for facts in sample:
            for condition in EVERY_CONDITION:
                self._holding[condition] = self._holding[condition] << len(facts.pairs) | facts.where([condition])
        self._choices: dict[str, list[Condition]] = {}
        for condition in EVERY_CONDITION:
            allowed = level.derived or not CONDITIONS[condition.kind].derived
            if allowed and _within(self._share([condition]), _CONDITION_SHARE):
                self._choices.setdefault(condition.kind, []).append(condition)
        self._keys = draw_policy(rng)
        self._late_price = rng.choice(_LATE_PRICES[self._keys.lateness]) if level.priced_lateness else None
        self._rules: dict[str, HouseRule] = {}  # each is named after its place in the level's kinds
        self._places: dict[str, str] = {}  # by the names that the last `policy()` gave
        self._fill()

    def policy(self) -> Policy:
        order = sorted(self._rules.values(), key=lambda rule: (bool(rule.target), -self._share(rule.when)))
        names = {rule.name: f"rule-{number:02d}" for number, rule in enumerate(order, 1)}
        self._places = {name: place for place, name in names.items()}
        rules = tuple(
            replace(rule, name=names[rule.name], target=names.get(rule.target, ""), dollars=self._dollars(rule))
            for rule in order
        )
        # Whether days in transit count towards a cutoff is a detail that no neighbour would settle.
        cutoff = None if any(rule.effect == "inTransit" for rule in rules) else self._keys.max_late_days
        return replace(self._keys, max_late_days=cutoff, late_price=self._late_price, rules=rules)

    def redraw(self, name: str) -> None:
        """Replaces a rule of the last `policy()`, and those that amend it."""
        place = self._places[name]
        self._rules = {at: rule for at, rule in self._rules.items() if place not in (at, rule.target)}
        self._fill()

    def _fill(self) -> None:
        for place, kind in enumerate(self._level.kinds):
            if str(place) not in self._rules:
                self._rules[str(place)] = self._draw(str(place), kind)

    def _draw(self, name: str, kind: str) -> HouseRule:
        rng, taken = self._rng, Counter(rule.effect for rule in self._rules.values())
        effects = [effect for effect in EFFECTS if EFFECTS[effect].family == kind] or kind.split("|")
        for _ in range(_DRAWS):
            (effect,) = rng.choices(effects, [0.15 ** taken[effect] for effect in effects])
            rule = HouseRule(name, effect, size=rng.choice(kind_of(effect).sizes or (0,)))
            if effect in AMENDMENTS:
                target = rng.choice([other for other in self._rules.values() if not other.target])
                rule = replace(rule, when=self._conditions(rng.choice((1, 1, 2))), target=target.name)
                if self._amends_well(rule, target):
                    return rule
            else:
                when = self._conditions(rng.choice(self._level.conditions))
                rule = replace(rule, when=when, dollars=rng.choice(EFFECTS[effect].dollars or (0,)))
                if self._stands_well(rule):
                    return rule
        raise Unfair(f"Found no rule of the kind {kind}.")

    def _conditions(self, count: int) -> tuple[Condition, ...]:
        kinds = self._rng.sample(sorted(self._choices), count)
        return tuple(self._rng.choice(self._choices[kind]) for kind in CONDITIONS if kind in kinds)

    def _stands_well(self, rule: HouseRule) -> bool:
        sides = {CONDITIONS[condition.kind].side for condition in rule.when}
        # A price that is the same for all of a demand's lots would show only when stock runs out.
        unseen = sides == {"demand"} and EFFECTS[rule.effect].by_the_unit
        bounds = _GROUP_SHARE if EFFECTS[rule.effect].needs_two_rows else _RULE_SHARE
        return (
            not unseen
            and _within(self._share(rule.when), bounds)
            and self._each_counts(rule.when)
            and not any(set(other.when) <= set(rule.when) for other in self._rules.values() if not other.target)
            and not any(set(rule.when) <= set(other.when) for other in self._rules.values() if not other.target)
        )

    def _amends_well(self, rule: HouseRule, target: HouseRule) -> bool:
        scales = bool(AMENDMENTS[rule.effect].factor)
        siblings = [other for other in self._rules.values() if other.target == target.name]
        together = target.when + rule.when
        return (
            (scalable(target.effect) if scales else EFFECTS[target.effect].family != "limit")
            and not any(bool(AMENDMENTS[other.effect].factor) == scales for other in siblings)
            and len({condition.kind for condition in together}) == len(together)
            and _within(self._share(together) / self._share(target.when), _AMENDMENT_SHARE)
            and self._each_counts(together)
        )

    def _each_counts(self, when: Sequence[Condition]) -> bool:
        share = self._share(when)
        return all(share <= _NARROWING * self._share([other for other in when if other != one]) for one in when)

    def _share(self, conditions: Sequence[Condition]) -> float:
        pairs = (1 << self._pairs) - 1
        for condition in conditions:
            pairs &= self._holding[condition]
        return pairs.bit_count() / self._pairs

    def _dollars(self, rule: HouseRule) -> int:
        steps = sum(_STEPS_DOWN.get(other.effect, 0) for other in self._rules.values() if other.target == rule.name)
        return ROUND_DOLLARS[ROUND_DOLLARS.index(rule.dollars) - steps] if steps else rule.dollars


def _within(share: float, bounds: tuple[float, float]) -> bool:
    return bounds[0] <= share <= bounds[1]
