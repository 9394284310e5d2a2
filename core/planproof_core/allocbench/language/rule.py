"""A house rule: when some conditions hold, an effect applies. Its words, its JSON, and what makes one valid."""

import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import combinations
from typing import Any

from planproof_core import money
from planproof_core.allocbench.language.conditions import (
    CONDITIONS,
    REGIONS,
    Condition,
    Facts,
    condition_of,
    condition_words,
    value_of,
)
from planproof_core.allocbench.language.effects import EFFECTS, Effect
from planproof_core.allocbench.request import Demand, Lot, normalise_pool
from planproof_core.errors import BadInput

MOST_DOLLARS = 1_000_000
MOST_RULES = 200
_MOST_SIZE = {"units": 1_000_000, "days": 3650, "percent": 1000, "times": 100}


@dataclass(frozen=True, slots=True)
class Amendment:
    """An effect on another rule: it multiplies that rule's dollars for a pair. With no `factor`, it lifts the rule."""

    words: str
    factor: Callable[[Facts, Demand, Lot, int], int] | None = None
    sizes: tuple[int, ...] = ()
    size_key: str = "times"


def _regions_apart(demand: Demand, lot: Lot) -> int:
    if demand.region in REGIONS and lot.depot in REGIONS:
        return abs(REGIONS.index(demand.region) - REGIONS.index(lot.depot))
    return int(demand.region != lot.depot)


AMENDMENTS = {
    "exceptionTo": Amendment("{target} does not apply"),
    "multiplies": Amendment("{target} counts {size} times", lambda _, demand, lot, times: times, (2, 3)),
    "scalesByDistance": Amendment(
        "{target} counts once for each step between the depot's region and the site's",
        lambda _, demand, lot, size: _regions_apart(demand, lot),
    ),
    "scalesByLotSize": Amendment(
        "{target} counts once for each unit that the lot holds", lambda _, demand, lot, size: lot.quantity
    ),
    "scalesByLotCount": Amendment(
        "{target} counts once for each lot that the supplier has in the request",
        lambda facts, demand, lot, size: facts.lots_by_supplier[lot.supplier],
    ),
}


@dataclass(frozen=True, slots=True)
class HouseRule:
    name: str
    effect: str
    when: tuple[Condition, ...] = ()
    dollars: int = 0
    size: int = 0  # units, days, percent or times, as the effect says
    target: str = ""  # the rule that an amendment changes


def kind_of(effect: str) -> Effect | Amendment:
    return EFFECTS.get(effect) or AMENDMENTS[effect]


def scalable(effect: str) -> bool:
    """Whether the effect has dollars for each pair, which another rule can multiply."""
    return effect in EFFECTS and EFFECTS[effect].family == "row price" and bool(EFFECTS[effect].dollars)


def rule_words(rule: HouseRule) -> str:
    effect = kind_of(rule.effect).words.format(dollars=money.dollars(rule.dollars), size=rule.size, target=rule.target)
    return f"When {' and '.join(map(condition_words, rule.when))}, {effect}." if rule.when else f"Always, {effect}."


def rule_to_json(rule: HouseRule) -> dict[str, Any]:
    when = {condition.kind: value_of(condition) for condition in rule.when}
    values = {"dollars": rule.dollars, kind_of(rule.effect).size_key: rule.size, "rule": rule.target}
    return {"name": rule.name, "when": when, "effect": rule.effect} | {key: v for key, v in values.items() if v}


def parse_rules(data: Sequence[Any], source: str) -> tuple[HouseRule, ...]:
    """The `rules` of a policy.json. One with no name is called after its place, such as `rule-03`."""
    rules = []
    for index, raw in enumerate(data):
        name = raw.get("name", f"rule-{index + 1:02d}") if isinstance(raw, dict) else None
        try:
            rules.append(_parse_rule(raw, name))
        except ValueError as error:
            raise BadInput(f"{source}: {place_of(index, name)}: {error}.") from None
    return tuple(rules)


def check_rules(rules: Sequence[HouseRule], source: str) -> None:
    """Raises BadInput, naming the first rule that is unknown, out of range or a contradiction."""
    if len(rules) > MOST_RULES:
        raise BadInput(f"{source}: rules: a policy has at most {MOST_RULES}, not {len(rules)}.")
    for index, rule in enumerate(rules):
        for fault in _faults(rule, rules[:index], rules):
            raise BadInput(f"{source}: {place_of(index, rule.name)}: {fault}.")


def contradiction(conditions: Sequence[Condition]) -> str | None:
    """Why the conditions can never hold together, if they cannot."""
    for one, other in combinations(conditions, 2):
        if one.kind == other.kind and one != other and CONDITIONS[one.kind].compare is operator.eq:
            return f"{condition_words(one)} and {condition_words(other)}"
    given: dict[str, Any] = {condition.kind: value_of(condition) for condition in conditions}
    least_need, most_need = given.get("needsAtLeast", 1), given.get("needsAtMost", float("inf"))
    least_held, most_held = given.get("holdsAtLeast", 1), given.get("holdsAtMost", float("inf"))
    clashes = {
        ("needsAtLeast", "needsAtMost"): least_need > most_need,
        ("holdsAtLeast", "holdsAtMost"): least_held > most_held,
        ("coversDemand", "needsAtLeast", "holdsAtMost"): given.get("coversDemand") and least_need > most_held,
        ("coversDemand", "needsAtMost", "holdsAtLeast"): not given.get("coversDemand") and least_held >= most_need,
        ("arrivesLate", "earlyByOver"): given.get("arrivesLate"),
        ("sameRegion", "regionIs", "depotIs"): given.get("sameRegion")
        != (given.get("regionIs") == given.get("depotIs")),
    }
    for kinds, clash in clashes.items():
        if clash and all(kind in given for kind in kinds):
            return " and ".join(condition_words(condition) for condition in conditions if condition.kind in kinds)
    return None


def place_of(index: int, name: object) -> str:
    return f"rules[{index}] ({name!r})" if isinstance(name, str) else f"rules[{index}]"


def suggestion(name: str, known: Iterable[str]) -> str:
    """An ending for an error, with the known name that is nearest, if any is near."""
    folded = {other.casefold(): other for other in known}
    return "".join(f"; try {folded[near]!r}" for near in get_close_matches(name.casefold(), folded, 1))


def _unknown(what: str, name: str, known: Sequence[str]) -> str:
    return f"{name!r} is not a known {what}" + (suggestion(name, known) or f"; choose from {', '.join(known)}")


def _typed(key: str, value: Any, takes: type) -> Any:
    if type(value) is not takes:
        wanted = {str: "text", int: "a whole number", bool: "true or false", dict: "an object"}[takes]
        raise ValueError(f"{key} must be {wanted}, not {json.dumps(value)[:60]}")
    return value


def _parse_rule(raw: Any, name: Any) -> HouseRule:
    effect = _typed("effect", _typed("a rule", raw, dict).get("effect"), str)
    if effect not in EFFECTS | AMENDMENTS:
        raise ValueError(_unknown("effect", effect, [*EFFECTS, *AMENDMENTS]))
    size_key = kind_of(effect).size_key
    keys = ("name", "when", "effect", "dollars", "rule", size_key)
    for key in sorted(raw.keys() - keys):
        raise ValueError(f"{effect} takes no key {key!r}{suggestion(key, keys)}")
    when = []
    for kind, value in _typed("when", raw.get("when", {}), dict).items():
        if kind not in CONDITIONS:
            raise ValueError(_unknown("condition", kind, [*CONDITIONS]))
        when.append(condition_of(kind, _typed(kind, value, CONDITIONS[kind].takes)))
    dollars, size = (_typed(key, raw.get(key, 0), int) for key in ("dollars", size_key))
    name, target = _typed("name", name, str), _typed("rule", raw.get("rule", ""), str)
    return HouseRule(name, effect, tuple(when), dollars, size, target)


def _faults(rule: HouseRule, earlier: Sequence[HouseRule], rules: Sequence[HouseRule]) -> Iterator[str]:
    if not rule.name or any(rule.name == other.name for other in earlier):
        yield "each rule needs a name of its own"
    if rule.effect not in EFFECTS | AMENDMENTS:
        yield _unknown("effect", rule.effect, [*EFFECTS, *AMENDMENTS])
    kind = kind_of(rule.effect)
    takes_dollars = isinstance(kind, Effect) and kind.dollars
    yield from _value_faults(rule, "dollars", rule.dollars, MOST_DOLLARS if takes_dollars else 0)
    yield from _value_faults(rule, kind.size_key, rule.size, _MOST_SIZE[kind.size_key] if kind.sizes else 0)
    for condition in rule.when:
        yield from _condition_faults(condition)
    if len({condition.kind for condition in rule.when}) < len(rule.when):
        yield "it has one kind of condition twice"
    if reason := contradiction(rule.when):
        yield f"it can never be that {reason}"
    if isinstance(kind, Amendment):
        yield from _target_faults(rule, kind, rules)
    elif rule.target:
        yield f"{rule.effect} changes no other rule, so it takes no key 'rule'"


def _value_faults(rule: HouseRule, key: str, value: int, most: int) -> Iterator[str]:
    if not most and value:
        yield f"{rule.effect} takes no key {key!r}"
    if most and not 1 <= value <= most:
        yield f"{rule.effect} needs {key} from 1 to {most:,}" + (f", not {value}" if value else "")


def _condition_faults(condition: Condition) -> Iterator[str]:
    kind, text, number = condition
    if kind not in CONDITIONS:
        yield _unknown("condition", kind, [*CONDITIONS])
    takes = CONDITIONS[kind].takes
    low, high = {"quarterIs": (1, 4), "earlyByOver": (0, _MOST_SIZE["days"])}.get(kind, (1, _MOST_SIZE["units"]))
    if (takes is str) != bool(text):
        yield f"{kind} needs some text" if takes is str else f"{kind} takes no text"
    if takes is int and not low <= number <= high:
        yield f"{kind} must be from {low} to {high:,}, not {number}"
    if takes is bool and number not in (0, 1):
        yield f"{kind} must be true or false"
    if kind == "poolIs" and text != normalise_pool(text, True):
        yield f"{text!r} can match no pool; write it as {normalise_pool(text, True)!r}"


def _target_faults(rule: HouseRule, kind: Amendment, rules: Sequence[HouseRule]) -> Iterator[str]:
    target = next((other for other in rules if other.name == rule.target), None)
    if target is None or target.effect not in EFFECTS:
        near = suggestion(rule.target, [other.name for other in rules if other.effect in EFFECTS])
        yield f"its key 'rule' must name a rule that changes no other rule, not {rule.target!r}{near}"
    elif kind.factor and not scalable(target.effect):
        yield f"{target.name} has no dollars for each unit or row to scale"
    elif all(other.kind in CONDITIONS for other in target.when) and (reason := contradiction(target.when + rule.when)):
        yield f"it never meets {target.name}, since it can never be that {reason}"
