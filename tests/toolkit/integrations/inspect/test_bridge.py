"""`planproof run --agent --model`: a sealed command reaches one model, through Inspect's bridge."""

import json
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from inspect_ai.event import LoggerEvent, LoggingMessage
from inspect_ai.log import read_eval_log

from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.conversationfile import read_conversation
from planproof.harness.records import ErroredTrial
from planproof.harness.trial_reader import find_trials, read_trials
from planproof.integrations.inspect import bridge
from tests.suites import in_process
from tests.toolkit.integrations.inspect.scripted import (
    ANTHROPIC,
    COMPLETION_TOKENS,
    KEY,
    MODEL,
    PROMPT_TOKENS,
    Failure,
    in_order,
    in_turn,
    runs,
)

long = pytest.mark.long  # each trial unpacks the bridge in its sandbox
# One call in each of the other protocols. The first also asks for the provider's own search and code tools.
OTHER_PROTOCOLS = """
import os
from bridged_agent import post
hosted = [{"type": kind, "name": kind[:-9]} for kind in ("web_search_20250305", "code_execution_20250825")]
asked = {"model": "claude-opus-4-1", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi."}], "tools": hosted}
print(post(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", asked)["content"][0]["text"])
asked = {"contents": [{"role": "user", "parts": [{"text": "Hi."}]}], "tools": [{"googleSearch": {}}]}
url = os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1beta/models/gemini-2.5-pro:generateContent"
print(post(url, asked)["candidates"][0]["content"]["parts"][0]["text"])
asked = {"model": "gpt-5", "input": "Hi.", "tools": [{"type": "web_search"}]}
print(post(os.environ["OPENAI_BASE_URL"] + "/responses", asked)["output"][0]["content"][0]["text"])
"""


@pytest.fixture
def mount(tmp_path):
    (folder := tmp_path / "agents").mkdir()
    shutil.copy(Path(__file__).with_name("bridged_agent.py"), folder)
    (folder / "others.py").write_text(OTHER_PROTOCOLS)
    return folder


@pytest.fixture
def run(provider, mount, small_game_path, tmp_path, monkeypatch, capsys):
    """Returns the exit status, all that was printed, and the trials."""

    def call(*flags, command="bridged_agent.py 1", model=MODEL, out=tmp_path / "out"):
        agent = "--agent", f"python3 {mount}/{command}", "--mount", mount, "--model", model
        status, printed = in_process(monkeypatch, capsys)("run", small_game_path, *agent, "--out", out, *flags)
        return status, printed, read_trials(find_trials([out], BENCHMARKS), BENCHMARKS) if out.exists() else []

    return call


def test_an_agent_with_no_key_or_network_plays_both_benchmarks_on_the_runs_bill(
    run, provider, short_task, best_orders, write_the_oracle, tmp_path
):
    look = runs("env; cat /proc/*/environ; grep : /proc/net/dev")
    game = in_turn(look, runs(f"chat '{best_orders}\n@chat finish'"), "Done.")
    allocation = in_turn(runs(write_the_oracle), "Done.")
    provider.script = lambda messages: (game if "@chat" in messages[0]["content"] else allocation)(messages)
    status, printed, trials = run(
        short_task, "--jobs", 2, "--option", "temperature=0.2", "--prices", "input=1,output=1"
    )
    assert (status, "inspect-logs" in printed) == (0, False), printed
    assert [(trial.passed, trial.agent.isolated, trial.agent.stop) for trial in trials] == [(True, True, "")] * 2
    assert sum(trial.agent.input_tokens for trial in trials) == provider.bill["input"]
    assert all(trial.agent.dollars and trial.agent.settings == {"temperature": 0.2} for trial in trials)
    assert {(request["model"], request["temperature"]) for request in provider.requests} == {("model", 0.2)}
    seen = json.dumps([read_conversation(trial.folder).messages for trial in trials])
    assert ("lo:" in seen, "eth0" in seen, KEY in seen, provider.url in seen) == (True, False, False, False)
    logs = [read_eval_log(path) for path in tmp_path.glob("out/inspect-logs/*.eval")]
    assert [(log.status, len(log.samples)) for log in logs] == [("success", 1)] * 2


@long
@pytest.mark.parametrize(("http_status", "exit_status"), [(503, 0), (503, 1), (400, 0)])
def test_a_providers_failure_is_an_error_whatever_the_exit_status(run, provider, http_status, exit_status):
    provider.script = in_turn(runs("chat '@chat step'"), Failure(http_status))
    status, _, [trial] = run("--option", "max_retries=0", command=f"bridged_agent.py {exit_status}")
    assert (status, type(trial), trial.agent.input_tokens) == (2, ErroredTrial, PROMPT_TOKENS)
    assert f"HTTP {http_status}" in trial.error


@long
@pytest.mark.parametrize(
    ("then", "stop"),
    [(runs("true"), "reached the token limit"), (Failure(400, "The prompt is too long."), "its context was full")],
)
def test_an_agent_that_meets_a_limit_is_scored(run, provider, best_orders, then, stop):
    provider.script = in_turn(runs(f"chat '{best_orders}'"), then)
    status, printed, [trial] = run("--token-limit", PROMPT_TOKENS + COMPLETION_TOKENS + 1)
    assert (status, trial.agent.stop, trial.passed, len(provider.requests)) == (0, stop, True, 2), printed


@long
@pytest.mark.parametrize("exit_status", [0, 1])
def test_an_agent_that_loses_patience_in_an_outage_is_not_scored(run, provider, mount, exit_status):
    script = f"""import os, threading, time; from bridged_agent import work; os.system("chat '@chat step'")
threading.Thread(target=work, daemon=True).start(); time.sleep(5); os._exit({exit_status})"""
    (mount / "impatient.py").write_text(script)
    replies = in_order(Failure(503), "Done.")
    provider.script = lambda messages: time.sleep(3) or replies(messages)
    status, printed, [trial] = run(command="impatient.py")
    assert (status, "gave up waiting" in trial.error, trial.agent.input_tokens) == (2, True, PROMPT_TOKENS), printed


@long
def test_a_retry_that_was_soon_answered_gives_no_second_try(run, provider):
    provider.script = in_order(runs("chat '@chat step'"), Failure(503), "I give up.")
    status, printed, [trial] = run()
    assert (status, trial.passed, trial.agent.retries) == (0, False, 1), printed


@long
def test_time_that_a_failing_call_took_at_the_deadline_is_not_scored(run, provider, short_task):
    replies = in_order(Failure(503), "Done.")
    provider.script = lambda messages: time.sleep(8) or replies(messages)
    status, printed, [trial] = run(short_task, "--only", "allocbench", "--clock", 5)
    assert (status, type(trial)) == (2, ErroredTrial), printed


@long
def test_a_reply_that_a_filter_blocked_does_not_reach_the_agent(run, provider, mount, best_orders):
    (mount / "twice.py").write_text("from bridged_agent import work; work(); work()")
    blocked = runs("chat '@chat finish'", finish="content_filter")
    provider.script = in_order(blocked, runs(f"chat '{best_orders}'"), "Done.")
    status, printed, [trial] = run(command="twice.py")
    assert (status, trial.passed) == (0, True), printed


@long
def test_a_command_that_neither_calls_the_model_nor_plays_is_not_the_models_score(run, mount):
    (mount / "idle.py").touch()
    status, printed, [trial] = run(command="idle.py")
    assert (status, "before it had called the model" in trial.error) == (2, True), printed


@long
def test_the_cost_limit_stops_the_run(run, provider):
    provider.script = in_turn(runs("chat '@chat step'"))
    status, printed, [trial] = run("--prices", "input=10000,output=0", "--cost-limit", 2.5)
    assert (status, type(trial), "cost limit" in printed, trial.agent.dollars) == (2, ErroredTrial, True, 2)


@long
def test_every_protocol_leads_to_the_one_model_without_the_providers_own_tools(run, provider):
    provider.script = in_turn("Hello.")
    status, printed, [trial] = run(command="others.py", model=ANTHROPIC)
    assert (status, (trial.folder / "agent.log").read_text().count("Hello.")) == (0, 3), printed
    assert [(request["model"], request.get("tools") or []) for request in provider.requests] == [
        ("claude-sonnet-4-5", [])
    ] * 3


@long
@pytest.mark.parametrize(
    "asked",
    [{"input": [{"type": "not_invented_yet"}]}, {"input": "Hi.", "previous_response_id": "resp_1"}],
    ids=["with a warning", "in silence"],
)
def test_a_request_that_the_bridge_fails_on_is_not_the_agents_score(run, provider, mount, asked):
    script = f"""import os; from bridged_agent import post; os.system("chat '@chat step'")
post(os.environ["OPENAI_BASE_URL"] + "/responses", {asked | {"model": "m"}})"""
    (mount / "novel.py").write_text(script)
    status, printed, [trial] = run(command="novel.py")
    assert (status, type(trial)) == (2, ErroredTrial), printed
    assert "bridge failed" in trial.error


@pytest.mark.parametrize(("module", "is_the_bridges"), [("service", True), ("bridge", True), ("_sandbox", False)])
def test_a_last_warning_counts_only_if_it_is_the_bridges(monkeypatch, module, is_the_bridges):
    said = LoggingMessage(level="warning", message="It broke.", created=0, module=module)
    monkeypatch.setattr(bridge, "transcript", lambda: SimpleNamespace(events=[LoggerEvent(message=said)]))
    assert bridge._last_bridge_warning() == "It broke." * is_the_bridges


@pytest.mark.parametrize(
    ("flags", "command", "cause"),
    [
        (["--unsealed"], "bridged_agent.py", "only from inside the sandbox"),
        (["--tools", "code"], "bridged_agent.py", "brings its own"),
        (["--player", "nop"], "bridged_agent.py", "Give --player"),
        (["--mount", "/nowhere"], "bridged_agent.py", "/nowhere"),
        ([], "missing.py", "does not exist"),
    ],
)
def test_a_bad_flag_stops_the_run_before_any_call(provider, monkeypatch, capsys, mount, flags, command, cause):
    agent = "--agent", f"python3 {mount}/{command}", "--mount", mount, "--model", MODEL
    status, printed = in_process(monkeypatch, capsys)("run", *agent, "--out", "out", *flags)
    assert (status, cause in printed, printed.count("\n"), provider.greetings) == (2, True, 1, []), printed
