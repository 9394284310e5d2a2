"""House rules as a person writes them in policy.json."""

import json
import re
from pathlib import Path

import pytest

from planproof_core.allocbench.house.rule_variants import house_rivals
from planproof_core.allocbench.language.conditions import CONDITIONS
from planproof_core.allocbench.language.effects import EFFECTS
from planproof_core.allocbench.language.rule import AMENDMENTS, rule_words
from planproof_core.allocbench.parser import parse_policy
from planproof_core.allocbench.policy import policy_to_json
from planproof_core.errors import BadInput

ROOT = Path(__file__).parents[3]
KEYS = json.loads((ROOT / "tests/samples/allocation/policy.json").read_text())
FEE = {"name": "fee", "when": {"sameRegion": False, "holdsAtLeast": 4}, "effect": "surcharge", "dollars": 1500}


def policy_with(*rules, **keys):
    return parse_policy(KEYS | {"rules": list(rules)} | keys, "policy.json")


def test_a_rule_reads_as_a_sentence_and_is_written_back_as_it_came():
    policy = policy_with(FEE, {"effect": "multiplies", "rule": "fee", "times": 2})
    assert list(map(rule_words, policy.rules)) == [
        "When the depot is not in the site's region and the lot holds at least 4 units, each unit costs $1,500 more.",
        "Always, fee counts 2 times.",
    ]
    assert policy_to_json(policy)["rules"][0] == FEE
    assert policy.rules[1].name == "rule-02"
    assert parse_policy(policy_to_json(policy), "again") == policy


def test_a_policy_with_no_house_rule_is_written_with_the_plain_keys_alone():
    assert policy_to_json(policy_with(latePrice=None)) == KEYS


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"when": {"gradeis": "new"}}, "'gradeis' is not a known condition; try 'gradeIs'"),
        ({"effect": "tax"}, "'tax' is not a known effect; choose from barred"),
        ({"effect": None}, "effect must be text, not null"),
        ({"when": []}, "when must be an object"),
        ({"when": {"sameRegion": "no"}}, 'sameRegion must be true or false, not "no"'),
        ({"when": {"needsAtLeast": True}}, "needsAtLeast must be a whole number"),
        ({"when": {"gradeIs": ""}}, "gradeIs needs some text"),
        ({"when": {"quarterIs": 5}}, "quarterIs must be from 1 to 4, not 5"),
        ({"when": {"poolIs": "Site_Laydown"}}, "write it as 'site laydown'"),
        ({"when": {"needsAtLeast": 6, "needsAtMost": 5}}, "it can never be that the demand is for at least 6"),
        ({"when": {"arrivesLate": True, "earlyByOver": 7}}, "it can never be that the lot is late and"),
        ({"when": {"sameRegion": True, "regionIs": "central", "depotIs": "eastern"}}, "it can never be"),
        ({"dollars": -5}, "surcharge needs dollars from 1 to 1,000,000, not -5"),
        ({"dollars": 2.5}, "dollars must be a whole number"),
        ({"dollars": 0}, "surcharge needs dollars from 1"),
        ({"units": 3}, "surcharge takes no key 'units'"),
        ({"dolars": 3}, "surcharge takes no key 'dolars'"),
        ({"effect": "barred"}, "barred takes no key 'dollars'"),
        ({"rule": "fee"}, "surcharge changes no other rule"),
    ],
)
def test_a_bad_rule_is_refused_by_name(change, complaint):
    with pytest.raises(BadInput, match=re.escape("policy.json: rules[1] ('bad'): ") + ".*" + re.escape(complaint)):
        policy_with(FEE, FEE | {"name": "bad"} | change)


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        (FEE, "a name of its own"),
        ("fee", "a rule must be an object"),
        ({"effect": "exceptionTo", "rule": "free"}, "must name a rule that changes no other rule, not 'free'"),
        ({"name": "loop", "effect": "exceptionTo", "rule": "loop"}, "must name a rule that changes no other rule"),
        ({"effect": "exceptionTo", "rule": "fee", "when": {"sameRegion": True}}, "it never meets fee"),
        ({"effect": "scalesByDistance", "rule": "ban"}, "ban has no dollars"),
    ],
)
def test_a_rule_that_does_not_fit_the_others_is_refused(rule, complaint):
    with pytest.raises(BadInput, match=r"rules\[2\].*" + complaint):
        policy_with(FEE, {"name": "ban", "effect": "barred", "when": {"gradeIs": "used"}}, rule)


def test_the_price_of_lateness_has_a_range():
    with pytest.raises(BadInput, match="latePrice: must be null or from 1 to 1,000,000, not 0"):
        policy_with(latePrice=0)


def test_the_neighbours_drop_add_and_change_one_thing():
    names = house_rivals(policy_with(FEE, latePrice=200)).keys()
    changes = ["at $1000", "at $2000", "as rowCharge", "less sameRegion=false", "with gradeIs=new"]
    changes += ["with holdsAtLeast=5 for holdsAtLeast=4", "with gradeIs=new for sameRegion=false"]
    assert {"without fee", "latePrice=150", "latePrice=null", "graceDays=3", *(f"fee {c}" for c in changes)} <= names
    assert "fee with holdsAtMost=3" not in names


def test_the_manual_lists_every_condition_and_effect_and_its_example_is_valid():
    page = (ROOT / "docs/reference/house-rules.md").read_text()
    assert [name for name in (*CONDITIONS, *EFFECTS, *AMENDMENTS) if f"`{name}`" not in page] == []
    (example,) = re.findall(r"```json\n(.*?)```", page, re.S)
    assert len(parse_policy(json.loads(example), "the example").rules) == 4
