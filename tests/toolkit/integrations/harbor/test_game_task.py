import json
import os
import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml
from packaging.utils import canonicalize_name

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.integrations.harbor import scripts
from planproof.integrations.harbor.inside import chatd, game_verifier
from planproof.integrations.harbor.rendering import pinned
from planproof.integrations.harbor.task_files import game_task
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.tokens import token_hash


def files_of(game, planner=False, shared=False, clock=3600):
    return game_task("task", game, Settings(planner, clock), {}, shared=shared)


def seen_by_the_agent(files):
    return {name: files[name] for name in files if re.fullmatch(r"instruction\.md|environment/[^/]+", name)}


def test_the_agent_gets_the_same_files_whatever_the_game_and_arrangement(game):
    other = files_of(read_game("gauntlet-8x8-s8013"), planner=True, shared=True)
    assert seen_by_the_agent(files_of(game)) == seen_by_the_agent(other)
    assert re.findall(r"^COPY (\S+)", other["environment/Dockerfile"].decode(), re.MULTILINE) == ["chat.py"]


def test_nothing_that_the_agent_gets_mentions_the_planner(game):
    seen = seen_by_the_agent(files_of(game, planner=True))
    assert len(seen) == 5
    assert not [name for name, content in seen.items() if b"planner" in content.lower()]


@pytest.mark.parametrize("planner", [False, True])
def test_only_the_planner_dataset_turns_the_planner_on(game, planner):
    assert (b'"--planner"' in files_of(game, planner)["environment/chatd/Dockerfile"]) is planner


def test_the_sidecar_holds_the_game_and_not_its_certificate(game):
    files = files_of(game)
    held = json.loads(files["environment/chatd/game.json"])
    assert held["proof"]["digest"] == game.instance.digest
    assert "certificate" not in held
    assert not yaml.safe_load(files["environment/docker-compose.yaml"])["services"]["chatd"].keys() & {
        "ports",
        "volumes",
    }


def test_by_default_the_verifier_is_separate_and_takes_nothing_from_main(game):
    files = files_of(game)
    task = tomllib.loads(files["task.toml"].decode())
    assert task["verifier"]["environment_mode"] == "separate"
    assert [step["service"] for step in task["artifacts"] + task["verifier"]["collect"]] == ["chatd", "chatd"]
    assert b"--control-hash" not in files["environment/chatd/Dockerfile"]


def test_a_shared_verifiers_token_is_only_in_the_tests_and_its_hash_only_in_the_sidecar(game):
    files = files_of(game, shared=True)
    token = files["tests/control-token"].strip()
    assert [name for name in files if token in files[name]] == ["tests/control-token"]
    assert [name for name in files if token_hash(token.decode()).encode() in files[name]] == [
        "environment/chatd/Dockerfile"
    ]
    assert files_of(game, shared=True)["tests/control-token"].strip() != token


@pytest.mark.parametrize(("clock", "words", "timeout"), [(3600, "60 minutes", 4200), (90, "90 seconds", 690)])
def test_the_instruction_states_the_clock_and_harbor_outwaits_it(game, clock, words, timeout):
    files = files_of(game, clock=clock)
    assert f"You have {words} of real time" in files["instruction.md"].decode()
    assert tomllib.loads(files["task.toml"].decode())["agent"]["timeout_sec"] == timeout


def test_with_no_clock_there_is_no_limit(game):
    files = files_of(game, clock=0)
    assert b"real time" not in files["instruction.md"]
    assert "timeout_sec" not in tomllib.loads(files["task.toml"].decode())["agent"]


@pytest.mark.parametrize("planner", [False, True])
def test_the_solution_passes(game, exported, sidecar, tmp_path, planner):
    (solve,) = exported.glob(f"gauntlet{'-planner' * planner}/*/solution/solve.sh")
    with sidecar(planner) as address:
        client = {"CHAT_ADDRESS": address, "PYTHONPATH": str(Path(scripts.__file__).parent)}
        subprocess.run([solve], env=os.environ | client, check=True, capture_output=True)
    chatd.end(sidecar.store, tmp_path / "log")
    game_verifier.verify(tmp_path / "log", game.instance.digest, tmp_path)
    result = json.loads((tmp_path / "trial/result.json").read_text())
    assert (result["passed"], result["npv"]) == (True, game.certificate["run"]["npv"])


def test_a_library_that_is_not_installed_here_is_still_asked_for():
    assert pinned("packaging", "only-on-linux") == f"only-on-linux packaging=={metadata.version('packaging')}"


@pytest.mark.parametrize(
    ("dockerfile", "modules"),
    [
        ("gauntlet/*/environment/chatd/Dockerfile", "planproof.integrations.harbor.inside.chatd"),
        (
            "gauntlet-planner/*/environment/chatd/Dockerfile",
            "planproof_planner.api, planproof_core.gauntlet.scheduling.cpsat",
        ),
        ("allocbench/*/tests/Dockerfile", "planproof.integrations.harbor.inside.allocator_verifier"),
    ],
)
def test_an_image_installs_all_that_its_program_imports(exported, dockerfile, modules):
    installed = {"planproof", *re.findall(r"([\w-]+)==", next(exported.glob(dockerfile)).read_text())}
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not installed & set(map(canonicalize_name, owners)) and module not in sys.stdlib_module_names
    ]
    assert "typer" in absent
    program = f"import sys; sys.modules.update(dict.fromkeys({absent})); import {modules}"
    subprocess.run([sys.executable, "-c", program], check=True)
