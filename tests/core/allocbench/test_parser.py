import json
from pathlib import Path

import pytest

from planproof_core.allocbench.parser import parse_policy, parse_request
from planproof_core.allocbench.policy import policy_to_json
from planproof_core.allocbench.request import request_to_json
from planproof_core.errors import BadInput

SAMPLES = Path(__file__).parents[2] / "samples" / "allocation"
ABSENT = object()


def sample(name, path=(), value=ABSENT):
    data = inner = json.loads((SAMPLES / f"{name}.json").read_text())
    for step in path[:-1]:
        inner = inner[step]
    if path and value is ABSENT:
        del inner[path[-1]]
    elif path:
        inner[path[-1]] = value
    return data


def test_a_request_and_a_policy_survive_a_round_trip():
    assert request_to_json(parse_request(sample("request"), "r")) == sample("request")
    assert policy_to_json(parse_policy(sample("policy"), "p")) == sample("policy")


def test_extra_columns_in_a_request_are_ignored():
    assert parse_request(sample("request", ("supply", 0, "note"), "x"), "r") == parse_request(sample("request"), "r")


PIN = {"phaseId": "phase-tus02-2", "equipmentTypeId": "eq-pdu", "supplierId": "s"}
ROW = {"demandId": "req-msn04-1-pdu", "lotId": "lot-0000", "quantity": 1}


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (("supply", 3, "unitCost"), 4000.12, "supply[3] ('lot-0003'), unitCost: must be a whole number, not 4000.12"),
        (("supply", 3, "unitCost"), -1, "supply[3] ('lot-0003'), unitCost: must be from 0"),
        (("supply", 3, "unitCost"), ABSENT, "supply[3] ('lot-0003'), unitCost: is missing"),
        (("supply", 1, "id"), "lot-0000", "supply[1], id: 'lot-0000' is already the id of supply[0]"),
        (("supply", 0, "inventoryPool"), 3, "supply[0] ('lot-0000'), inventoryPool: must be a valid string"),
        (("supply", 0, "equipmentTypeId"), "eq-gen", "priorAssignments[0], lotId: 'lot-0000' holds 'eq-gen'"),
        (("supply", 0, "quantityAvailable"), 0, "priorAssignments[0], quantity: 'lot-0000' gives 1 units but has 0"),
        (("supply", 2), [], "supply[2]: must be an object"),
        (("demand", 0, "quantityRequired"), True, "quantityRequired: must be a whole number, not True"),
        (("demand", 0, "needByDate"), "2027-02-30", "demand[0] ('req-msn04-1-pdu'), needByDate: must be a real date"),
        (("demand", 0, "needByDate"), "20270226", "needByDate: must be a real date written YYYY-MM-DD"),
        (("demand", 2, "phaseId"), "phase-msn04-1", "demand[2] ('req-tus02-2-pdu'), siteId: phase 'phase-msn04-1'"),
        (("demand", 2, "phaseId"), "phase-tus02-1", "equipmentTypeId: phase 'phase-tus02-1' already asks"),
        (("config", "objective"), "cost", "config.objective: must be 'timelineRisk'"),
        (("config", "enforceSingleSupplier"), "true", "config.enforceSingleSupplier: must be true or false"),
        (("config", "supplierPins"), [PIN, PIN], "config.supplierPins[1], equipmentTypeId"),
        (("priorAssignments",), [ROW, ROW], "priorAssignments[1], lotId: an earlier row"),
        (("priorAssignments", 0, "lotId"), "x", "priorAssignments[0], lotId: there is no lot 'x'"),
        (("priorAssignments", 0, "demandId"), "x", "priorAssignments[0], demandId: there is no demand 'x'"),
        (("priorAssignments", 0, "quantity"), 3, "gets 3 units but requires 2"),
        (("priorAssignments", 0, "quantity"), 0, "priorAssignments[0], quantity: must be from 1"),
        (("priorAssignments", 0, "note"), "", "priorAssignments[0], note: is not a known key"),
    ],
)
def test_a_malformed_request_is_refused_by_row_and_field(path, value, said):
    with pytest.raises(BadInput) as refusal:
        parse_request(sample("request", path, value), "request.json")
    assert str(refusal.value).startswith("request.json: ")
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("graceDays", 5, "graceDays: must be one of 0, 3, 7, 14, not 5"),
        ("graceDays", False, "graceDays: must be a whole number"),
        ("gracedays", 7, "gracedays: is not a known key"),
        ("scope", ABSENT, "scope: is missing"),
        ("price", ["zero", 125], 'price: must be one of ["zero", 100]'),
        ("price", ["mean"], "price[1]: is missing"),
        ("excludedPools", [], "excludedPools: must hold 1 to 3"),
        ("excludedPools", ["Ops  Spare"], "excludedPools[0]: 'Ops  Spare' can match no pool. Write it as 'ops spare'"),
    ],
)
def test_a_malformed_policy_is_refused_by_key(key, value, said):
    with pytest.raises(BadInput) as refusal:
        parse_policy(sample("policy", (key,), value), "policy.json")
    assert said in str(refusal.value)
