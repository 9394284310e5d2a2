"""The real mini-swe-agent and Codex CLI, sealed, with a scripted model. `make test-real-agents` installs them."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.conversationfile import read_conversation
from planproof.harness.records import ErroredTrial
from planproof.harness.trial_reader import find_trials, read_trials
from tests.suites import ORACLE, small_suite
from tests.toolkit.integrations.inspect.scripted import ANTHROPIC, RESPONSES, Failure, Provider, calls, in_turn, runs

pytestmark = [pytest.mark.long, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[3]
AGENTS = (ROOT / ".bench/agents").resolve()
# How the model has each agent run a command, and how it ends the work.
DIALECTS = {
    "mini": (runs, runs("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")),
    "codex": (lambda command: calls("exec_command", {"cmd": command}), "Done."),
}


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def suite(tmp_path):
    return small_suite(tmp_path / "suite").folder


def solving(agent, suite):
    command, done = DIALECTS[agent]
    game = in_turn(command("chat '@chat drop bo'"), command("chat '@chat finish'"), done)
    allocation = in_turn(command(f"cat > allocator/solve.py <<'END'\n{(suite / ORACLE).read_text()}\nEND"), done)
    return lambda messages: (allocation if "allocator/solve.py" in str(messages) else game)(messages)


def play(provider, suite, agent, model, *flags):
    out = suite.parent / "runs"
    command = [sys.executable, "-m", "planproof", "run", suite, "--agent", f"sh {AGENTS}/{agent}.sh", "--mount", AGENTS]
    command += ["--model", model, "--jobs", "2", "--out", out, *flags]
    done = subprocess.run(command, env=os.environ | provider.env, cwd=suite.parent, capture_output=True, text=True)
    return done, read_trials(find_trials([out], BENCHMARKS), BENCHMARKS)


def spent(trials):
    kinds = ("input", "output", "cached")
    return Counter({kind: sum(getattr(trial.agent, f"{kind}_tokens") for trial in trials) for kind in kinds})


@pytest.mark.parametrize(("agent", "model"), [("mini", ANTHROPIC), ("codex", RESPONSES), ("codex", ANTHROPIC)])
def test_it_plays_a_game_and_hands_in_a_solver_and_its_tokens_are_the_bill(provider, suite, agent, model):
    provider.script = solving(agent, suite)
    done, trials = play(provider, suite, agent, model)
    assert (done.returncode, provider.refused) == (0, []), done.stderr
    allocation, game = trials
    assert (allocation.passed, game.details["ended_by"], game.measures.messages) == (True, "agent", 2)
    assert [(trial.agent.stop, trial.agent.isolated) for trial in trials] == [("", True)] * 2
    assert spent(trials) == +provider.bill
    assert "GAME OVER" in json.dumps(read_conversation(game.folder).messages)


@pytest.mark.parametrize("agent", DIALECTS)
def test_an_outage_in_mid_trial_is_an_error(provider, suite, agent):
    script = solving(agent, suite)
    provider.script = lambda said: Failure(503) if any(one["role"] == "tool" for one in said) else script(said)
    done, trials = play(provider, suite, agent, ANTHROPIC, "--option", "max_retries=0")
    assert (done.returncode, list(map(type, trials))) == (2, [ErroredTrial] * 2), done.stderr
    assert all("HTTP 503" in trial.error for trial in trials)
    assert spent(trials) == +provider.bill


@pytest.mark.parametrize("task", ["gauntlet", "allocbench"])
def test_an_inspect_swe_agent_works_as_a_solver(provider, suite, task):
    provider.script = solving("codex", suite)
    [codex] = AGENTS.glob("codex/node_modules/@openai/codex-*/vendor/*")
    arguments = ["games=suite", "tools=code"] if task == "gauntlet" else ["tasks=suite"]
    command = [Path(sys.executable).with_name("inspect"), "eval", f"planproof/{task}", "--model", ANTHROPIC]
    command += ["--solver", "inspect_swe/codex_cli", "-S", "version=sandbox", "--display", "plain"]
    command += [word for argument in (*arguments, f"mounts={codex}", "out=runs") for word in ("-T", argument)]
    done = subprocess.run(command, env=os.environ | provider.env, cwd=suite.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    [trial] = read_trials(find_trials([suite.parent / "runs"], BENCHMARKS), BENCHMARKS)
    assert trial.passed if task == "allocbench" else trial.details["ended_by"] == "agent", done.stdout + done.stderr
    assert (trial.agent.isolated, spent([trial])) == (True, +provider.bill)
