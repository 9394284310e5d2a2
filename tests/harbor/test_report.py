"""`report` and `compare` on the folders that real Harbor jobs leave."""

import json

import pytest

pytestmark = pytest.mark.harbor


@pytest.mark.parametrize("dataset", ["shared/gauntlet", "allocbench"])
def test_a_real_job_is_reported_and_compared(job, datasets, planproof_cli, tmp_path, dataset):
    nop, oracle = (next(iter(job(datasets / dataset, agent).values())).folder.parent for agent in ("nop", "oracle"))
    done = planproof_cli("report", nop, oracle, "--out", tmp_path, "--seconds", 0, "--no-references")
    assert done.returncode == 0, done.stderr
    found = json.loads((tmp_path / "report.json").read_text())
    assert found["counts"] == {"graded": 2, "errors": 0, "damaged": 0}
    rows = [(row["entrant"]["agent"], row["entrant"]["kind"], row["scores"]["passes"]) for row in found["leaderboard"]]
    assert rows == [("oracle", "harbor", 1), ("nop", "harbor", 0)]
    for trial in (*found["trials"], *found["verdicts"]):
        assert trial["conditions"]["isolated"] and trial["agent"]["seconds"] is not None and trial["flaws"] == []
    (compared,) = json.loads(planproof_cli("compare", nop, oracle, "--json").stdout)["benchmarks"]
    ahead, behind = (row["scores"]["score"]["value"] for row in found["leaderboard"])
    assert (compared["tasks"], compared["difference"]["value"]) == (1, pytest.approx(ahead - behind))
