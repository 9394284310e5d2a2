"""Gauntlet's implementation of the harness's `Benchmark` protocol."""

import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from planproof.benchmarks.gauntlet import trial_folder as saved
from planproof.benchmarks.gauntlet.grade_checks import checked_result, disproof
from planproof.benchmarks.gauntlet.reference_scores import SCORING, share
from planproof.benchmarks.gauntlet.result import Provenance, Result, error_in
from planproof.benchmarks.gauntlet.seats import GameSeat, LocalSeat, ServedSeat
from planproof.harness.agents import AgentError
from planproof.harness.benchmark import PageDrawer, PageOptions, Scoring, Trial
from planproof.harness.endings import decide
from planproof.harness.errorfile import last_error
from planproof.harness.records import AgentRecord, Cell, Conditions, EndedTrial, GradedTrial, Measures
from planproof_core.clients.operator import Operator
from planproof_core.errors import BadInput, Unproved
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import level_of
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Log, Settings
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.gauntlet.rules_versions import start_game
from planproof_grader.api import grade


class Gauntlet:
    """Its games are held by the deployment that `operator` connects to, or with none in this process."""

    name = "gauntlet"
    title = "Gauntlet"
    noun = "game"
    listed_as = "trials"
    played_file = saved.LOG
    graded_file = saved.RESULT
    scoring: Scoring = SCORING

    def __init__(
        self,
        settings: Settings | None = None,
        proof_seconds: float = PROOF_SECONDS,
        operator: Callable[[], Operator] | None = None,
    ) -> None:
        self._operator = operator
        self._settings = settings or Settings()
        self._proof_seconds = proof_seconds
        self._unproved: dict[str, Unproved] = {}  # by digest, so that a game's other trials do not wait as long
        self.settings: Mapping[str, Any] = asdict(self._settings)

    def conditions(self, visibility: str, agent: AgentRecord, settings: Mapping[str, Any]) -> Conditions:
        planner, clock = settings["planner"], settings["clock_seconds"]
        return Conditions(self.name, visibility, agent.isolated, agent.can_run_code, planner, clock, RULES_VERSION)

    def seat(self, trial: Trial[GameFile], stopping: threading.Event) -> GameSeat:
        if self._operator is None:
            return LocalSeat(trial, self._settings, stopping)
        if unproved := self._unproved.get(trial.task.digest):
            raise unproved
        try:
            opened = self._operator().open(trial.task.content, self._settings, self._proof_seconds)
        except Unproved as error:
            self._unproved[trial.task.digest] = error
            raise
        return ServedSeat(trial, self._settings, stopping, self._operator(), opened)

    def grade(self, seat: GameSeat, agent: AgentRecord) -> GradedTrial:
        log = seat.finish()
        if error := decide(seat.judged(log, agent)).error or log.outage:
            raise AgentError(error, agent)  # its log is not kept, so that a rerun plays it again
        provenance = Provenance(seat.trial.task.suite, seat.trial.earlier_errors)
        result = saved.save_trial(seat.folder, log, agent, provenance)  # graded here, so no outage can come between
        return self._graded(seat.folder, result, log.setup.instance)

    def recall(self, folder: Path) -> EndedTrial:
        return self.read(folder) if (folder / saved.RESULT).exists() else self.regrade(folder)[0]

    def read(self, folder: Path) -> EndedTrial:
        log, agent = saved.read_log(folder)
        replayed = grade(log)
        if error := error_in(replayed) or log.outage:
            return saved.error_of(folder, error).trial(folder, self)
        return self._graded(folder, checked_result(folder, replayed, agent), log.setup.instance)

    def regrade(self, folder: Path, *, reprove: bool = False) -> tuple[EndedTrial, bool]:
        """Writes what a saved log earns: a grade, or an error if its bar is wrong. Also returns whether that is news.

        A damaged trial raises, and is left as it is.
        """
        error = None if (folder / saved.RESULT).exists() else last_error(folder)
        if error and (error.disproved or not (folder / saved.LOG).exists()):
            return error.trial(folder, self), False
        log, agent = saved.read_log(folder)
        try:
            before = saved.read_result(folder)  # one from a newer release raises, so that it is not written over
        except BadInput:
            before = None
        if not (folder / saved.RESULT).exists() and not (folder / saved.TRANSCRIPT).exists():
            # Release 1.0 wrote the transcript after the log, and could be killed between the two.
            saved.save_transcript(folder, Log(log.setup, tuple(start_game(log.setup).replay(log.turns))))
        if cause := disproof(log, self._proof_seconds if reprove else None):
            return saved.save_error(folder, cause, disproved=True).trial(folder, self), True
        if cause := error_in(replayed := grade(log)) or log.outage:
            return saved.save_error(folder, cause).trial(folder, self), error is None
        result = saved.save_grade(folder, replayed, agent, saved.read_provenance(folder))
        is_news = before is None or replace(before, planproof_version=result.planproof_version) != result
        return self._graded(folder, result, log.setup.instance), is_news

    def pages(self, options: PageOptions, stopping: threading.Event) -> AbstractContextManager[PageDrawer]:
        from planproof.benchmarks.gauntlet.replay.page import replay_pages  # it loads the solvers

        return replay_pages(options, stopping)

    def _graded(self, folder: Path, result: Result, instance: Instance) -> GradedTrial:
        conditions = self.conditions(result.visibility, result.agent, asdict(result.settings))
        measures = Measures(
            score=share(result.npv, result.optimum),
            score_vs_naive=result.score_vs_naive,
            share_of_optimum=result.npv / result.optimum if result.optimum else None,
            size=(len(instance.founders), len(instance.gatekeepers)),
            level=level_of(instance),
            messages=result.messages,
            refused=result.refused,
            questions=result.questions,
            started=result.messages > 0,
            unfinished=result.ended_by != "agent",
        )
        return GradedTrial(
            folder=folder,
            source=folder,
            task=result.task,
            digest=result.digest,
            agent=result.agent,
            conditions=replace(conditions, rules_version=result.rules_version),
            passed=result.passed,
            measures=measures,
            cells={
                "NPV": Cell.of(result.npv),
                "Bar": Cell.of(result.bar),
                "Optimum": Cell.of(result.optimum),
                "Gap closed": Cell.of(result.score_vs_naive, "{:.2f}"),
            },
            details=asdict(result),
            suite=result.suite,
            earlier_errors=result.earlier_errors,
        )
