"""A model at work on AllocBench under `planproof run`."""

from dataclasses import replace

import pytest

from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS
from planproof.harness.records import ErroredTrial, GradedTrial, Measures
from planproof.integrations.inspect.allocbench import AllocationTrial
from tests.toolkit.integrations.inspect.scripted import HANG, MODEL, After, Failure, in_order, in_turn, runs

SOLVE = runs("echo solved > allocator/solve.py")


class Unverified(AllocBench):
    """Passes the solver that SOLVE writes, in place of verifying it."""

    def grade(self, seat, agent):
        solved, conditions = seat.submitted[0].content == b"solved\n", self.conditions("public", agent, {})
        trial = GradedTrial(seat.folder, seat.folder, "task", "digest", agent, conditions, solved)
        return replace(trial, details={"cases": [], "sandbox": ""}, measures=Measures(score=float(solved)))


@pytest.fixture
def work(sit, agent_of, provider, short_task):
    """Returns the agent's record and whether it had solved the task, or else the trial's error."""

    def call(script, seconds=7200):
        provider.script = script
        benchmark, worker = Unverified(clock_seconds=seconds), agent_of(MODEL, "allocbench", clock=seconds, code=True)
        [ended] = sit(benchmark, worker, *ALLOC_TASKS.find([str(short_task)]))
        return ended if isinstance(ended, ErroredTrial) else (ended.agent, ended.passed)

    return call


def test_a_reply_that_ran_nothing_by_mistake_does_not_end_the_work(work, provider):
    slips = [
        runs("echo half > allocator/solve.py; exit", finish="length"),
        '<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>',
        "<function=bash><parameter=command>ls</parameter></function>",
        "Let me look.\n```bash\nls\n```",
        "<think>Now to write it.</think>",
        Failure(400, "Failed to call a function.", "tool_use_failed"),
    ]
    agent, solved = work(in_turn(SOLVE, *slips, "Done. To try it:\n```bash\nls\n```\nGood luck."))
    assert (solved, agent.stop, agent.cut_replies, len(provider.requests)) == (True, "", 1, len(slips) + 2)
    told = [message["content"] for message in provider.requests[-1]["messages"][1:] if message["role"] == "user"]
    causes = ["length limit", "as text", "as text", "as text", "empty", "could not be read"]
    assert all(cause in notice for cause, notice in zip(causes, told, strict=True))


@pytest.mark.parametrize(
    ("script", "stop"),
    [
        (in_turn(SOLVE, ""), "12 replies in a row ran no command"),
        (in_turn(SOLVE, Failure(400, "The prompt is too long.")), "its context was full"),
        (in_turn(SOLVE, After(301, HANG)), "still answering when the time ran out"),
    ],
)
def test_a_model_that_is_stopped_submits_its_files_as_they_stand(work, clock, script, stop):
    agent, solved = work(script, 300)
    assert (agent.stop, solved) == (stop, True)


def test_a_model_is_stopped_at_the_message_limit(work, provider, monkeypatch):
    monkeypatch.setattr(AllocationTrial, "message_limit", 5)
    assert (work(in_turn(SOLVE))[0].stop, len(provider.requests)) == ("reached the message limit", 2)


def test_a_model_that_never_calls_its_tool_is_said_to(work):
    assert work(in_turn("It is easy."))[0].stop == "it never called its tool"


def test_an_outage_takes_none_of_the_models_working_time(work, clock):
    agent, solved = work(in_order(Failure(503), After(301, HANG), After(200, SOLVE), "Done."), 300)
    assert (agent.stop, solved) == ("", True)


def test_a_command_has_the_time_back_that_its_own_call_lost(work, clock):
    slow = runs("sleep 3; echo solved > allocator/solve.py")
    agent, solved = work(in_order(After(299, Failure(503)), slow, "Done."), 300)
    assert (agent.stop, solved) == ("", True)


def test_a_providers_fault_is_an_error(work):
    assert isinstance(work(in_turn(SOLVE, Failure(400, "No."))), ErroredTrial)
