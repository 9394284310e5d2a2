"""The Inspect task planproof/gauntlet."""

import json
import re
from dataclasses import replace

import pytest
from inspect_ai._util.error import PrerequisiteError

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.folder import read_result
from planproof.harness.errorfile import read_error
from planproof.models.tasks import gauntlet
from planproof_core.gauntlet.gamefile import dump_game
from tests.toolkit.integrations.inspect.scripted import HANG, MODEL, PROMPT_TOKENS, Failure, in_order, in_turn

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


@pytest.mark.parametrize(("limit", "stop"), [({"token_limit": 150}, "token limit"), ({"time_limit": 8}, "time limit")])
def test_inspects_limits_stop_the_model_and_the_game_is_scored(evaluate, provider, small, best_orders, limit, stop):
    provider.script = in_turn(best_orders, HANG if "time_limit" in limit else "@chat drop ada")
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


def test_an_outage_that_uses_up_inspects_time_limit_is_an_error(evaluate, provider, small, best_orders, tmp_path):
    provider.script = in_turn(best_orders, Failure(503))
    [sample] = evaluate(TASK, small, time_limit=8).samples
    assert not sample.scores
    assert "failed or waiting calls" in read_error(*trials(tmp_path)).error


def test_a_second_eval_replaces_no_trial(evaluate, small, small_game, tmp_path):
    for _ in range(2):
        evaluate(TASK, small | {"label": "mine"})
    assert [folder.name for folder in trials(tmp_path)] == [f"{small_game.instance.name}__mine__{n}" for n in (1, 2)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"games": "nowhere"}, "neither a game file nor a public task"),
        ({"planner": "maybe"}, "true or false"),
        ({"clock": "1h"}, "whole seconds"),
        ({"clock": True}, "whole seconds"),
        ({"out": ["a", "b"]}, "one value"),
        ({"out": ".env/out"}, "Cannot make the folder"),
    ],
)
def test_a_bad_argument_is_refused_in_a_sentence(arguments, cause):
    with pytest.raises(PrerequisiteError, match=cause):
        gauntlet(**arguments)


def test_public_and_secret_games_are_not_pooled(small_game, tmp_path):
    (tmp_path / "secret.json").write_text(dump_game(replace(small_game, secret=True)))
    with pytest.raises(PrerequisiteError, match="never pooled"):
        gauntlet(["secret.json", "gauntlet-6x6-s6003"])
