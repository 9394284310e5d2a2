"""The one trial loop: seat an agent, let it play, then grade the trial or record an error."""

import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic

from planproof.harness.agents import Agent, AgentError, Interrupted
from planproof.harness.benchmark import Benchmark, ContentT, SeatT, Task, Trial
from planproof.harness.errorfile import ERROR, save_error
from planproof.harness.names import distinct_names, folder_name, slug
from planproof.harness.records import AgentRecord, EndedTrial, ErroredTrial, GradedTrial, visibility_of
from planproof_core.errors import BadInput, Conflict, Denied, PlanproofError


class Attempt(Generic[ContentT, SeatT]):
    """One go at one trial. `Run` takes it through its steps, and so does Inspect, which has its own scheduler."""

    seat: SeatT

    def __init__(self, benchmark: Benchmark[ContentT, SeatT], trial: Trial[ContentT], agent: AgentRecord) -> None:
        self.stopping = threading.Event()
        self._benchmark = benchmark
        self._trial = trial
        self._agent = agent

    def begin(self) -> SeatT:
        self.seat = self._benchmark.seat(self._trial, self.stopping)
        self._started = time.monotonic()
        return self.seat

    def grade(self, played: AgentRecord) -> GradedTrial:
        if self.stopping.is_set():
            raise Interrupted
        seconds = round(time.monotonic() - self._started, 2)
        graded = self._benchmark.grade(self.seat, replace(played, seconds=seconds, fingerprint=self._agent.fingerprint))
        (self._trial.folder / ERROR).unlink(missing_ok=True)
        return graded

    def fail(self, error: Exception) -> ErroredTrial:
        """Leaves the trial with no score."""
        played = error.record if isinstance(error, AgentError) else self._agent
        cause = str(error) if isinstance(error, PlanproofError) else f"{type(error).__name__}: {error}"
        agent = replace(played, fingerprint=self._agent.fingerprint)
        return save_error(self._trial.folder, self._benchmark, self._trial.task, agent, cause)


class Run(Generic[ContentT, SeatT]):
    """One agent's trials of one benchmark. `fingerprint` identifies the flags that chose the agent."""

    def __init__(self, benchmark: Benchmark[ContentT, SeatT], agent: Agent[Any], fingerprint: str = "") -> None:
        self._benchmark = benchmark
        self._agent = agent
        self._record = replace(agent.record, fingerprint=fingerprint)

    def plan(self, tasks: Sequence[Task[ContentT]], count: int, out: Path, seed: int = 0) -> list[Trial[ContentT]]:
        """`count` trials of each task. Raises if the agent cannot play one of them."""
        for task in tasks:
            self._agent.check(task)
        return [
            Trial(task, number, out / folder_name(name, self._record.name, self._benchmark, number), seed + number - 1)
            for task, name in zip(tasks, distinct_names(tasks, slug), strict=True)
            for number in range(1, count + 1)
        ]

    def recall(self, trial: Trial[ContentT]) -> EndedTrial | None:
        """What an earlier run left for this very trial. One that was played to its end is never played again."""
        benchmark, agent, task = self._benchmark, self._record, trial.task
        if not any((trial.folder / name).exists() for name in (benchmark.played_file, benchmark.graded_file)):
            return None
        ended = benchmark.recall(trial.folder)
        conditions = benchmark.conditions(visibility_of(task.secret), agent, benchmark.settings)
        wanted = (task.digest, agent.name, agent.fingerprint, conditions)
        if (ended.digest, ended.agent.name, ended.agent.fingerprint, ended.conditions) != wanted:
            raise Conflict(
                f"{trial.folder} holds a trial of another game, agent or clock. Choose another --out or --label."
            )
        return ended

    def play(
        self, trials: Sequence[Trial[ContentT]], jobs: int
    ) -> Generator[tuple[Trial[ContentT], EndedTrial], None, None]:
        """Yields each trial as it ends. Closing the iterator stops the agents and leaves their trials unfinished."""
        attempts = [Attempt(self._benchmark, trial, self._record) for trial in trials]
        pool = ThreadPoolExecutor(jobs)
        try:
            running = {pool.submit(self._play, attempt): trial for attempt, trial in zip(attempts, trials, strict=True)}
            for done in as_completed(running):
                yield running[done], done.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for attempt in attempts:
                attempt.stopping.set()

    def _play(self, attempt: Attempt[ContentT, SeatT]) -> EndedTrial:
        try:
            return attempt.grade(self._agent.play(attempt.begin()))
        except (Interrupted, BadInput, Denied):
            raise  # the user's to mend, and the same for every trial
        except Exception as error:
            if attempt.stopping.is_set():
                raise Interrupted from None
            return attempt.fail(error)
