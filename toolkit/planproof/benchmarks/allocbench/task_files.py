"""A task's files as they were made, for copying it into a suite or an export."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, blank_solver, private_files, read_task
from planproof_core import jsontext
from planproof_core.allocbench.task import PrivateTask
from planproof_core.errors import BadInput
from planproof_core.files import read_bytes, read_record

_DOCUMENTS = ("README.md", "CONTRACT.md", "try_archive.py")


@dataclass(frozen=True)
class TaskFiles:
    task: PrivateTask
    workspace: dict[str, bytes]
    private: dict[str, str]  # only what verifying and certifying read: not the salt, and not the oracle


@dataclass(frozen=True)
class _Evidence:
    """The runs and cases that a certificate names above level 1. `tasks certify` tests them."""

    staircase: dict[str, list[str]]
    rules_tested: dict[str, list[str]]
    neighbours_contradicted: dict[str, list[str]]


def read_task_files(folder: Path) -> TaskFiles:
    """The workspace as it was handed out. Work that someone has left there since may give the policy away."""
    task, workspace = read_task(folder), folder / WORKSPACE
    if not workspace.is_dir():
        raise BadInput(f"{folder} has no {WORKSPACE}/, which is what the agent gets.")
    runs = sorted((workspace / "archive").glob("[!.]*.json"))
    archive = {f"archive/{path.name}": read_bytes(path) for path in runs}
    parsed = [jsontext.loads(text, str(workspace / name)) for name, text in archive.items()]
    evidence = asdict(read_record(folder / PRIVATE / "certificate.json", _Evidence)) if task.level else {}
    private = private_files(task, parsed, evidence)
    if json.loads(private["certificate.json"])["digest"] != task.digest:
        raise BadInput(f"{workspace}/archive was changed after it was certified, so it may be unfair. Make it again.")
    documents = {name: read_bytes(workspace / name) for name in _DOCUMENTS}
    return TaskFiles(task, documents | archive | {"allocator/solve.py": blank_solver()}, private)
