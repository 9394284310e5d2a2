"""Seeded tiny requests under house rules, which between them use every condition and effect."""

from dataclasses import replace
from random import Random

from planproof_core.allocbench.language.conditions import CONDITIONS, condition_of
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.language.rule import AMENDMENTS, HouseRule, kind_of, scalable
from planproof_core.allocbench.policy import OPTIONS, Policy, validated
from planproof_core.allocbench.request import Demand, Lot, Pin, Request, Row
from planproof_core.errors import BadInput

REGIONS = ["pacific", "central", "eastern", "offshore"]
VALUES = {
    "typeIs": ["gen", "ups"],
    "regionIs": REGIONS[:3],
    "programmeIs": ["cloud", "research"],
    "supplierIs": ["a", "b"],
    "poolIs": ["general", "site laydown"],
    "gradeIs": ["new", "used"],
    "depotIs": REGIONS[:2],
    "quarterIs": [1, 2],
    "earlyByOver": [0, 7, 8],
}


def tiny_house_problem(seed):
    """Seeds take the effects in turn, and the conditions too."""
    rng = Random(seed)
    effect, kind = (
        [*EFFECTS, *AMENDMENTS][seed % (len(EFFECTS) + len(AMENDMENTS))],
        [*CONDITIONS][seed // 2 % len(CONDITIONS)],
    )
    keys = {field: rng.choice(options) for field, options in OPTIONS.items()} | {"excluded_pools": ("ops spare",)}
    while True:
        rules = [
            _rule(rng, f"other-{number}", rng.choice([*EFFECTS]), rng.sample([*CONDITIONS], 1))
            for number in range(rng.randint(0, 3))
        ]
        if effect in AMENDMENTS:
            targets = [name for name in EFFECTS if scalable(name) or effect == "exceptionTo"]
            rules.append(_rule(rng, "amended", rng.choice(targets), []))
        rules.append(_rule(rng, "aimed", effect, [kind][: rng.random() < 0.7]))
        try:
            policy = validated(Policy(**keys, late_price=rng.choice([None, 1, 2]), rules=tuple(rules)), "tiny")
        except BadInput:
            continue
        return _request(rng), policy


def _rule(rng, name, effect, kinds):
    when = tuple(
        condition_of(kind, rng.choice(VALUES.get(kind, [True, False] if CONDITIONS[kind].takes is bool else [1, 2, 3])))
        for kind in kinds
    )
    sizes = {"units": [1, 2, 2], "days": [7, 8], "percent": [33, 50], "times": [2, 3]}[kind_of(effect).size_key]
    rule = HouseRule(name, effect, when, size=rng.choice(sizes) if kind_of(effect).sizes else 0)
    if effect in AMENDMENTS:
        return replace(rule, target="amended")
    return replace(rule, dollars=rng.choice([1, 3, 9]) if EFFECTS[effect].dollars else 0)


def _request(rng):
    homes = {"x-1": "x", "x-2": "x", "y-1": "y"}
    regions = {site: rng.choice(REGIONS) for site in "xy"}
    phases = rng.sample([*homes], 2)
    wants = rng.choice([{"gen": phases}, {"gen": phases[:1], "ups": phases[:1]}, {"gen": phases[:1], "ups": phases}])
    demands, lots, pins, prior = [], [], [], []
    for kind, wanting in wants.items():
        for number in range(3 if len(wants) == 1 else 2):
            pool = rng.choice(["general"] * 5 + ["Site_Laydown"] * 4 + ["ops spare", None])
            cost, day = (
                rng.choice([None, 0, 500, 510, 600, 700, 900, 1100]),
                85 + rng.choice([-15, -8, -7, -1, 0, 0, 4, 15]),
            )
            labels = rng.choice(REGIONS[:2] + REGIONS), rng.choice(["new", "used"])
            lots.append(Lot(f"{kind}{number}", kind, rng.choice("aab"), rng.randint(1, 3), pool, cost, day, *labels))
        for phase in wanting:
            site, need_by = homes[phase], rng.choice([85, 89, 90])
            labels = regions[site], rng.choice(["cloud", "research"])
            demands.append(Demand(f"{phase}-{kind}", phase, site, kind, rng.randint(1, 3), need_by, *labels))
            if rng.random() < 0.1:
                pins.append(Pin(phase, kind, rng.choice("ab")))
        prior.append(Row(demands[-1].id, lots[-1].id, 1))
    locked = (phases[1],) if rng.random() < 0.2 else ()
    return Request(tuple(demands), tuple(lots), rng.random() < 0.2, tuple(pins), locked, tuple(prior))
