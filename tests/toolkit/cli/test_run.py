import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

from planproof.benchmarks.gauntlet.local_game import open_game
from planproof.benchmarks.gauntlet.players import player_for
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from tests.processes import wait_until_gone

TASK = "gauntlet-6x6-s6003"


def results(out):
    return [json.loads(path.read_text()) for path in sorted(out.rglob("result.json"))]


def python_agent(tmp_path, body):
    script = tmp_path / "agent.py"
    script.write_text(f"import os, sys, time, planproof\ngame = planproof.connect()\n{body}\n")
    return f"{sys.executable} {script}"


def graded_the_same_again(planproof_cli, out):
    before = {path: path.read_text() for name in ("result.json", "reward.json") for path in out.rglob(name)}
    for path in before:
        path.unlink()
    assert planproof_cli("grade", out).returncode == 0
    return bool(before) and before == {path: path.read_text() for path in before}


@pytest.fixture(scope="module")
def fcfs_run(planproof_cli, tmp_path_factory):
    out = tmp_path_factory.mktemp("fcfs")
    return out, planproof_cli("run", "--player", "fcfs", "--jobs", 2, "--out", out)


def test_fcfs_fails_all_five_public_tasks_and_the_run_exits_zero(fcfs_run):
    out, done = fcfs_run
    assert done.returncode == 0, done.stderr
    assert {(r["task"], r["passed"], r["visibility"]) for r in results(out)} == {
        (n, False, "public") for n in PUBLIC_TASKS
    }
    assert "Passed 0 of 5" in done.stdout
    assert "[5/5]" in done.stderr
    folder = out / f"{TASK}__fcfs__1"
    assert json.loads((folder / "reward.json").read_text()).keys() == {"reward", "score_vs_naive"}
    assert json.loads((folder / "transcript.jsonl").read_text()).keys() == {"message", "reply"}


def test_a_run_resumes_without_replaying_finished_trials(planproof_cli, fcfs_run, tmp_path):
    out = shutil.copytree(fcfs_run[0], tmp_path / "out")
    shutil.rmtree(out / f"{TASK}__fcfs__1")
    stamps = {path: path.stat().st_mtime_ns for path in out.rglob("result.json")}
    done = planproof_cli("run", "--player", "fcfs", "--out", out)
    assert "4 of 5 trials are already played" in done.stderr
    assert len(results(out)) == 5
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    other = planproof_cli("run", "--player", "fcfs", "--clock", 5, "--out", out)
    assert (other.returncode, "Choose another --out" in other.stderr) == (2, True)


def test_grade_mends_an_edited_result_and_refuses_an_edited_game(planproof_cli, fcfs_run, tmp_path):
    trial = shutil.copytree(fcfs_run[0] / f"{TASK}__fcfs__1", tmp_path / "trial")
    honest = (trial / "result.json").read_text()
    (trial / "result.json").write_text(honest.replace('"passed": false', '"passed": true'))
    assert "rewritten" in planproof_cli("grade", trial, "--reprove").stderr
    assert (trial / "result.json").read_text() == honest
    (trial / "game.json").write_text(
        (trial / "game.json").read_text().replace('"hurdle_rate": 0.3', '"hurdle_rate": 0')
    )
    refused = planproof_cli("grade", trial)
    assert (refused.returncode, "digests differ" in refused.stderr) == (2, True)


def test_the_best_of_the_built_in_fixed_players_is_best_fixed():
    def play(name):
        player_for(name, public_task(TASK))(game := open_game(TASK), 0)
        return game.result()

    names = ["fcfs", *(f"list-{mode}-drop-{k}" for mode in ("strict", "loose") for k in range(6))]
    assert max(play(name).npv for name in names) == play("random").best_fixed


def test_an_agent_that_crashes_is_scored_on_its_standing_orders_and_never_sees_the_control_token(
    planproof_cli, tmp_path
):
    agent = python_agent(tmp_path, "game.send('drop ada'); print(sorted(os.environ)); sys.exit(3)")
    out = tmp_path / "out"
    done = planproof_cli("run", TASK, "--agent", agent, "--out", out, env={"PLANPROOF_CONTROL_TOKEN": "secret"})
    assert done.returncode == 0, done.stderr
    (result,) = results(out)
    assert (result["ended_by"], result["agent"]["stop"], result["agent"]["isolated"]) == (
        "operator",
        "exit status 3",
        False,
    )
    assert result["npv"] == open_game(TASK).send("@chat drop ada\n@chat finish").outcome.ending.npv
    seen = next(out.rglob("agent.log")).read_text()
    assert "PLANPROOF_GAME_TOKEN" in seen
    assert "CONTROL" not in seen
    assert graded_the_same_again(planproof_cli, out)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 130), (signal.SIGHUP, 130), (signal.SIGKILL, -9)])
def test_an_agent_ends_with_its_run_and_nothing_half_played_is_graded(tmp_path, stop, status):
    os.mkfifo(mark := tmp_path / "pid")
    command = ["run", TASK, "--agent", f"sleep 999 & echo $! > {mark}; wait", "--out", tmp_path / "out"]
    with subprocess.Popen(
        [sys.executable, "-m", "planproof", *command],
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may run under nohup
    ) as run:
        child = int(mark.read_text())
        run.send_signal(stop)
        assert b"Traceback" not in run.communicate()[1]
    assert run.returncode == status
    wait_until_gone(child)
    names = [name for _, _, files in os.walk(tmp_path) for name in files]  # rglob fails as the supervisor clears up
    assert not [name for name in names if name.endswith(".json")]


def test_run_uses_a_deployment_through_its_control_address(planproof_cli, running, tmp_path):
    arguments = (
        "run",
        TASK,
        "--player",
        "random",
        "--trials",
        2,
        "--server",
        running.control_address,
        "--out",
        tmp_path,
    )
    wrong = planproof_cli(*arguments, env={"PLANPROOF_CONTROL_TOKEN": "wrong"})
    assert (wrong.returncode, "control token" in wrong.stderr) == (2, True)
    assert planproof_cli(*arguments, env={"PLANPROOF_CONTROL_TOKEN": running.control_token}).returncode == 0
    assert len({result["npv"] for result in results(tmp_path)}) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give --player NAME, or else"),
        (["--player", "wizard"], "no player called 'wizard'"),
        (["no-such-game", "--player", "nop"], "neither a game file nor a public task"),
        (["allocbench-s1", "--player", "fcfs"], "AllocBench has no player called"),
        (["--player", "nop", "--only", "allocbench"], "no allocbench task"),
        (["--player", "nop", "--error-exit", "3"], "goes with --agent"),
    ],
)
def test_a_mistake_gets_one_line_and_status_2(planproof_cli, tmp_path, arguments, cause):
    done = planproof_cli("run", *arguments, "--out", tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert cause in done.stderr
    assert results(tmp_path) == []
