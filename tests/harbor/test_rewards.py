"""The exported datasets under real Harbor."""

import json

import pytest

from planproof.benchmarks.gauntlet.catalog import read_game

pytestmark = pytest.mark.harbor
AGENTS = [("oracle", 1), ("nop", 0)]


def test_harbor_lint_finds_nothing(harbor, datasets):
    tasks = [file.parent for file in datasets.rglob("task.toml")]
    assert len(tasks) == 13
    assert json.loads(harbor("lint", "--json", "--extend-select", "root-agent", *tasks)) == []


@pytest.mark.parametrize(("agent", "reward"), AGENTS)
@pytest.mark.parametrize(("dataset", "count"), [("gauntlet", 5), ("gauntlet-planner", 5), ("shared/gauntlet", 1)])
def test_the_oracle_passes_every_game_and_nop_none(job, datasets, planproof_cli, dataset, count, agent, reward):
    trials = job(datasets / dataset, agent)
    assert len(trials) == count
    for trial in trials.values():
        result = trial.read("verifier/trial/result.json")
        assert trial.rewards == {"reward": reward, "score_vs_naive": result["score_vs_naive"]}
        assert result["ended_by"] == ("agent" if reward else "operator")
        assert result["settings"]["planner"] is dataset.endswith("planner")
        assert (result["npv"] == read_game(result["task"]).certificate["run"]["npv"]) is bool(reward)
    graded = planproof_cli("grade", trial.folder.parent)
    assert graded.returncode == 0, graded.stderr
    assert trial.read("verifier/trial/result.json") == result


@pytest.mark.parametrize(("agent", "reward"), AGENTS)
def test_the_oracle_passes_allocbench_and_nop_does_not(job, datasets, agent, reward):
    (trial,) = job(datasets / "allocbench", agent).values()
    verdict = trial.read("verifier/trial/verdict.json")
    assert trial.rewards == {"reward": reward}
    assert (verdict["passed"], verdict["sandbox"], verdict["isolated"]) == (bool(reward), "unprivileged-user", True)
