import json
import shutil

import pytest

from planproof.benchmarks.allocbench.taskfolder import read_task, read_task_files
from planproof_core.errors import BadInput


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def copy(alloc_folder, tmp_path):
    return shutil.copytree(alloc_folder, tmp_path / "task")


def test_the_agent_gets_the_workspace_and_nothing_else(exported, alloc_folder):
    given = contents(exported / "allocbench/allocbench-s1/environment")
    del given["Dockerfile"], given["docker-compose.yaml"]
    assert given == {f"workspace/{name}": content for name, content in contents(alloc_folder / "workspace").items()}


def test_the_verifier_gets_the_same_task_without_its_salt_or_oracle(exported, alloc_folder):
    tests = exported / "allocbench/allocbench-s1/tests"
    assert read_task(tests) == read_task(alloc_folder)
    assert {path.name for path in (tests / "private").iterdir()} == {"certificate.json", "policy.json", "cases"}


def test_work_left_in_the_workspace_is_not_handed_to_the_next_agent(copy, alloc_folder):
    shutil.copy(copy / "private/oracle/allocator/solve.py", copy / "workspace/allocator/solve.py")
    shutil.copy(copy / "private/policy.json", copy / "workspace/verdict.json")
    assert read_task_files(copy).workspace == contents(alloc_folder / "workspace")


def test_a_task_whose_archive_has_lost_a_run_is_refused(copy):
    next((copy / "workspace/archive").iterdir()).unlink()
    with pytest.raises(BadInput, match="archive was changed after it was certified"):
        read_task_files(copy)


def test_a_task_whose_policy_was_edited_is_refused(copy):
    policy = json.loads((copy / "private/policy.json").read_text())
    (copy / "private/policy.json").write_text(json.dumps(policy | {"foldSeparators": not policy["foldSeparators"]}))
    with pytest.raises(BadInput, match="changed after it was certified"):
        read_task_files(copy)


def test_a_task_without_its_workspace_is_refused(copy):
    shutil.rmtree(copy / "workspace")
    with pytest.raises(BadInput, match="has no workspace"):
        read_task_files(copy)
