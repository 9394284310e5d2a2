import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from dataclasses import replace

import pytest

from planproof.benchmarks.selection import select
from planproof.benchmarks.suite_plan import SuitePlan
from planproof.harness.benchmark import Task
from planproof.integrations.harbor.dataset_writer import MANIFEST
from planproof.integrations.harbor.export import _by_harbor_name, export
from planproof.integrations.harbor.wheel import WHEEL
from planproof_core.errors import BadInput, NotFound
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS


def tasks(dataset):
    return sorted(path.name for path in dataset.iterdir() if path.is_dir())


def test_with_no_arguments_the_public_tasks_make_three_datasets(planproof_cli, tmp_path):
    done = planproof_cli("export", "harbor", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert tasks(tmp_path) == ["allocbench", "gauntlet", "gauntlet-planner"]
    assert tasks(tmp_path / "gauntlet") == sorted(PUBLIC_TASKS)
    assert tasks(tmp_path / "gauntlet-planner") == sorted(f"{name}-planner" for name in PUBLIC_TASKS)
    assert tasks(tmp_path / "allocbench") == ["allocbench-s1"]
    assert f"{tmp_path / 'gauntlet'}: 5 tasks." in done.stdout


def test_a_suites_tasks_tell_their_verifiers_its_digest(alloc_folder, tmp_path):
    plan = SuitePlan(tmp_path / "suite")
    plan.gather(select([PUBLIC_TASKS[0], str(alloc_folder)]))
    list(plan.make(1))
    digest = plan.finish().digest
    export([str(plan.folder)], tmp_path / "out")
    settings = [tomllib.loads(path.read_text()) for path in tmp_path.glob("out/*/*/task.toml")]
    assert [task["verifier"]["env"]["PLANPROOF_SUITE"] for task in settings] == [digest] * 3
    assert [task["verifier"]["env"]["PLANPROOF_SUITE_SIZE"] for task in settings] == ["1"] * 3
    export([str(plan.folder)], tmp_path / "shared", shared_verifier=True)
    (sidecar,) = tmp_path.glob("shared/gauntlet/*/environment/chatd/Dockerfile")
    assert f"ENV PLANPROOF_SUITE={digest}\nENV PLANPROOF_SUITE_SIZE=1\n" in sidecar.read_text()


def test_an_uncertified_game_is_refused_with_the_reason(planproof_cli, small_game_path, tmp_path):
    done = planproof_cli("export", "harbor", PUBLIC_TASKS[0], small_game_path, "--out", tmp_path / "out")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "has no certificate" in done.stderr
    assert not (tmp_path / "out").exists()


def test_an_installed_planproof_exports_what_a_checkout_does(exported, game_file, alloc_folder, tmp_path):
    with zipfile.ZipFile(exported / "allocbench/allocbench-s1/tests" / WHEEL) as wheel:
        wheel.extractall(site := tmp_path / "site-packages")
    program = (
        "import planproof.cli, planproof_core, sys;"
        f"assert planproof.__file__.startswith({str(site)!r}) and planproof_core.__file__.startswith({str(site)!r});"
        "planproof.cli.main()"
    )
    command = [sys.executable, "-c", program, "export", "harbor", game_file(), alloc_folder, "--out", tmp_path / "out"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(site)}, check=True)
    for dataset in tasks(exported):
        assert (tmp_path / "out" / dataset / MANIFEST).read_text() == (exported / dataset / MANIFEST).read_text()


def test_the_wheel_holds_no_public_task(exported):
    with zipfile.ZipFile(exported / "allocbench/allocbench-s1/tests" / WHEEL) as wheel:
        assert "planproof/integrations/harbor/inside/chatd.py" in wheel.namelist()
        assert not [name for name in wheel.namelist() if "gauntlet-" in name or "allocbench-" in name]


def test_a_games_name_stays_text(game, game_file, tmp_path):
    instance = replace(game.instance, name='../Café "$(x)" \\ {{ 1 }} 🙂')
    proof = replace(game.proof, digest=instance.digest)
    export(
        [game_file(instance=instance, proof=proof, certificate=game.certificate | {"digest": instance.digest})],
        tmp_path,
    )
    assert tasks(tmp_path / "gauntlet") == ["cafe-x-1"]
    assert tomllib.loads((tmp_path / "gauntlet/cafe-x-1/task.toml").read_text())["metadata"]["game"] == instance.name


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ([("One", "11111111"), ("two", "22222222")], ["one", "two"]),
        ([("One", "11111111"), ("one!", "22222222")], ["one-11111111", "one-22222222"]),
        ([("One", "11111111"), ("one", "11111111")], ["one-11111111-1", "one-11111111-2"]),
        ([("試合", "11111111")], ["task"]),
    ],
)
def test_no_two_tasks_get_one_name(given, names):
    assert list(_by_harbor_name([Task(name, digest, False, None) for name, digest in given])) == names


def test_secret_tasks_are_closed_to_other_users(game_file, tmp_path):
    export([game_file(secret=True)], tmp_path)
    assert (tmp_path / "gauntlet").stat().st_mode & 0o077 == 0
    held = json.loads(next(tmp_path.glob("gauntlet/*/environment/chatd/game.json")).read_text())
    assert held["visibility"] == "secret"


def changed_run(game, **changes):
    return {"certificate": game.certificate | {"run": game.certificate["run"] | changes}}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda game: {"certificate": None}, "has no certificate"),
        (lambda game: {"proof": None}, "proof is missing"),
        (lambda game: {"proof": replace(game.proof, npv=game.proof.npv + 1)}, "does not hold"),
        (lambda game: {"instance": replace(game.instance, noise_seed="other")}, "edited after it was certified"),
        (lambda game: {"certificate": game.certificate | {"bar": 1}}, "another bar"),
        (lambda game: {"certificate": game.certificate | {"rules_version": 0}}, "rules version 0"),
        (lambda game: changed_run(game, messages=["@chat finish"]), "messages do not pass"),
    ],
)
def test_a_game_whose_certificate_does_not_hold_is_refused(game, game_file, change, reason, tmp_path):
    with pytest.raises(BadInput, match=reason):
        export([game_file(**change(game))], tmp_path / "out")


def test_a_folder_stands_for_its_games_and_its_allocbench_tasks(game, game_file, alloc_folder, tmp_path):
    game_file()
    shutil.copytree(alloc_folder, tmp_path / "first")
    found = select([str(tmp_path), str(alloc_folder), game.instance.name])
    assert [each.content.instance for each in found.games] == [game.instance]
    assert [each.name for each in found.allocations] == ["allocbench-s1"]


def test_an_allocbench_task_alone_brings_no_games(alloc_folder):
    assert select([str(alloc_folder)]).games == []


def test_half_a_task_gets_the_name_of_the_whole(alloc_folder):
    with pytest.raises(BadInput, match="half of an AllocBench task"):
        select([str(alloc_folder / "workspace")])


def test_what_names_nothing_is_refused(tmp_path):
    with pytest.raises(NotFound, match="neither a game file nor a public task"):
        select([str(tmp_path / "missing.json")])
    with pytest.raises(NotFound, match="holds no game files"):
        select([str(tmp_path)])
