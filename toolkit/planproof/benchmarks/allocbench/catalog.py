"""Finds and reads AllocBench tasks by the public task's name, or by folder."""

import atexit
import zipfile
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from planproof.benchmarks.allocbench.taskfolder import is_task, read_task
from planproof.harness.benchmark import Task
from planproof.harness.suite import Catalog
from planproof.harness.temporary_folders import scratch_folder
from planproof_core.allocbench.task import PrivateTask
from planproof_core.files import check_scratch_room

PUBLIC_TASK = "allocbench-s1"


@dataclass(frozen=True)
class AllocTask:
    """An AllocBench task: its folder, whose `workspace/` the agent gets a copy of, and what the verifier needs."""

    folder: Path
    private_task: PrivateTask


def _read_tasks(names: Sequence[str]) -> list[Task[AllocTask]]:
    found = ((folder, read_task(folder)) for folder in task_folders(names))
    return [
        Task(name=task.name, digest=task.digest, secret=not task.public, content=AllocTask(folder, task))
        for folder, task in found
    ]


ALLOC_TASKS = Catalog("allocbench", _read_tasks, is_task)


def task_folders(names: Sequence[str]) -> list[Path]:
    """A folder that is not a task stands for the tasks in it, and no names at all for the public task."""
    folders = []
    for name in names or [PUBLIC_TASK]:
        folder = public_task_folder() if name == PUBLIC_TASK else Path(name).expanduser().resolve()
        inner = sorted(filter(is_task, folder.iterdir())) if folder.is_dir() and not is_task(folder) else []
        folders += inner or [folder]
    return folders


@cache
def public_task_folder() -> Path:
    """The practice task that ships in the package, unpacked for as long as this process lives."""
    check_scratch_room()
    atexit.register((stack := ExitStack()).close)
    folder = stack.enter_context(scratch_folder())
    packed = files("planproof_core.allocbench") / "public" / f"{PUBLIC_TASK}.zip"
    with packed.open("rb") as stream, zipfile.ZipFile(stream) as archive:
        archive.extractall(folder / PUBLIC_TASK)
    return folder / PUBLIC_TASK
