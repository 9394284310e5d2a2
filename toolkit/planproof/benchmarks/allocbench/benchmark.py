"""AllocBench as the harness sees it."""

import io
import tarfile
import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench.catalog import task_folders
from planproof.benchmarks.allocbench.page import VerdictDrawer
from planproof.benchmarks.allocbench.taskfolder import read_task
from planproof.benchmarks.allocbench.verdictfile import FILE_NAME, dump_verdict, read_verdict
from planproof.benchmarks.allocbench.verification import Verifier, verdict_of
from planproof.harness.agents import Interrupted
from planproof.harness.benchmark import PageDrawer, PageOptions, Task, Trial
from planproof.harness.records import AgentRecord, Cell, Conditions, GradedTrial, Measures, visibility_of
from planproof.harness.scoring import Scoring
from planproof_allocator_verifier.api import CaseVerdict, Failed, File, HiddenHalf, Verdict, submission
from planproof_core.errors import NotReady
from planproof_core.files import drafted, write_text

SUBMISSION = "submission.tar.gz"


@dataclass(frozen=True)
class Assignment:
    """An AllocBench task: its folder, whose `workspace/` the agent gets a copy of, and what the verifier needs."""

    folder: Path
    hidden_half: HiddenHalf


@dataclass
class WorkspaceSeat:
    """An agent's place at one task. The agent leaves its files in `submitted`."""

    assignment: Assignment
    folder: Path
    stopping: threading.Event
    submitted: tuple[File, ...] = ()


class AllocBench:
    """It grades trials once `verifier` is set. `sandboxed` says whether that runs submissions in a sandbox."""

    name = "allocbench"
    title = "AllocBench"
    noun = "verdict"
    listed_as = "verdicts"
    played_file = FILE_NAME
    graded_file = FILE_NAME
    scoring = Scoring("the percentage of hidden cases that the submitted solver gets exactly right")

    def __init__(self, *, sandboxed: bool = True) -> None:
        self.verifier: Verifier | None = None
        self.settings: Mapping[str, Any] = {} if sandboxed else {"unconfined": True}
        self._one_at_a_time = threading.Lock()  # so that no submission is slowed by another

    def conditions(self, visibility: str, agent: AgentRecord, settings: Mapping[str, Any]) -> Conditions:
        return Conditions(self.name, visibility, agent.isolated, sandboxed=not settings.get("unconfined"))

    def find_tasks(self, names: Sequence[str]) -> list[Task[Assignment]]:
        found: dict[str, Task[Assignment]] = {}
        for folder in task_folders(names):
            hidden = read_task(folder)
            found.setdefault(
                hidden.digest, Task(hidden.name, hidden.digest, not hidden.public, Assignment(folder, hidden))
            )
        return list(found.values())

    def seat(self, trial: Trial[Assignment], stopping: threading.Event) -> WorkspaceSeat:
        return WorkspaceSeat(trial.task.content, trial.folder, stopping)

    def grade(self, seat: WorkspaceSeat, agent: AgentRecord) -> GradedTrial:
        def heed_interruption(_: CaseVerdict) -> None:
            if seat.stopping.is_set():
                raise Interrupted

        if self.verifier is None:
            raise NotReady("AllocBench has no verifier to grade with.")
        with self._one_at_a_time:
            verdict = verdict_of(self.verifier(seat.assignment.hidden_half, seat.submitted), heed_interruption)
        _keep(seat.submitted, seat.folder / SUBMISSION)
        write_text(seat.folder / FILE_NAME, dump_verdict(verdict, agent.name))
        return self._graded(seat.folder, verdict, agent)

    def recall(self, folder: Path) -> GradedTrial:
        return self.read(folder)

    def read(self, folder: Path) -> GradedTrial:
        verdict, label = read_verdict(folder)
        # A verdict cannot tell what its author could reach, so it assumes the less trustworthy case.
        return self._graded(folder, verdict, AgentRecord(label, "submission", isolated=False, can_run_code=True))

    def pages(self, options: PageOptions, stopping: threading.Event) -> AbstractContextManager[PageDrawer]:
        return nullcontext(VerdictDrawer())

    def _graded(self, folder: Path, verdict: Verdict, agent: AgentRecord) -> GradedTrial:
        failures = tuple(f"{case.stage}/{case.failure.rule}" for case in verdict.cases if case.failure)
        cases = [
            {
                "name": case.name,
                "passed": case.passed,
                "stage": case.stage,
                "rule": case.failure.rule if case.failure else None,
                "explained_by": case.explained_by,
            }
            for case in verdict.cases
        ]
        return GradedTrial(
            folder=folder,
            source=folder,
            task=verdict.task,
            digest=verdict.digest,
            agent=agent,
            conditions=self.conditions(visibility_of(not verdict.public), agent, {"unconfined": not verdict.isolated}),
            passed=verdict.passed,
            measures=Measures(score=1 - len(failures) / len(cases) if cases else 0.0, failed_rules=failures),
            cells={"Cases passed": Cell.of(len(cases) - len(failures)), "Cases": Cell.of(len(cases))},
            details={"cases": cases, "explained_by": verdict.explained_by, "sandbox": verdict.sandbox},
        )


def _keep(files: tuple[File, ...], path: Path) -> None:
    """Saves a submission packed, so that no file of the agent's can be taken for a result by a report."""
    with suppress(Failed):
        submission.vet(files)  # only then are its names safe to unpack
        with drafted(path) as draft, tarfile.open(draft, "w:gz") as archive:
            for file in files:
                member = tarfile.TarInfo(f"{submission.FOLDER}/{file.path}")
                member.size = len(file.content)
                archive.addfile(member, io.BytesIO(file.content))
