"""The one trial loop: seat an agent, let it play, then grade the trial or record an error."""

import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic

from planproof.harness.agentlog import AGENT_LOG
from planproof.harness.agents import Agent, AgentError, Halt, Interrupted, Withheld
from planproof.harness.benchmark import Benchmark, ContentT, RestorableSeat, SeatT, Task, Trial
from planproof.harness.claims import claimed
from planproof.harness.errorfile import ERROR, ErrorFile, read_error
from planproof.harness.names import distinct_names, folder_name, slug
from planproof.harness.records import AgentRecord, EndedTrial, ErroredTrial, GradedTrial, visibility_of
from planproof_core.errors import BadInput, Conflict, Denied, PlanproofError
from planproof_core.files import make_folder

CUT_OFF = "The run was stopped while this trial was being played."


class Attempt(Generic[ContentT, SeatT]):
    """One go at one trial. `Run` takes it through its steps, and so does Inspect, which has its own scheduler.

    It carries forward the errors and retries of earlier attempts, so that a rerun hides none of them.
    """

    seat: SeatT

    def __init__(
        self,
        benchmark: Benchmark[ContentT, SeatT],
        trial: Trial[ContentT],
        agent: AgentRecord,
        stopping: threading.Event | None = None,
    ) -> None:
        self.stopping = stopping or threading.Event()
        self._benchmark = benchmark
        self._agent = agent
        last = read_error(trial.folder) if (trial.folder / ERROR).exists() else None
        self._trial = replace(trial, earlier_errors=(last.errors if last else ()) + trial.earlier_errors)
        self._earlier_retries = last.agent.retries if last else 0
        self._played: AgentRecord | None = None  # once the agent is done, so that an error keeps its tokens and cost

    def begin(self) -> SeatT:
        if self._trial.task.secret:
            make_folder(self._trial.folder)
            self._trial.folder.chmod(0o700)
        self.seat = self._benchmark.seat(self._trial, self.stopping)
        self._started = time.monotonic()
        return self.seat

    def play(self, agent: Agent[SeatT]) -> GradedTrial:
        """Takes every step. The agent does not play again if all that it lacks is its grade."""
        seat, folder = self.begin(), self._trial.folder
        kept = seat.restore() if isinstance(seat, RestorableSeat) else None
        if kept and (kept.name, kept.fingerprint) == (self._agent.name, self._agent.fingerprint):
            return self._grade(kept)
        if (earlier := len(self._trial.earlier_errors)) and (folder / AGENT_LOG).exists():
            (folder / AGENT_LOG).replace(folder / f"attempt-{earlier}.log")
        return self.grade(agent.play(self.begin() if kept else seat))

    def grade(self, played: AgentRecord) -> GradedTrial:
        return self._grade(replace(self._carried(played), seconds=round(time.monotonic() - self._started, 2)))

    def fail(self, error: Exception) -> ErroredTrial:
        """Leaves the trial with no score."""
        agent = self._played or self._carried(error.record if isinstance(error, AgentError) else self._agent)
        cause = str(error) if isinstance(error, PlanproofError) else f"{type(error).__name__}: {error}"
        trial, benchmark = self._trial, self._benchmark
        file = ErrorFile.of(trial, benchmark.name, benchmark.settings, agent, cause)
        file.save(trial.folder, private=trial.task.secret)
        return file.trial(trial.folder, benchmark)

    def _grade(self, played: AgentRecord) -> GradedTrial:
        if self.stopping.is_set():
            raise Interrupted
        self._played = played
        graded = self._benchmark.grade(self.seat, played)
        (self._trial.folder / ERROR).unlink(missing_ok=True)
        return graded

    def _carried(self, played: AgentRecord) -> AgentRecord:
        return replace(played, fingerprint=self._agent.fingerprint, retries=played.retries + self._earlier_retries)


class Run(Generic[ContentT, SeatT]):
    """One agent's trials of one benchmark. `fingerprint` identifies the flags that chose the agent."""

    def __init__(self, benchmark: Benchmark[ContentT, SeatT], agent: Agent[Any], fingerprint: str = "") -> None:
        self.benchmark = benchmark
        self.agent = agent
        self._record = replace(agent.record, fingerprint=fingerprint)

    def plan(self, tasks: Sequence[Task[ContentT]], count: int, out: Path, seed: int = 0) -> list[Trial[ContentT]]:
        """`count` trials of each task."""
        return [
            Trial(task, number, out / folder_name(name, self._record.name, self.benchmark, number), seed + number - 1)
            for task, name in zip(tasks, distinct_names(tasks, slug), strict=True)
            for number in range(1, count + 1)
        ]

    def recall(self, trial: Trial[ContentT]) -> EndedTrial | None:
        """What an earlier run left for this very trial. One that was played to its end is never played again."""
        benchmark, agent, task = self.benchmark, self._record, trial.task
        if not any((trial.folder / name).exists() for name in (benchmark.played_file, benchmark.graded_file)):
            return None
        ended = benchmark.recall(trial.folder)
        conditions = benchmark.conditions(visibility_of(task.secret), agent, benchmark.settings)
        wanted = (task.digest, agent.name, agent.fingerprint, conditions)
        if (ended.digest, ended.agent.name, ended.agent.fingerprint, ended.conditions) != wanted:
            raise Conflict(
                f"{trial.folder} holds a trial of another game, agent or clock, or one that had other tools or "
                "settings. Choose another --out or --label."
            )
        if task.suite and ended.suite != task.suite:
            raise Conflict(f"{trial.folder} holds a trial that was not played in this suite. Choose another --out.")
        return ended

    def attempt(self, trial: Trial[ContentT], stopping: threading.Event, halts: list[Halt]) -> EndedTrial:
        """Plays the trial, unless another run is playing it or has played it meanwhile. A Halt goes in `halts`."""
        with claimed(trial.folder, stopping) as cut_off:
            if ended := self.recall(trial):
                return ended
            trial = replace(trial, earlier_errors=(CUT_OFF,) * cut_off)
            attempt = Attempt(self.benchmark, trial, self._record, stopping)
            try:
                return attempt.play(self.agent)
            except (Interrupted, Withheld, BadInput, Denied):
                raise  # none is a fault in this one trial
            except Exception as error:
                if stopping.is_set():
                    raise Interrupted from None
                if isinstance(error, Halt):
                    halts.append(error)
                return attempt.fail(error)


PlannedTrial = tuple[Run[Any, Any], Trial[Any]]


def check_agents(waiting: Sequence[PlannedTrial]) -> None:
    """Raises if an agent cannot play one of its tasks."""
    for run, task in {(run, trial.task.digest): (run, trial.task) for run, trial in waiting}.values():
        run.agent.check(task)


def play_all(waiting: Sequence[PlannedTrial], jobs: int) -> Generator[tuple[Trial[Any], EndedTrial], None, None]:
    """Yields each trial as it ends. Closing the iterator stops the agents and leaves their trials unfinished.

    After a Halt no trial starts. Those under way go on to their end, and then the Halt is raised. Trials that have
    failed before go last, so that one which always halts the run does not keep the others from being played.
    """
    stopping, halts = threading.Event(), list[Halt]()

    def play(run: Run[Any, Any], trial: Trial[Any]) -> EndedTrial | None:
        try:
            return None if halts else run.attempt(trial, stopping, halts)
        except Withheld as halt:
            halts.append(halt)
            return None

    pool = ThreadPoolExecutor(jobs)
    try:
        in_order = sorted(waiting, key=lambda planned: (planned[1].folder / ERROR).exists())
        running = {pool.submit(play, run, trial): trial for run, trial in in_order}
        for done in as_completed(running):
            if ended := done.result():
                yield running[done], ended
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stopping.set()
    if halts:
        raise halts[0]
