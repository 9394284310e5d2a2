"""The Inspect task planproof/gauntlet."""

import json
import re
from dataclasses import replace

import pytest
from click import ClickException
from inspect_ai.agent import react
from inspect_ai.solver import generate, solver
from inspect_ai.tool import python

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.trial_folder import read_result
from planproof.harness.errorfile import read_error
from planproof.models.tasks import chat, gauntlet
from planproof_core.gauntlet.gamefile import dump_game
from tests.toolkit.integrations.inspect.scripted import (
    HANG,
    MODEL,
    PROMPT_TOKENS,
    After,
    Failure,
    in_order,
    in_turn,
    runs,
    says,
)

TASK = "planproof/gauntlet"


@pytest.fixture
def small(small_game_path):
    return {"games": str(small_game_path), "out": "out"}


def metrics(results):
    return {name: metric["value"] for score in results["scores"] for name, metric in score["metrics"].items()}


def trials(tmp_path):
    return sorted((tmp_path / "out").iterdir())


def test_inspect_eval_grades_games_into_ordinary_trials(inspect_cli, provider, small_game_path, best_orders, tmp_path):
    provider.script = in_turn("@chat help\n@chat briefing", best_orders, "@chat finish")
    games = f"games={small_game_path},gauntlet-6x6-s6003"
    text = inspect_cli(TASK, "-T", games, "-T", "out=out", "-T", "planner=true", "-T", "clock=600", "--epochs", 2)
    results = [read_result(folder) for folder in trials(tmp_path)]
    assert sorted(result.passed for result in results) == [False, False, True, True]
    assert {(r.settings.planner, r.settings.clock_seconds, r.agent.name) for r in results} == {(True, 600, MODEL)}
    assert {result.agent.input_tokens for result in results} == {3 * PROMPT_TOKENS}
    assert [Gauntlet().regrade(folder)[1] for folder in trials(tmp_path)] == [False] * 4
    found = metrics(json.loads(text)["results"])
    assert found["pass_rate"] == 0.5 and json.loads(text)["results"]["headline"]["metric"] == "score"
    assert found["score"] == pytest.approx(25 * sum(max(0, r.npv / r.optimum) for r in results))
    assert 0 <= found["score_low"] < found["score"] < found["score_high"] <= 100
    assert found["median_score_vs_naive"] == pytest.approx((1 + min(r.score_vs_naive for r in results)) / 2)
    for cash in (founder.cash for founder in read_game("gauntlet-6x6-s6003").instance.founders):
        assert not re.search(rf"(?<![\w.,])({cash}|{cash:,})(?![\w,])", text)
    assert "noise_seed" not in text


@pytest.mark.parametrize(
    ("limit", "stop"), [({"token_limit": 150}, "token limit"), ({"time_limit": 300}, "time limit")]
)
def test_inspects_limits_stop_the_model_and_the_game_is_scored(
    evaluate, provider, small, best_orders, clock, limit, stop
):
    provider.script = in_turn(best_orders, After(301, HANG) if "time_limit" in limit else "@chat drop ada")
    [sample] = evaluate(TASK, small, **limit).samples
    assert (sample.scores["reward"].value, f"{sample.limit.type} limit") == (1, stop)
    assert stop in sample.scores["reward"].metadata["agent"]["stop"]


def test_a_providers_fault_is_left_out_of_the_metrics(evaluate, provider, small, best_orders, tmp_path):
    provider.script = in_order(Failure(500), Failure(500), Failure(500), f"{best_orders}\n@chat finish")
    log = evaluate(TASK, small, epochs=2, max_samples=1, max_retries=0)
    assert (log.status, log.results.completed_samples, metrics(log.results.model_dump())["pass_rate"]) == (
        "error",
        1,
        1,
    )
    failed, graded = trials(tmp_path)
    assert (read_error(failed).agent.retries, read_result(graded).passed) == (2, True)


def test_an_outage_that_uses_up_inspects_time_limit_is_an_error(
    evaluate, provider, small, best_orders, clock, tmp_path
):
    provider.script = in_order(best_orders, Failure(503), After(301, HANG))
    [sample] = evaluate(TASK, small, time_limit=300).samples
    assert not sample.scores
    assert "failed or waiting calls" in read_error(*trials(tmp_path)).error


def calls(tool, **arguments):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return says(None, "tool_calls", tool_calls=[{"id": "call", "type": "function", "function": function}])


def test_with_code_a_models_program_plays_and_the_settings_are_recorded(
    evaluate, provider, small, best_orders, tmp_path
):
    provider.script = in_turn(runs(f"chat '{best_orders}'; chat @chat finish"))
    evaluate(TASK, small | {"tools": "code"}, temperature=0.5, token_limit=9000)
    result = read_result(*trials(tmp_path))
    assert (result.passed, result.agent.can_run_code, result.agent.isolated) == (True, True, True)
    assert result.agent.settings == {"temperature": 0.5, "token_limit": 9000}
    assert [tool["function"]["name"] for tool in provider.requests[0]["tools"]] == ["bash"]


def test_a_sandbox_that_sees_the_game_is_refused_before_the_model_is_called(evaluate, provider, small):
    [sample] = evaluate(TASK, small | {"tools": "code"}, sandbox="local").samples
    assert ("could show the answers" in sample.error.message, provider.requests) == (True, [])


def test_another_solver_plays_through_the_tools_that_the_task_gives(
    evaluate, provider, small, best_orders, kept, tmp_path
):
    provider.script = in_order(calls("chat", message=best_orders), Failure(503), runs("chat @chat finish"), "Done.")
    evaluate(TASK, small | {"tools": "code"}, solver=generate())
    result = read_result(*trials(tmp_path))
    assert (result.passed, result.ended_by, result.agent.settings) == (True, "agent", {"solver": "generate"})
    assert (result.agent.input_tokens, result.agent.retries) == (3 * PROMPT_TOKENS, 1)
    assert kept().messages[-1] == {"role": "assistant", "content": "Done."}


@pytest.mark.parametrize(("more", "confined"), [([], True), ([python()], False)])
def test_a_solvers_own_tools_count_as_code_that_is_not_isolated(evaluate, provider, small, tmp_path, more, confined):
    provider.script = in_turn(calls("chat", message="@chat finish"), calls("submit", answer="Done."))
    evaluate(TASK, small, solver=react(tools=[chat(), *more]))
    result = read_result(*trials(tmp_path))
    assert (result.ended_by, result.agent.isolated, result.agent.can_run_code) == ("agent", confined, not confined)


def test_an_outage_under_another_solver_is_an_error_too(evaluate, provider, small, clock, tmp_path):
    provider.script = in_order(calls("chat", message="@chat step"), After(100, Failure(503)), "Done.")
    evaluate(TASK, small | {"clock": 150}, solver=generate())
    assert "failed or waiting calls" in read_error(*trials(tmp_path)).error


@pytest.mark.parametrize(("retries", "attempts"), [(0, 1), (1, 2)])
def test_a_crash_of_another_solver_stays_on_record(evaluate, provider, small, tmp_path, retries, attempts):
    @solver
    def crash():
        async def solve(state, generate):
            raise RuntimeError("I was losing")

        return solve

    provider.script = in_turn(calls("chat", message="@chat step"), "Done.")
    evaluate(TASK, small, solver=[generate(), crash()], retry_on_error=retries)
    error = read_error(*trials(tmp_path))
    assert ("I was losing" in error.error, error.attempts) == (True, attempts)
    assert error.agent.input_tokens == 2 * PROMPT_TOKENS


def test_a_model_does_not_inherit_the_errors_of_another_under_its_label(evaluate, provider, small, tmp_path):
    provider.script = in_order(Failure(400), "@chat finish")
    evaluate(TASK, small | {"label": "mine"})
    [failed] = trials(tmp_path)
    replace(error := read_error(failed), agent=replace(error.agent, model="another/model")).save(failed, private=False)
    evaluate(TASK, small | {"label": "mine"})
    assert [read_result(folder).earlier_errors for folder in trials(tmp_path) if folder != failed] == [()]


def test_a_second_eval_replaces_no_trial(evaluate, small, small_game, tmp_path):
    for _ in range(2):
        evaluate(TASK, small | {"label": "mine"})
    assert [folder.name for folder in trials(tmp_path)] == [f"{small_game.instance.name}__mine__{n}" for n in (1, 2)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"games": None, "tasks": "suite"}, "no argument tasks. Name what it plays with -T games="),
        ({"games": "nowhere"}, "neither a game file nor a public task"),
        ({"planner": "maybe"}, "true or false"),
        ({"tools": "python"}, "none or code"),
        ({"clock": "1h"}, "whole seconds"),
        ({"clock": True}, "whole seconds"),
        ({"out": ["a", "b"]}, "one value"),
        ({"out": ".env/out"}, "Cannot make the folder"),
    ],
)
def test_a_bad_argument_is_refused_in_a_sentence(arguments, cause):
    with pytest.raises(ClickException, match=cause):
        gauntlet(**arguments)


def test_public_and_secret_games_are_not_pooled(small_game, tmp_path):
    (tmp_path / "secret.json").write_text(dump_game(replace(small_game, secret=True)))
    with pytest.raises(ClickException, match="never pooled"):
        gauntlet(["secret.json", "gauntlet-6x6-s6003"])
