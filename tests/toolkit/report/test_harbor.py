import shutil

import pytest

from tests.toolkit.report.trials import OPTIMAL, SAMPLES, VERDICT, report, rewrite, save

MODEL = {"name": "terminus", "version": "2", "model_info": {"name": "big", "provider": "acme"}}


def harbor_trial(folder, game=None, messages=(), reward=0, exception=None):
    """Harbor's own result.json, from a real job, with what the test needs changed."""
    (folder / "verifier/trial").mkdir(parents=True)
    (folder / "trial.log").touch()
    if game:
        save(folder / "verifier/trial", game, messages, name="harbor", kind="harbor", can_run_code=True)
    rewrite(
        shutil.copyfile(SAMPLES / "report/harbor-result.json", folder / "result.json"),
        agent_info=MODEL,
        agent_result={"n_input_tokens": 1200, "n_output_tokens": 34},
        verifier_result=None if reward is None else {"rewards": {"reward": reward}},
        exception_info=exception and {"exception_type": exception, "exception_message": "Oh."},
    )
    return folder


def test_the_agent_its_tokens_and_its_time_come_from_harbor(tmp_path, small_game):
    harbor_trial(tmp_path / "job/game", small_game, OPTIMAL, reward=1)
    shutil.copy(VERDICT, harbor_trial(tmp_path / "job/alloc") / "verifier/trial")
    (tmp_path / "job/result.json").write_text('{"stats": {"n_retries": 2}}')
    found = report(tmp_path / "job", out=tmp_path / "out")
    (game,), (verdict,) = found["trials"], found["verdicts"]
    assert game["agent"] == verdict["agent"] and game["passed"] and verdict["conditions"]["isolated"]
    told = [game["agent"][key] for key in ("name", "kind", "input_tokens", "output_tokens", "seconds")]
    assert told == ["terminus (acme/big)", "harbor", 1200, 34, 2.88]
    assert found["harbor_retries"] == {str(tmp_path / "job"): 2} and not found["damaged"]


@pytest.mark.parametrize(
    ("exception", "reward"),
    [("ApiRateLimitError", 0), ("RuntimeError", 0), ("EnvironmentStartTimeoutError", None), (None, None)],
)
def test_a_fault_that_is_not_the_agents_is_an_error_and_not_a_fail(tmp_path, small_game, exception, reward):
    harbor_trial(tmp_path / "job/good", small_game, OPTIMAL, reward=1)
    harbor_trial(tmp_path / "job/bad", small_game, reward=reward, exception=exception)
    found = report(tmp_path / "job", out=tmp_path / "out")
    (row,), (error,) = found["leaderboard"], found["errors"]
    assert (row["scores"]["trials"], row["scores"]["passes"], row["errors"]) == (1, 1, 1)
    assert (exception or "no reward") in error["error"]


def test_an_error_joins_no_table_when_its_conditions_are_unknown(tmp_path):
    harbor_trial(tmp_path / "job/bad", reward=None, exception="SandboxBuildFailedError")
    found = report(tmp_path / "job", out=tmp_path / "out")
    assert found["leaderboard"] == [] and found["errors"][0]["conditions"] is None


def test_an_agent_that_runs_out_of_time_is_scored(tmp_path, small_game):
    harbor_trial(tmp_path / "job/slow", small_game, exception="AgentTimeoutError")
    (trial,) = report(tmp_path / "job", out=tmp_path / "out", seconds=0)["trials"]
    assert (trial["passed"], trial["agent"]["stop"]) == (False, "AgentTimeoutError")


def test_what_the_agent_wrote_is_never_taken_for_a_trial(tmp_path, small_game):
    trial = harbor_trial(tmp_path / "job/forger", small_game)
    save(trial / "agent/trial", small_game, OPTIMAL)
    save(trial / "artifacts/logs", small_game, OPTIMAL)
    assert [game["passed"] for game in report(tmp_path, out=tmp_path / "out", seconds=0)["trials"]] == [False]
    (trial / "result.json").unlink()
    found = report(tmp_path, out=tmp_path / "out")
    assert found["trials"] == [] and "still running" in found["damaged"][0]["cause"]


def test_a_reward_that_the_log_does_not_give_is_damage(tmp_path, small_game):
    harbor_trial(tmp_path / "job/odd", small_game, reward=1)
    (damaged,) = report(tmp_path / "job", out=tmp_path / "out")["damaged"]
    assert damaged["cause"] == "Harbor's reward is 1, but the verifier's files give 0."


@pytest.mark.parametrize(
    ("config", "rows"),
    [
        ({"timeout_multiplier": 4}, 2),
        ({"agent_timeout_multiplier": 4}, 2),
        ({"agent": {"env": {"MAX_THINKING_TOKENS": "9", "URL": "https://me:hunter2@host"}}}, 2),
        ({"agent": {"env": {"OPENAI_API_KEY": "hunter2"}}, "verifier_timeout_multiplier": 4}, 1),
    ],
)
def test_more_time_or_another_environment_makes_another_agent_and_a_key_does_not(tmp_path, small_game, config, rows):
    harbor_trial(tmp_path / "usual/game", small_game)
    rewrite(harbor_trial(tmp_path / "other/game", small_game) / "result.json", config=config)
    found = report(tmp_path, out=tmp_path / "out", seconds=0)
    assert (len(found["leaderboard"]), "hunter2" in str(found)) == (rows, False)
