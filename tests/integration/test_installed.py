"""The committed project, installed outside the checkout with no extras."""

import json
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_planproof_grades_five_trials(tmp_path, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, package], check=True)
        (package,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", with_pip=True)
    subprocess.run([tmp_path / "env/bin/pip", "install", "-q", "--no-compile", package], check=True)

    def planproof(*arguments):
        return subprocess.run(
            [tmp_path / "env/bin/planproof", *arguments], cwd=tmp_path, capture_output=True, text=True
        )

    assert planproof("run", "--player", "fcfs", "--out", "out").returncode == 0
    assert [json.loads(path.read_text())["reward"] for path in tmp_path.glob("out/*/reward.json")] == [0] * 5
    for arguments in (["--help"], ["report", "out", "--out", "site"], ["export", "harbor", "--out", "harbor"]):
        assert (done := planproof(*arguments)).returncode == 0, done.stderr
    assert 'pip install ".[mcp]"' in planproof("mcp").stderr
    assert 'pip install ".[inspect]"' in planproof("run", "--model", "mockllm/model", "--out", "out").stderr
