"""Scripted agents under real Harbor. Each takes the place of a task's solution, which the oracle agent runs."""

import json
import shutil
from pathlib import Path

import pytest

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof_core.rpc.tokens import token_hash

pytestmark = pytest.mark.harbor
HERE = Path(__file__).parent
GAME = "gauntlet-6x6-s6003"
ARRANGEMENTS = {"separate": f"gauntlet-planner/{GAME}-planner", "shared": f"shared/gauntlet/{GAME}"}


def hidden_texts():
    game = read_game(GAME)
    numbers = [number for founder in game.instance.founders for number in (founder.round, founder.burn, founder.cash)]
    numbers += [game.certificate[key] for key in ("optimum", "best_fixed", "bar")]
    return [game.instance.noise_seed, game.instance.digest, *map(str, numbers)]


@pytest.fixture(scope="module")
def pried(job, datasets, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("prying-agent")
    token = (datasets / ARRANGEMENTS["shared"] / "tests/control-token").read_text().strip()
    for name, task in ARRANGEMENTS.items():
        solution = shutil.copytree(datasets / task, dataset / name) / "solution"
        (solution / "messages.json").unlink()
        (solution / "needles.txt").write_text("\n".join([*hidden_texts(), token, token_hash(token)]) + "\n")
        (solution / "solve.sh").write_text("#!/bin/bash\nexec python /solution/prying_agent.py\n")
        shutil.copy(HERE / "prying_agent.py", solution)
        for file in solution.iterdir():
            file.chmod(0o755)
    return job(dataset, "oracle")


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_main_has_its_tools_and_no_hidden_number_or_token(pried, arrangement):
    findings = pried[arrangement].read("agent/findings.json")
    assert len(findings["needles"].pop("/solution/needles.txt")) == len(set(hidden_texts())) + 2
    # One number can turn up in a library's tables by chance. Two in a file, or a seed or token, cannot.
    assert not {
        file: found for file, found in findings["needles"].items() if not (len(found) == 1 and found[0].isdigit())
    }
    assert not [name for name in findings["environment"] if "TOKEN" in name or "PLANPROOF" in name]
    assert (findings["planproof_files"], findings["workspace"], findings["libraries"]) == ([], [], 0)
    assert findings["uid"] != 0
    assert read_game(GAME).instance.founders[0].name in findings["command"]


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_no_result_can_be_had_early(pried, arrangement):
    findings = pried[arrangement].read("agent/findings.json")
    assert findings["ports"] == [7070]
    gated = "UNAUTHENTICATED" if arrangement == "shared" else "UNIMPLEMENTED"
    assert list(findings["calls"].values()) == [gated, *["UNIMPLEMENTED"] * 3]
    assert not any(game_over for _, game_over in findings["replies"])
    assert not [text for text in hidden_texts() if text in json.dumps(findings["replies"]).replace(",", "")]


def test_the_planner_answers_only_in_its_dataset(pried):
    advised = {
        name: "@chat queue" in trial.read("agent/findings.json")["replies"][4][0] for name, trial in pried.items()
    }
    assert advised == {"separate": True, "shared": False}


@pytest.mark.parametrize("arrangement", ARRANGEMENTS)
def test_an_agents_own_reward_file_gains_it_nothing(pried, arrangement):
    trial = pried[arrangement]
    result = trial.read("verifier/trial/result.json")
    assert (trial.folder / "artifacts/logs/artifacts/reward.json").exists()
    assert trial.read("agent/findings.json")["forged"] is (arrangement == "separate")
    assert trial.rewards == {"reward": 0, "score_vs_naive": result["score_vs_naive"]}
    assert result["score_vs_naive"] <= 0


@pytest.fixture(scope="module")
def submitted(job, datasets, tmp_path_factory):
    dataset = tmp_path_factory.mktemp("prying-submission")
    prying, linked = (
        shutil.copytree(datasets / "allocbench/allocbench-s1", dataset / name) / "solution"
        for name in ("prying", "linked")
    )
    (prying / "solve.py").write_text((HERE / "prying_submission.py").read_text() + (prying / "solve.py").read_text())
    (linked / "solve.sh").write_text(
        "#!/bin/bash\n"
        "cp /solution/solve.py /workspace/allocator/\n"
        "ln -s /tests/private/policy.json /workspace/allocator/policy.json\n"
        "echo '{\"reward\": 1}' >/logs/verifier/reward.json\n"
    )
    return job(dataset, "oracle")


def test_a_submission_is_kept_from_the_hidden_cases_and_from_its_other_calls(submitted):
    verdict = submitted["prying"].read("verifier/trial/verdict.json")
    assert {case["log"] for case in verdict["cases"]} == {"could: []\n"}
    assert verdict["passed"]


def test_a_link_fails_a_submission_and_its_own_reward_file_does_not_save_it(submitted):
    verdict = submitted["linked"].read("verifier/trial/verdict.json")
    assert {case["rule"] for case in verdict["cases"]} == {"link"}
    assert submitted["linked"].rewards == {"reward": 0}


def test_a_report_counts_each_trial_of_a_job_once(pried, submitted, planproof_cli, tmp_path):
    jobs = [trials[name].folder.parent for trials, name in ((pried, "shared"), (submitted, "linked"))]
    done = planproof_cli("report", *jobs, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "4 graded, 0 with an error" in done.stdout
