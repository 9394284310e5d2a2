"""What both benchmarks' episodes share, tried on a game."""

import copy
import gc
from contextlib import suppress

import psutil
import pytest
from openai.types.chat import ChatCompletionMessage

import planproof
from tests.training.calls import calling


@pytest.fixture
def episode():
    with planproof.Episode.draw(0, tools="code") as episode:
        yield episode


def started_by(action):
    before = set(psutil.Process().children(recursive=True))
    action()
    return set(psutil.Process().children(recursive=True)) - before


@pytest.mark.parametrize(
    ("function", "told"),
    [
        ({"name": "python", "arguments": "{}"}, "no tool called 'python'"),
        ({"name": "bash", "arguments": '{"command": "ls'}, "not valid JSON"),
        ({"name": "bash", "arguments": "[" * 100_000}, "not valid JSON"),
        ({"name": "bash", "arguments": '{"cmd": "ls"}'}, "one argument"),
        ({"name": "bash", "arguments": {"command": ["ls"]}}, "one argument"),
        ({"name": "bash", "arguments": {"command": "ls", "timeout": 5}}, "one argument"),
        ({"name": "bash"}, "one argument"),
        ({"name": " ", "arguments": "{}"}, "could not be read"),
        ("bash", "could not be read"),
    ],
)
def test_a_malformed_call_is_the_models_slip_and_it_is_told(episode, function, told):
    assert told in episode.step({"tool_calls": [{"id": "a", "function": function}]})
    _, said, answer = episode.messages
    assert [call["id"] for call in said.get("tool_calls", ())] == [*filter(None, [answer.get("tool_call_id")])]
    assert not episode.done


def test_the_calls_of_a_reply_that_was_cut_off_are_not_run(episode):
    assert not started_by(lambda: episode.step(calling("chat '@chat finish'"), "length"))
    assert "tool_calls" not in episode.messages[1] and "length limit" in episode.messages[2]["content"]


def test_a_clients_own_message_is_taken_and_each_call_gets_an_id_of_its_own(episode):
    reply = calling("echo 1", "echo \ud83d")
    for call in reply["tool_calls"]:
        call["id"] = "same"
    assert episode.step(ChatCompletionMessage(**reply)) == "1\n\n?"
    episode.step(reply)
    ids = [message["tool_call_id"] for message in episode.messages if message["role"] == "tool"]
    assert ids == [call["id"] for message in episode.messages for call in message.get("tool_calls", ())]
    assert len(set(ids)) == 4 and reply["tool_calls"][1]["id"] == "same"


@pytest.mark.parametrize("ending", ["finish", "close", "drop"])
def test_no_process_outlives_an_episode(ending):
    episodes = [planproof.Episode.draw(0, tools="code")]
    processes = started_by(lambda: episodes[0].step(calling("setsid sleep 600 &")))
    assert len(processes) > 1
    if ending == "drop":
        episodes.clear()
        gc.collect()
    else:
        getattr(episodes[0], ending)()
    assert not psutil.wait_procs(processes, timeout=30)[1]


@pytest.mark.parametrize(
    "noticed_by", [lambda episode: episode.step(calling("true")), lambda episode: episode.finish()]
)
def test_a_fault_of_the_sandbox_raises_and_is_never_a_reward(episode, noticed_by):
    processes = started_by(lambda: episode.step(calling("true")))
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # it went with its parent
            process.kill()
    episode._sandbox._reader.join()
    for use in (noticed_by, lambda episode: episode.finish(), lambda episode: episode.reward):
        with pytest.raises(planproof.PlanproofError, match="sandbox failed"):
            use(episode)


def test_an_episode_that_is_closed_early_has_no_reward(episode):
    episode.close()
    with pytest.raises(planproof.PlanproofError, match="closed before its end"):
        episode.finish()


def test_an_episode_can_be_copied_except_while_its_sandbox_runs(episode):
    with copy.deepcopy(episode) as twin:
        twin.step(calling("true"))
        with pytest.raises(planproof.PlanproofError, match="cannot be copied"):
            copy.deepcopy(twin)
        twin.finish()
    assert copy.deepcopy(twin).reward == twin.reward and not episode.done
