import pytest

from planproof.harness.endings import EndingKind, Evidence, decide

PLAYED_OUT, STOPPED, ERROR = EndingKind
CRASH = {"stop": "exit status 1", "crashed": True, "finished": False}
COMMAND = {"patience": 60, "played_seconds": 1000, "clock_seconds": 3600}
MODEL = {"played_seconds": 3600, "clock_seconds": 3600}
LATE = {"finished": False, "out_of_time": True}


@pytest.mark.parametrize(
    ("evidence", "kind"),
    [
        pytest.param({}, PLAYED_OUT, id="it finishes"),
        pytest.param(CRASH, STOPPED, id="it crashes in play"),
        pytest.param({"started": False, "finished": False}, STOPPED, id="it exits well and does nothing"),
        pytest.param(MODEL | LATE, STOPPED, id="its clock runs out"),
        pytest.param(CRASH | {"started": False}, ERROR, id="it crashes before it begins"),
        pytest.param(CRASH | {"error_exit": True}, ERROR, id="it blames its provider"),
        pytest.param({"plans_unanswered": 1}, ERROR, id="the planner is down, though it finishes"),
        pytest.param(COMMAND | {"lost_seconds": 5}, PLAYED_OUT, id="a command rides out an outage"),
        pytest.param(COMMAND | CRASH | {"lost_seconds": 0.1}, ERROR, id="a command stops after an outage"),
        pytest.param(COMMAND | {"lost_seconds": 60}, ERROR, id="an outage outlasts a command's retries"),
        pytest.param(MODEL | {"lost_seconds": 5, "stop": "it stalled"}, STOPPED, id="a model stalls after an outage"),
        pytest.param(MODEL | LATE | {"lost_seconds": 180}, STOPPED, id="late, and 5% of the time lost"),
        pytest.param(MODEL | LATE | {"lost_seconds": 181}, ERROR, id="late, and more lost"),
        pytest.param(MODEL | {"lost_seconds": 1800}, PLAYED_OUT, id="half the clock lost"),
        pytest.param(MODEL | {"lost_seconds": 1801}, ERROR, id="more than half the clock lost"),
        pytest.param({"lost_seconds": 9999}, PLAYED_OUT, id="time lost with no clock"),
    ],
)
def test_only_what_the_agent_did_is_scored(evidence, kind):
    ending = decide(Evidence(**evidence))
    assert ending.kind is kind
    assert bool(ending.error) == (kind is ERROR)
    assert bool(ending.reason) == (kind is not PLAYED_OUT)


@pytest.mark.parametrize("excuse", [{"lost_seconds": 1}, {"error_exit": True}, {"started": True}])
def test_a_command_with_another_excuse_is_not_taken_for_a_broken_one(excuse):
    broken = CRASH | {"started": False}
    assert Evidence(**broken).never_started
    assert not Evidence(**broken | excuse).never_started
