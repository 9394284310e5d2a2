"""`planproof run --model`, through Inspect's real provider code."""

import signal
import subprocess
import sys
import threading
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import pytest

import planproof
from planproof.benchmarks.gauntlet.model_turns import IDLE_REPLIES
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.benchmarks.gauntlet.result import Result
from planproof.harness.conversationfile import read_conversation
from planproof.harness.records import AgentRecord, ErroredTrial
from planproof.integrations.inspect.provider import RETRIES
from tests.toolkit.integrations.inspect.scripted import (
    CACHED_TOKENS,
    COMPLETION_TOKENS,
    HANG,
    MODEL,
    PROMPT_TOKENS,
    After,
    Failure,
    calls,
    in_order,
    in_turn,
    says,
)


def test_a_model_plays_a_game_to_its_grade(play, provider, best_orders):
    result = play(
        in_turn("@chat help\n@chat briefing", f"My orders:\n<send>{best_orders}</send>", "<send>@chat finish</send>")
    )
    assert (result.passed, result.score_vs_naive, result.ended_by) == (True, 1, "agent")
    assert replace(result.agent, seconds=0) == AgentRecord(
        MODEL,
        "model",
        isolated=True,
        can_run_code=False,
        seconds=0,
        input_tokens=3 * PROMPT_TOKENS,
        output_tokens=3 * COMPLETION_TOKENS,
        cached_tokens=3 * CACHED_TOKENS,
        served_model="model-0613",
        endpoint=f"{provider.url}/v1",
        instruction=sha256(opening(300).encode()).hexdigest()[:12],
    )


def test_the_whole_conversation_is_kept_as_it_was_said(play, kept):
    thought, cut = says("@chat step", reasoning_content="Ada first."), says("@chat drop a", "length")
    result = play(in_turn(thought, cut, "", "@chat finish"), system_message="Be brief.")
    system, first, *rest = kept().messages
    assert (system, first["content"]) == ({"role": "system", "content": "Be brief."}, opening(300))
    assert rest[::2] == [
        {"role": "assistant", "content": "@chat step", "reasoning": "Ada first."},
        {"role": "assistant", "content": "@chat drop a", "cut": "length"},
        {"role": "assistant", "content": ""},
        {"role": "assistant", "content": "@chat finish"},
    ]
    assert ([message["role"] for message in rest[1::2]], result.agent.cut_replies) == (["user"] * 4, 1)


def test_a_stored_conversation_opens():
    stored = read_conversation(Path(__file__).parents[3] / "samples/conversation")
    assert [tool["function"]["name"] for tool in stored.tools] == ["bash"]
    assert {message["role"] for message in stored.messages} == {"system", "user", "assistant", "tool"}


def test_ctrl_c_does_not_wait_for_the_provider_and_grades_nothing(provider, small_game_path, tmp_path):
    provider.script = in_turn("@chat board", HANG)
    command = [sys.executable, "-m", "planproof", "run", small_game_path, "--model", MODEL, "--out", "out"]
    # A shell has its background jobs ignore SIGINT, and the tests may be one.
    process = subprocess.Popen(["env", "--default-signal=INT", *command], stderr=subprocess.PIPE, text=True)
    try:
        assert provider.hanging.wait(300)
        process.send_signal(signal.SIGINT)
        errors = process.communicate(timeout=120)[1]
    finally:
        process.kill()
    assert (process.returncode, errors.strip()) == (130, "")
    assert not list((tmp_path / "out").rglob("*.json"))


def test_the_model_sees_one_prompt_and_then_only_the_chat(play, provider, small_game):
    messages = ["@chat briefing", "@chat step 2", "@chat finish"]
    play(in_turn(*messages))
    twin = planproof.open_game(small_game)
    prompt, *replies = [m["content"] for m in provider.requests[-1]["messages"] if m["role"] != "assistant"]
    assert replies == [twin.send(message).text for message in messages[:2]]
    play(in_turn("@chat finish"), planner=True)
    assert provider.requests[-1]["messages"] == [{"role": "user", "content": prompt}]
    assert "planner" not in prompt.lower()


def test_openais_own_provider_plays_too(play, provider, monkeypatch, best_orders):
    monkeypatch.setenv("OPENAI_API_KEY", provider.env["SCRIPTED_API_KEY"])
    monkeypatch.setenv("OPENAI_BASE_URL", provider.env["SCRIPTED_BASE_URL"])
    result = play(in_order(Failure(502), best_orders, "@chat finish"), model="openai/gpt-4o")
    assert (result.passed, result.agent.retries, result.agent.output_tokens) == (True, 1, 2 * COMPLETION_TOKENS)


def test_games_at_once_keep_their_own_counts(play):
    together = threading.Barrier(3)

    def script(messages):
        together.wait(120)
        return in_turn("@chat step", "@chat finish")(messages)

    assert [result.agent.input_tokens for result in play(script, trials=3)] == [2 * PROMPT_TOKENS] * 3


def test_reasoning_is_not_sent_to_the_chat(play, sent):
    apart = says("@chat board", reasoning_content="@chat drop ada")
    play(in_turn(apart, "<think>\n@chat drop ada\n</think>\n@chat step", "@chat drop ada\n</think>\n@chat finish"))
    assert sent() == ["@chat board", "@chat step", "@chat finish"]


@pytest.mark.parametrize(("finish", "told"), [("length", "length limit"), ("content_filter", "content filter")])
def test_a_reply_that_was_cut_short_is_not_sent(play, provider, sent, finish, told):
    play(in_turn(says("@chat step 1", finish), "@chat finish"))
    assert sent() == ["@chat finish"]
    assert told in provider.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    "overflow",
    [
        Failure(400, "Too many tokens.", "context_length_exceeded"),
        Failure(400, "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens."),
        Failure(400, "the request exceeds the available context size, try increasing it"),
    ],
)
def test_a_full_context_is_scored_on_the_standing_orders(play, best_orders, overflow):
    result = play(in_turn(best_orders, overflow))
    assert (result.agent.stop, result.ended_by, result.npv) == ("its context was full", "operator", result.optimum)


def test_the_reply_that_passes_the_token_limit_is_counted_and_not_obeyed(play, provider, sent, kept):
    result = play(in_turn("@chat step"), token_limit=2 * (PROMPT_TOKENS + COMPLETION_TOKENS) + 1)
    assert (result.agent.stop, result.agent.input_tokens) == ("reached the token limit", 3 * PROMPT_TOKENS)
    assert (len(provider.requests), sent()) == (3, ["@chat step"] * 2)
    assert kept().messages[-1] == {"role": "assistant", "content": "@chat step", "cut": "token_limit"}


@pytest.mark.parametrize("reply", ["", "I cannot help with that.", says("@chat", "length")])
def test_a_model_that_gets_nowhere_is_stopped_and_scored(play, provider, reply):
    result = play(in_turn(reply), clock=0)
    assert isinstance(result, Result)
    assert (len(provider.requests), result.agent.stop) == (IDLE_REPLIES, "12 replies in a row changed nothing")


def test_a_model_that_hangs_is_scored_when_the_clock_runs_out(play, clock, best_orders):
    result = play(in_turn(best_orders, After(301, HANG)))
    assert (result.npv, result.agent.stop) == (result.optimum, "still answering when the time ran out")


def test_a_model_that_never_answers_is_scored(play, clock):
    result = play(in_turn(After(301, HANG)))
    assert (result.messages, result.agent.stop) == (0, "still answering when the time ran out")


def test_the_clock_starts_at_the_first_message(play, clock):
    assert play(in_turn(After(200, "@chat step"), After(200, "@chat finish"))).agent.stop == ""


@pytest.mark.parametrize("failures", [1, 4])
def test_a_passing_fault_is_retried_and_counted(play, failures):
    result = play(in_order("@chat step", *[Failure(503)] * failures, Failure(429), "@chat finish"))
    assert (result.ended_by, result.agent.retries) == ("agent", failures + 1)
    assert result.agent.input_tokens == 2 * PROMPT_TOKENS


def test_a_lasting_fault_is_an_error_with_its_retries_and_no_score(play, provider):
    error = play(in_turn("@chat step", Failure(500)))
    assert error.agent.retries == len(provider.requests) - 2 >= RETRIES
    assert error.agent.input_tokens == PROMPT_TOKENS
    assert "The server had an error (HTTP 500)" in error.error
    assert sorted(path.name for path in error.folder.iterdir()) == ["conversation.json", "error.json", "usage.jsonl"]


def test_a_tool_name_that_a_strict_server_refuses_is_mended(play, provider):
    play(in_turn(calls("multi_tool_use.parallel", {}), "@chat finish"), code=True)
    assert provider.requests[-1]["messages"][1]["tool_calls"][0]["function"]["name"] == "multi_tool_use_parallel"


def test_a_bad_request_that_is_not_a_full_context_is_an_error(play):
    error = play(in_turn("@chat step", Failure(400, "There is no such field.")))
    assert error.error == f"The provider of {MODEL} failed: There is no such field (HTTP 400). Retries: 0."


def test_an_outage_that_outlasts_the_clock_is_an_error_even_with_winning_orders(play, clock, best_orders):
    error = play(in_order(best_orders, *[Failure(503, "No capacity.")] * 3, After(301, HANG)))
    assert "seconds in failed or waiting calls" in error.error
    assert "No capacity" in error.error


def test_an_outage_that_has_passed_is_an_error_if_the_clock_then_runs_out(play, clock):
    error = play(in_order("@chat step", After(30, Failure(503)), "@chat step", After(271, HANG)))
    assert (type(error), error.agent.retries) == (ErroredTrial, 1)


def test_an_outage_before_the_clock_starts_excuses_nothing(play, clock):
    result = play(in_order(After(30, Failure(503)), "@chat step", After(301, HANG)))
    assert (type(result), result.agent.retries) == (Result, 1)


def test_an_outage_of_over_half_the_clock_is_an_error_though_the_game_was_finished(play, clock):
    assert isinstance(play(in_order("@chat step", After(151, Failure(503)), "@chat finish")), ErroredTrial)
