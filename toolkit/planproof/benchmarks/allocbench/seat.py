"""An agent's place at one AllocBench task, and the two built-in players that can take it."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from planproof.benchmarks.allocbench import handin
from planproof.benchmarks.allocbench.catalog import Assignment
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE
from planproof.harness.benchmark import Task, Trial
from planproof.harness.endings import Evidence
from planproof.harness.records import AgentRecord
from planproof_allocator_verifier.api import File, read_submission, submission
from planproof_core.errors import BadInput, Fault

# Each submits the solver that is in this folder of the task.
PLAYERS = {"oracle": f"{PRIVATE}/oracle", "nop": WORKSPACE}


@dataclass
class WorkspaceSeat:
    """The agent leaves its files in `submitted`. A shell command can take this seat too."""

    trial: Trial[Assignment]
    stopping: threading.Event
    clock_seconds: int = 0  # 0 for no limit
    submitted: tuple[File, ...] = ()
    _touched: bool = False

    @property
    def assignment(self) -> Assignment:
        return self.trial.task.content

    @property
    def folder(self) -> Path:
        return self.trial.folder

    def restore(self) -> AgentRecord | None:
        kept = handin.unverified(self.folder, self.trial.task.digest)
        agent, self.submitted = kept or (None, ())
        return agent

    @contextmanager
    def hosting(self) -> Iterator[tuple[dict[str, str], Path]]:
        """The command works in a fresh copy of the workspace, and what it leaves in `allocator/` is submitted."""
        with TemporaryDirectory(prefix="planproof-", ignore_cleanup_errors=True) as scratch:
            copy = Path(scratch, WORKSPACE)
            try:
                shutil.copytree(self.assignment.folder / WORKSPACE, copy, symlinks=True, copy_function=shutil.copyfile)
                for folder, _, _ in os.walk(copy):
                    os.chmod(folder, 0o700)  # the task's own folders may be read-only
            except OSError as error:
                cause = error.strerror or error.args[0][0][2]  # copytree lists each file that failed, with why
                raise Fault(f"The workspace could not be copied into {scratch}: {cause}.") from None
            before = _state(copy)
            yield {}, copy
            after = _state(copy)
            self._touched, (_, self.submitted) = after != before, after

    def overdue(self, seconds: float) -> str:
        return "ran out of time" if 0 < self.clock_seconds < seconds else ""

    def evidence(self) -> Evidence:
        return Evidence(started=self._touched)


class StoredSolver:
    """A built-in player: `oracle` submits the task's own solver, and `nop` the workspace as it was handed out."""

    def __init__(self, name: str, label: str = "") -> None:
        self._folder = PLAYERS[name]
        self.record = AgentRecord(label or name, "player", isolated=True, can_run_code=True)

    def check(self, task: Task[Assignment]) -> None:
        solver = task.content.folder / self._folder / submission.FOLDER / submission.ENTRY
        if not solver.is_file():
            raise BadInput(f"{task.name} has no {solver}, which is what this player submits.")

    def play(self, seat: WorkspaceSeat) -> AgentRecord:
        seat.submitted = read_submission(seat.assignment.folder / self._folder)
        return self.record


def _state(workspace: Path) -> tuple[set[str], tuple[File, ...]]:
    """The names at the top of a workspace, and its submission. A command may have removed the whole of it."""
    if not workspace.is_dir():
        return set(), ()
    return set(os.listdir(workspace)) - {"__pycache__"}, read_submission(workspace)
