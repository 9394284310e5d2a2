import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

import pytest

HARBOR = os.environ.get("HARBOR", "harbor")
OFFLINE = {
    "HARBOR_TELEMETRY": "0",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
}


@dataclass(frozen=True)
class Trial:
    folder: Path
    rewards: dict

    def read(self, name):
        return json.loads((self.folder / name).read_text())


def run(*command):
    done = subprocess.run(list(map(str, command)), env=os.environ | OFFLINE, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def harbor():
    assert shutil.which(HARBOR), "These tests need Harbor 0.26 (uv tool install harbor==0.26.0), or its path in HARBOR."
    assert shutil.which("docker"), "These tests need Docker, with Compose."
    return lambda *arguments: run(HARBOR, *arguments)


@pytest.fixture(scope="session")
def datasets(planproof_cli, tmp_path_factory):
    """The default export, and under `shared/` one game with the shared verifier."""
    out = tmp_path_factory.mktemp("datasets")
    for arguments in (["--out", out], ["gauntlet-6x6-s6003", "--shared-verifier", "--out", out / "shared"]):
        done = planproof_cli("export", "harbor", *arguments)
        assert done.returncode == 0, done.stderr
    return out


@pytest.fixture(scope="session")
def shared_layers(harbor, datasets):
    """Harbor removes a trial's images. Docker's classic builder then forgets their layers, unless a tag holds them."""
    contexts = [f"gauntlet-planner/*6x6*/{part}" for part in ("environment", "environment/chatd", "tests")]
    tags = []
    try:
        for context in (*contexts, "gauntlet/*6x6*/environment/chatd"):
            run("docker", "build", "--tag", tag := f"planproof-test:{token_hex(4)}", next(datasets.glob(context)))
            tags.append(tag)
        yield
    finally:
        for tag in tags:
            run("docker", "image", "rm", tag)


@pytest.fixture(scope="session")
def job(harbor, shared_layers, tmp_path_factory):
    """Runs an agent on a dataset or a task, and gives each trial by its task's folder name."""
    jobs = tmp_path_factory.mktemp("jobs")

    def play(path, agent):
        name = f"{path.name}-{agent}-{token_hex(2)}"
        harbor("run", "-p", path, "-a", agent, "-o", jobs, "--job-name", name, "-n", 2, "--quiet", "--yes")
        trials = {}
        for file in (jobs / name).glob("*/result.json"):
            result = json.loads(file.read_text())
            assert result["exception_info"] is None, f"{file}: {result['exception_info']['exception_message']}"
            trials[Path(result["task_id"]["path"]).name] = Trial(file.parent, result["verifier_result"]["rewards"])
        return trials

    return play
