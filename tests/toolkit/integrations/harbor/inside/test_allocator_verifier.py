import json
import os
import shutil
from pathlib import Path

import pytest

from planproof.benchmarks.allocbench.task_writer import oracle_source
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.allocbench.verdictfile import parse_verdict
from planproof.integrations.harbor.inside import allocator_verifier
from planproof.integrations.harbor.inside.allocator_verifier import verify_workspace
from planproof_allocator_verifier.sandboxes.local import Unconfined
from planproof_core.errors import NotReady

TASK = Path(__file__).parents[4] / "samples/allocation/task"


@pytest.mark.parametrize("reward", [0, 1])
def test_the_reward_is_the_verdict(tmp_path, reward):
    (tmp_path / "allocator").mkdir()
    (tmp_path / "allocator/solve.py").write_text(oracle_source(read_task(TASK).policy))
    if not reward:
        shutil.rmtree(tmp_path / "allocator")
    verify_workspace(TASK, tmp_path, Unconfined(), tmp_path / "logs")
    verdict, _ = parse_verdict((tmp_path / "logs/trial/verdict.json").read_bytes(), "verdict")
    assert json.loads((tmp_path / "logs/reward.json").read_text()) == {"reward": reward}
    assert verdict.passed is bool(reward)


def test_no_submission_runs_while_a_hidden_folder_is_open(tmp_path):
    tmp_path.chmod(0o711)
    with pytest.raises(NotReady, match="could read"):
        allocator_verifier.UnprivilegedUser([tmp_path])


def test_no_submission_runs_as_the_verifiers_own_user(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(NotReady, match="must run as root"):
        allocator_verifier.UnprivilegedUser([])


def test_no_submission_runs_where_there_is_a_route_out(monkeypatch, tmp_path):
    (tmp_path / "route").write_text("Iface\tDestination\neth0\t00000000\n")
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(allocator_verifier, "_ROUTES", tmp_path / "route")
    with pytest.raises(NotReady, match="has a network"):
        allocator_verifier.UnprivilegedUser([])
