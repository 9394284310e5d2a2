"""`planproof run` on both benchmarks."""

import json
import shutil
import tarfile
import tempfile
from types import SimpleNamespace

import pytest

from planproof.benchmarks.allocbench.submission_store import unverified
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.trial_reader import find_trials, read_trials
from planproof.report.run_comparison import Source, compare
from planproof_core.errors import NotReady
from tests.suites import ALLOCATION, ORACLE, SAMPLES, in_process, small_suite


@pytest.fixture
def suite(tmp_path):
    return small_suite(tmp_path / "suite")


@pytest.fixture
def run(monkeypatch, capsys, suite, tmp_path):
    return lambda *flags: in_process(monkeypatch, capsys)("run", suite.folder, "--out", tmp_path / "out", *flags)


def trials(tmp_path):
    found = read_trials(find_trials([tmp_path / "out"], BENCHMARKS), BENCHMARKS)
    return {trial.conditions.benchmark: trial for trial in found}


@pytest.mark.parametrize(("player", "remote"), [("oracle", False), ("nop", False), ("oracle", True), ("nop", True)])
def test_the_oracle_passes_everything_and_nop_nothing(run, suite, running, monkeypatch, tmp_path, player, remote):
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN", running.control_token)
    status, said = run("--player", player, *["--server", running.control_address] * remote)
    assert status == 0, said
    assert {
        name: (trial.passed, trial.suite, trial.conditions.isolated) for name, trial in trials(tmp_path).items()
    } == dict.fromkeys(("gauntlet", "allocbench"), (player == "oracle", suite.digest, True))
    assert "2 of 2 trials are already played" in run("--player", player)[1]


def test_a_command_works_in_a_copy_of_the_workspace_and_its_submission_is_kept(run, suite, tmp_path):
    agent = f'test "$PLANPROOF_BENCHMARK" = gauntlet || {{ rm README.md; cp {suite.folder / ORACLE} allocator; }}'
    assert run("--agent", agent, "--label", "mine", "--clock", 900)[0] == 0
    solved = trials(tmp_path)["allocbench"]
    assert (solved.passed, solved.conditions.isolated, solved.agent.settings) == (True, False, {"clock_seconds": 900})
    with tarfile.open(solved.folder / "submission.tar.gz") as kept:
        assert kept.extractfile("allocator/solve.py").read() == (suite.folder / ORACLE).read_bytes()
    assert json.loads((solved.folder / "verdict.json").read_text())["agent"] == "mine"
    assert (suite.folder / ALLOCATION / "workspace/README.md").exists()
    assert "clock_seconds: 900 against unset" in run("--agent", agent, "--label", "mine", "--only", "allocbench")[1]


def test_a_submission_that_met_a_fault_in_the_verifier_is_verified_again_and_not_made_again(run, tmp_path, monkeypatch):
    flags = "--agent", f"echo played >> {tmp_path}/plays; echo '1/0' > allocator/solve.py", "--only", "allocbench"
    with monkeypatch.context() as patch:
        patch.setattr("planproof.benchmarks.allocbench.verification.verify", lambda *_, **__: (1 / n for n in [0]))
        assert run(*flags)[0] == 2
    assert run(*flags)[0] == 0
    graded = trials(tmp_path)["allocbench"]
    assert ((tmp_path / "plays").read_text(), set(graded.measures.failed_rules)) == ("played\n", {"run/import"})
    assert "The verifier failed" in graded.earlier_errors[0]
    assert sorted(path.name for path in graded.folder.glob("[!.]*")) == [
        "agent.log",
        "submission.tar.gz",
        f"suite-{graded.suite[:12]}.json",
        "verdict.json",
    ]


def test_a_stored_submission_that_waits_for_its_verdict_opens():
    (folder,) = (SAMPLES / "unverified").iterdir()
    agent, (file,), _ = unverified(folder, read_task(SAMPLES / "allocation/task").digest)
    assert (agent.name, file.path, file.content) == ("sample", "solve.py", b"def solve(request): ...\n")
    assert unverified(folder, "another task's digest") is None


def test_a_command_that_wrecks_its_workspace_fails(run, tmp_path):
    assert run("--agent", 'rm -r "$PWD"; exit 1', "--only", "allocbench")[0] == 0
    assert set(trials(tmp_path)["allocbench"].measures.failed_rules) == {"run/missing"}


@pytest.mark.parametrize("benchmark", ["gauntlet", "allocbench"])
def test_a_mistyped_command_stops_the_run_with_its_stderr_and_is_played_again_once_mended(run, tmp_path, benchmark):
    flags = "--agent", f"sh {tmp_path}/agent.sh", "--only", benchmark, "--sandbox", "none"
    status, said = run(*flags, "--trials", 3)
    assert (status, "3 of 3 trials have no score" in said, "No such file" in said) == (2, True, True)
    assert [path.name[-1] for path in (tmp_path / "out").iterdir()] == ["1"]
    (tmp_path / "agent.sh").write_text("rm -rf allocator\n" * (benchmark == "allocbench"))
    assert run(*flags)[0] == 0
    (error,) = (graded := trials(tmp_path)[benchmark]).earlier_errors
    assert "failed before it began" in error
    assert "No such file" in (graded.folder / "attempt-1.log").read_text()


def test_a_player_of_games_leaves_the_other_tasks_out(run, tmp_path):
    status, said = run("--player", "fcfs")
    assert (status, "its tasks are left out" in said, list(trials(tmp_path))) == (0, True, ["gauntlet"])


def test_a_sandbox_that_cannot_start_stops_the_run_before_any_trial(run, monkeypatch, tmp_path):
    def no_sandbox(*_):
        raise NotReady("bubblewrap is not installed.")

    monkeypatch.setattr("planproof.cli.run_context.open_sandbox", no_sandbox)
    assert run("--agent", "true") == (2, "planproof: bubblewrap is not installed.\n")
    assert not list(tmp_path.glob("out/*__1"))


@pytest.mark.parametrize("full", ["out", "tmp"])
def test_a_full_disk_stops_the_run_before_any_trial(run, monkeypatch, tmp_path, full):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(total=1, free=(path.name != full) << 30))
    status, said = run("--agent", "true")
    assert (status, f"No space is left for {tmp_path / full}" in said, "TMPDIR" in said) == (2, True, full == "tmp")


def test_the_gate_wants_each_benchmark_of_the_suite_even_once_that_is_gone(run, suite, tmp_path):
    run("--player", "nop", "--only", "gauntlet")
    shutil.rmtree(suite.folder)
    about = Source("baseline", tmp_path / "out"), Source("candidate", tmp_path / "out"), BENCHMARKS, {"": 100}
    assert (compare(*about).passed, compare(*about, only="gauntlet").passed) == (False, True)
