"""The seat through which an agent works on one AllocBench task, and the two built-in players."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from planproof.benchmarks.allocbench import submission_store, workspace
from planproof.benchmarks.allocbench.catalog import AllocTask
from planproof.benchmarks.allocbench.submission_copies import Copier
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, blank_solver
from planproof.harness.benchmark import Task, Trial
from planproof.harness.command_agent import TaskSetup
from planproof.harness.endings import Evidence
from planproof.harness.records import AgentRecord
from planproof_core.allocbench import submission
from planproof_core.allocbench.submission import File, read_submission
from planproof_core.errors import BadInput
from planproof_core.files import check_scratch_room
from planproof_core.sandbox.session import Sandbox

PLAYERS = ("oracle", "nop")
_ORACLE = f"{PRIVATE}/oracle"


@dataclass
class WorkspaceSeat:
    """The agent leaves its files in `submitted`. A shell command can take this seat too."""

    trial: Trial[AllocTask]
    stopping: threading.Event
    clock_seconds: int = 0  # 0 for no limit
    submitted: tuple[File, ...] = ()
    copier: Copier = field(default_factory=Copier)
    _touched: bool = False

    @property
    def alloc_task(self) -> AllocTask:
        return self.trial.task.content

    @property
    def folder(self) -> Path:
        return self.trial.folder

    def restore(self) -> AgentRecord | None:
        kept = submission_store.unverified(self.folder, self.trial.task.digest)
        agent, self.submitted, self.copier.copies = kept or (None, (), [])
        return agent

    def deliver(self, sandbox: Sandbox, clock_seconds: int) -> None:
        """Puts the hand-over in the sandbox. The agent's effort counts from here."""
        sandbox.write(workspace.handover(self.alloc_task, clock_seconds))
        self.copier.start(sandbox)

    def collect(self) -> None:
        self.submitted = self.copier.finish()

    @contextmanager
    def hosting(self, sandbox: Sandbox) -> Iterator[TaskSetup]:
        """The command works on the clean hand-over, and what it leaves in `allocator/` is submitted."""
        self.deliver(sandbox, self.clock_seconds)
        before = _top_names(sandbox), workspace.collect(sandbox)
        yield TaskSetup(workspace.instruction(self.alloc_task, self.clock_seconds))
        self.collect()
        self._touched = (_top_names(sandbox), self.submitted) != before
        if not sandbox.spec.confined:  # it shares the disk, which another may have filled
            check_scratch_room()

    def overdue(self, seconds: float) -> str:
        return "ran out of time" if 0 < self.clock_seconds < seconds else ""

    def evidence(self) -> Evidence:
        return Evidence(started=self._touched)


class StoredSolver:
    """A built-in player: `oracle` submits the task's own solver, and `nop` the workspace as it was handed out."""

    def __init__(self, name: str, label: str = "") -> None:
        self._is_oracle = name == "oracle"
        self.record = AgentRecord(label or name, "player", isolated=True, can_run_code=True)

    def check(self, task: Task[AllocTask]) -> None:
        solver = task.content.folder / _ORACLE / submission.FOLDER / submission.ENTRY
        if self._is_oracle and not solver.is_file():
            raise BadInput(f"{task.name} has no {solver}, which is what this player submits.")

    def play(self, seat: WorkspaceSeat) -> AgentRecord:
        blank = (File(submission.ENTRY, blank_solver()),)
        seat.submitted = read_submission(seat.alloc_task.folder / _ORACLE) if self._is_oracle else blank
        return self.record


def _top_names(sandbox: Sandbox) -> set[bytes]:
    return set(sandbox.run(["ls", "-A"], seconds=60).stdout.splitlines()) - {b"__pycache__"}
