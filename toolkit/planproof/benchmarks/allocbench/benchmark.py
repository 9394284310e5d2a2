"""AllocBench's implementation of the harness's `Benchmark` protocol."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench import submission_store
from planproof.benchmarks.allocbench.catalog import AllocTask
from planproof.benchmarks.allocbench.seat import WorkspaceSeat
from planproof.benchmarks.allocbench.verdict_page import VerdictDrawer, VerdictScoring
from planproof.benchmarks.allocbench.verdictfile import FILE_NAME, dump_verdict, read_verdict
from planproof.benchmarks.allocbench.verification import Verifier, verdict_of
from planproof.harness.agents import Interrupted
from planproof.harness.benchmark import PageDrawer, PageOptions, Scoring, Trial
from planproof.harness.effort_curve import MILESTONES, CurvePoint, first_reaching
from planproof.harness.records import AgentRecord, Cell, Conditions, GradedTrial, Measures, visibility_of
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.verdict import CaseVerdict, Verdict
from planproof_core.errors import NotReady
from planproof_core.files import read_record, write_text


@dataclass(frozen=True)
class _Played:
    """The keys that the harness adds to verdict.json. `alloc verify` and release 1.0 write none of them."""

    agent_record: AgentRecord | None = None
    suite: str = ""
    earlier_errors: tuple[str, ...] = ()
    untouched: bool = False  # a Harbor agent left the solver as it was handed out
    curve: tuple[CurvePoint, ...] = ()


class AllocBench:
    """It needs a `verifier` only to grade trials. `sandboxed` says whether that runs submissions in a sandbox.

    An agent has `clock_seconds` for a task, or with 0 as long as it likes.
    """

    name = "allocbench"
    title = "AllocBench"
    noun = "verdict"
    listed_as = "verdicts"
    played_file = FILE_NAME
    graded_file = FILE_NAME
    scoring: Scoring = VerdictScoring(
        meaning="the percentage of hidden cases that the submitted solver gets exactly right",
        about="a coding task. The agent works out a retired allocation engine's hidden rules from its past decisions, "
        "and submits a solver that follows them. A trial passes only if the solver gets every hidden case right",
        column_terms={
            "Level": "1 has no house rules, and 2, 3 and 4 have more of them and harder ones",
            "Rules found": "the house rules for whose test cases the solver's first plan was optimal. Such a case "
            "can still fail on its follow-up request, which tests locked phases",
        },
    )

    def __init__(self, verifier: Verifier | None = None, *, sandboxed: bool = True, clock_seconds: int = 0) -> None:
        self._verifier = verifier
        self.settings: Mapping[str, Any] = {} if sandboxed else {"unconfined": True}
        self._clock_seconds = clock_seconds
        self._one_at_a_time = threading.Lock()  # so that no submission is slowed by another

    def conditions(self, visibility: str, agent: AgentRecord, settings: Mapping[str, Any]) -> Conditions:
        sandboxed = not settings.get("unconfined")  # or the agent's solver could read the task's hidden files
        return Conditions(self.name, visibility, agent.isolated and sandboxed, sandboxed=sandboxed)

    def seat(self, trial: Trial[AllocTask], stopping: threading.Event) -> WorkspaceSeat:
        return WorkspaceSeat(trial, stopping, self._clock_seconds)

    def grade(self, seat: WorkspaceSeat, agent: AgentRecord) -> GradedTrial:
        def heed_interruption(_: CaseVerdict) -> None:
            if seat.stopping.is_set():
                raise Interrupted

        @cache
        def verify(files: tuple[File, ...]) -> Verdict:
            if self._verifier is None:
                raise NotReady("AllocBench has no verifier to grade with.")
            with self._one_at_a_time:
                return verdict_of(self._verifier(seat.alloc_task.private_task, files), heed_interruption)

        task, copies = seat.trial.task, seat.copier.copies
        submission_store.keep(seat.folder, task, seat.submitted, copies, agent)
        verdict = verify(seat.submitted)
        curve = tuple(CurvePoint(copy.minutes, copy.output_tokens, verify(copy.files).score) for copy in copies)
        played = _Played(agent, task.suite, seat.trial.earlier_errors, curve=curve)
        text = dump_verdict(verdict, agent.name, **asdict(played), reached=_reached(curve))
        write_text(seat.folder / FILE_NAME, text, private=task.secret)
        (seat.folder / submission_store.RECEIPT).unlink(missing_ok=True)
        return self._graded(seat.folder, verdict, agent, played)

    def recall(self, folder: Path) -> GradedTrial:
        return self.read(folder)

    def read(self, folder: Path) -> GradedTrial:
        verdict, label = read_verdict(folder)
        played = read_record(folder / FILE_NAME, _Played)
        # A bare verdict cannot tell what its author could reach, so it assumes the less trustworthy case.
        agent = played.agent_record or AgentRecord(label, "submission", isolated=False, can_run_code=True)
        return self._graded(folder, verdict, replace(agent, name=label), played)

    def pages(self, options: PageOptions, stopping: threading.Event) -> AbstractContextManager[PageDrawer]:
        return nullcontext(VerdictDrawer())

    def _graded(self, folder: Path, verdict: Verdict, agent: AgentRecord, played: _Played) -> GradedTrial:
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
        level, findings = verdict.level or 1, verdict.findings
        found = [finding.rule.name for finding in findings if finding.found]
        missed = [finding.rule.name for finding in findings if not finding.found]
        return GradedTrial(
            folder=folder,
            source=folder,
            task=verdict.task,
            digest=verdict.digest,
            agent=agent,
            conditions=self.conditions(visibility_of(not verdict.public), agent, {"unconfined": not verdict.isolated}),
            passed=verdict.passed,
            measures=Measures(
                verdict.score, level=level, failed_rules=failures, started=not played.untouched, curve=played.curve
            ),
            cells={
                "Cases passed": Cell.of(len(cases) - len(failures)),
                "Cases": Cell.of(len(cases)),
                "Level": Cell.of(level),
                "Rules found": Cell(f"{len(found)} of {len(findings)}", len(found)) if findings else Cell.of(None),
            },
            details={
                "cases": cases,
                "explained_by": verdict.explained_by,
                "sandbox": verdict.sandbox,
                "level": level,
                "rules_found": found,
                "rules_missed": missed,
                "curve": [*map(asdict, played.curve)],
                "reached": _reached(played.curve),
            },
            suite=played.suite,
            earlier_errors=played.earlier_errors,
        )


def _reached(curve: Sequence[CurvePoint]) -> dict[str, Any]:
    """For each milestone, the first point that has that score or more, or None. Empty with no curve."""
    firsts = {f"{score:g}": first_reaching(curve, score) for score in MILESTONES if curve}
    return {score: point and asdict(point) for score, point in firsts.items()}
