"""The files of one AllocBench task."""

import json
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from planproof.benchmarks.allocbench.handover import oracle_source
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, private_files, read_task
from planproof.integrations.harbor.task_text import render
from planproof.integrations.harbor.wheel import WHEEL, build_wheel
from planproof_allocator_verifier.api import SCRATCH_BYTES, HiddenHalf, backstop_seconds
from planproof_core import jsontext
from planproof_core.errors import BadInput
from planproof_core.files import read_bytes

_DOCUMENTS = ("README.md", "CONTRACT.md", "try_archive.py")
_CALLS_A_CASE = 4  # twice as it is, and twice perturbed
_OUR_SECONDS = 600  # for the verifier's own proofs
_OUR_MIB = 2048


@dataclass(frozen=True)
class AllocSource:
    task: HiddenHalf
    workspace: dict[str, bytes]
    private: dict[str, str]  # only what the verifier reads: not the salt, and not the oracle


def read_source(folder: Path) -> AllocSource:
    """The workspace as it was handed out. Work that someone has left there since may give the policy away."""
    task, workspace = read_task(folder), folder / WORKSPACE
    if not workspace.is_dir():
        raise BadInput(f"{folder} has no {WORKSPACE}/, which is what the agent gets.")
    runs = sorted((workspace / "archive").glob("[!.]*.json"))
    archive = {f"archive/{path.name}": read_bytes(path) for path in runs}
    private = private_files(task, [jsontext.loads(text, str(workspace / name)) for name, text in archive.items()], {})
    if json.loads(private["certificate.json"])["digest"] != task.digest:
        raise BadInput(f"{workspace}/archive was changed after it was certified, so it may be unfair. Make it again.")
    blank = (resources.files("planproof.benchmarks.allocbench") / "templates" / "solve.py").read_text(encoding="utf-8")
    documents = {name: read_bytes(workspace / name) for name in _DOCUMENTS}
    return AllocSource(task, documents | archive | {"allocator/solve.py": blank.encode()}, private)


def alloc_task(name: str, source: AllocSource) -> dict[str, bytes]:
    """Each file's content, by its path in the task's folder."""
    task, limits = source.task, source.task.limits
    settings = render(
        "allocbench/task.toml",
        name=name,
        task=task,
        verifier_seconds=_OUR_SECONDS + round(len(task.cases) * _CALLS_A_CASE * backstop_seconds(limits)),
        memory_mib=limits.memory_mib + _OUR_MIB,
    )
    readme = jsontext.decode(source.workspace["README.md"], f"{task.name}'s README.md")
    return {
        "task.toml": settings,
        "instruction.md": render("allocbench/instruction.md", readme=readme.strip()),
        "environment/Dockerfile": render("allocbench/main.Dockerfile"),
        **{f"environment/{WORKSPACE}/{path}": content for path, content in source.workspace.items()},
        "solution/solve.sh": render("allocbench/solve.sh"),
        "solution/solve.py": oracle_source(task.policy).encode(),
        "tests/test.sh": render("allocbench/test.sh"),
        "tests/Dockerfile": render("allocbench/verifier.Dockerfile"),
        "tests/docker-compose.yaml": render("allocbench/docker-compose.yaml", scratch_bytes=SCRATCH_BYTES),
        f"tests/{WHEEL}": build_wheel(),
        **{f"tests/{PRIVATE}/{path}": text.encode() for path, text in source.private.items()},
    }
