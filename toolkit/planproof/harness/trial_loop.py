"""The one trial loop: seat an agent, let it play, then grade the trial or record an error."""

import threading
import time
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Generic, Protocol, runtime_checkable

from planproof.harness.agents import Agent, AgentError, BaseAgent, Interrupted, NotStarted, StopRun
from planproof.harness.benchmark import Benchmark, ContentT, RestorableSeat, SeatT, Task, Trial
from planproof.harness.command_agent import AGENT_LOG
from planproof.harness.cost_limit import Budget
from planproof.harness.errorfile import ERROR, ErrorFile, last_error
from planproof.harness.folder_names import distinct_names, folder_name, slug
from planproof.harness.identity import changes
from planproof.harness.records import AgentRecord, EndedTrial, ErroredTrial, GradedTrial, visibility_of
from planproof.harness.suite import link_suite
from planproof.harness.suspensions import suspended_seconds
from planproof.harness.trial_lock import LOCK, TrialLocked, locked
from planproof.harness.usage import carry_over, cost_of
from planproof_core.errors import BadInput, Conflict, Denied, PlanproofError
from planproof_core.files import make_folder
from planproof_core.lost_time import LOST_WHEN_TIME_RAN_OUT

CUT_OFF = "The run was stopped while this trial was being played."
_MEND = "If `planproof grade` cannot mend that folder, restore it, or delete it to have the trial played again."

# What a run knows of its agent from the start, which holds whatever record the agent hands back.
_FROM_FLAGS = ("name", "labelled", "command", "model", "tags", "shard", "fingerprint")


@runtime_checkable
class SchedulingAgent(BaseAgent, Protocol):
    """An agent that takes an attempt through `begin` and `grade` itself, as Inspect's eval does."""

    def lead(self, attempt: "Attempt[Any, Any]") -> GradedTrial: ...


AnyAgent = Agent[Any] | SchedulingAgent


class Attempt(Generic[ContentT, SeatT]):
    """One try at one trial. `Run` takes it through its steps, and so does Inspect, which has its own scheduler.

    It carries forward the errors and retries of earlier attempts, so that a rerun hides none of them.
    With `afresh` it replaces any error in the folder, which is another agent's.
    """

    seat: SeatT

    def __init__(
        self,
        benchmark: Benchmark[ContentT, SeatT],
        trial: Trial[ContentT],
        agent: AgentRecord,
        stopping: threading.Event | None = None,
        *,
        afresh: bool = False,
    ) -> None:
        self.stopping = stopping or threading.Event()
        self._benchmark = benchmark
        self.agent = agent
        self._afresh = afresh
        last = None if afresh else last_error(trial.folder)
        self.trial = replace(trial, earlier_errors=(last.errors if last else ()) + trial.earlier_errors)
        self._earlier_retries = last.agent.retries if last else 0
        self._played: AgentRecord | None = None  # once the agent is done, so that an error keeps its tokens and cost
        self._is_seated = False

    def begin(self) -> SeatT:
        """Opens the task, if that has not been done, and starts timing the agent."""
        if not self._is_seated:
            prepare_folder(self.trial)
            self.seat, self._is_seated = self._benchmark.seat(self.trial, self.stopping), True
        self._started, self._suspended = time.monotonic(), suspended_seconds()
        return self.seat

    def play(self, agent: Agent[SeatT] | SchedulingAgent) -> GradedTrial:
        """Takes every step. The agent does not play again if all that it lacks is its grade."""
        seat, folder = self.begin(), self.trial.folder
        if isinstance(seat, RestorableSeat) and (kept := seat.restore()):
            if found := changes(kept, self.agent):
                raise NotStarted(_another(folder, "the ungraded work of another agent", found), self.agent)
            return self._grade(kept)
        if self._afresh:
            (folder / ERROR).unlink(missing_ok=True)
        if (earlier := len(self.trial.earlier_errors)) and (folder / AGENT_LOG).exists():
            (folder / AGENT_LOG).replace(folder / f"attempt-{earlier}.log")
        return agent.lead(self) if isinstance(agent, SchedulingAgent) else self.grade(agent.play(seat))

    def grade(self, played: AgentRecord) -> GradedTrial:
        """A suspended run takes time from a model, and gives it to a command that goes on working."""
        lost, clock = suspended_seconds() - self._suspended, getattr(self.seat, "clock_seconds", 0)
        if 0 < LOST_WHEN_TIME_RAN_OUT * clock < lost:
            raise AgentError(f"The run was suspended for {lost:.0f} seconds, on a clock of {clock}.", played)
        return self._grade(replace(self._carried(played), seconds=round(time.monotonic() - self._started, 2)))

    def fail(self, error: Exception) -> ErroredTrial:
        """Leaves the trial with no score."""
        agent = self._played or self._carried(error.record if isinstance(error, AgentError) else self.agent)
        cause = str(error) if isinstance(error, PlanproofError) else f"{type(error).__name__}: {error}"
        trial, benchmark = self.trial, self._benchmark
        file = ErrorFile.of(trial, benchmark.name, benchmark.settings, agent, cause)
        file.save(trial.folder, private=trial.task.secret)
        return file.trial(trial.folder, benchmark)

    def _grade(self, played: AgentRecord) -> GradedTrial:
        if self.stopping.is_set():
            raise Interrupted
        self._played = played
        graded = self._benchmark.grade(self.seat, played)
        (self.trial.folder / ERROR).unlink(missing_ok=True)
        return graded

    def _carried(self, played: AgentRecord) -> AgentRecord:
        known = {name: value for name in _FROM_FLAGS if (value := getattr(self.agent, name))}
        # An attempt may end before the agent has learnt these again.
        known |= {name: getattr(played, name) or getattr(self.agent, name) for name in ("endpoint", "served_model")}
        return replace(played, **known, retries=played.retries + self._earlier_retries)


def prepare_folder(trial: Trial[Any]) -> None:
    """Makes a trial's folder, with a link to its suite, and with the cost of any earlier error in its ledger."""
    make_folder(trial.folder)
    if trial.task.secret:
        trial.folder.chmod(0o700)
    link_suite(trial.folder, trial.task)
    if last := last_error(trial.folder):
        carry_over(trial.folder, last.agent)


class Run(Generic[ContentT, SeatT]):
    """One agent's trials of one benchmark. `flags` are the fields of its record that the command line decides."""

    def __init__(
        self, benchmark: Benchmark[ContentT, SeatT], agent: AnyAgent, flags: Mapping[str, Any] | None = None
    ) -> None:
        self.benchmark = benchmark
        self.agent = agent
        self._flags = flags or {}

    @property
    def record(self) -> AgentRecord:
        return replace(self.agent.record, **self._flags)

    def plan(self, tasks: Sequence[Task[ContentT]], count: int, out: Path, seed: int = 0) -> list[Trial[ContentT]]:
        """`count` trials of each task."""
        agent = self.record.name
        return [
            Trial(task, number, out / folder_name(name, agent, self.benchmark, number), seed + number - 1)
            for task, name in zip(tasks, distinct_names(tasks, slug), strict=True)
            for number in range(1, count + 1)
        ]

    def recall(self, trial: Trial[ContentT], *, holds_lock: bool = False) -> EndedTrial | None:
        """What an earlier run left for this very trial. One that was played to its end is never played again."""
        benchmark, folder = self.benchmark, trial.folder
        may_finish = holds_lock or not (folder / LOCK).exists()  # or another run may be grading it now
        if not (
            (folder / benchmark.graded_file).exists() or (may_finish and (folder / benchmark.played_file).exists())
        ):
            self._own_error(trial)
            return None
        try:
            ended = benchmark.recall(folder)
        except PlanproofError as error:
            raise BadInput(f"Cannot resume {folder}: {error} {_MEND}") from None
        self.check_own(trial, ended)
        return ended

    def check_own(self, trial: Trial[ContentT], ended: EndedTrial) -> None:
        """Raises unless a stored trial is this agent's, of this task and under these conditions."""
        agent, task, folder = self.record, trial.task, trial.folder
        if ended.digest != task.digest:
            raise Conflict(f"{folder} holds a trial of another task of that name. Choose another --out.")
        conditions = self.benchmark.conditions(visibility_of(task.secret), agent, self.benchmark.settings)
        if ended.conditions and ended.conditions != conditions:
            phrases = zip(ended.conditions.phrases, conditions.phrases, strict=False)
            found = [f"{then} against {now}" for then, now in phrases if then != now]
            raise Conflict(_another(folder, "a trial that was played under other conditions", found))
        if found := changes(ended.agent, agent):
            raise Conflict(_another(folder, "a trial of another agent", found))
        # A task that was named on its own used to be stored with no suite.
        if task.suite not in ("", ended.suite) and (ended.suite or not (task.place and task.place.named_alone)):
            raise Conflict(f"{folder} holds a trial that was not played in this suite. Choose another --out.")

    def _own_error(self, trial: Trial[ContentT]) -> ErrorFile | None:
        """How this agent's last attempt failed. Another's error raises if it was billed, and may be replaced if not."""
        if last := last_error(trial.folder):
            try:
                self.check_own(trial, last.trial(trial.folder, self.benchmark))
            except Conflict:
                bill = cost_of(trial.folder, last.agent)
                if bill.input_tokens or bill.output_tokens or bill.dollars:
                    raise
                return None
        return last

    def attempt(self, trial: Trial[ContentT], pool: "_Pool", *, patient: bool) -> EndedTrial:
        """Plays the trial, unless another run has ended it. Raises TrialLocked if one has it, unless `patient`."""
        stopping = pool.stopping
        with locked(trial.folder, stopping if patient else None) as cut_off:
            if ended := self.recall(trial, holds_lock=True):
                return ended
            if (last := self._own_error(trial)) and last != pool.errors[trial.folder] and not cut_off:
                return last.trial(trial.folder, self.benchmark)
            trial = replace(trial, earlier_errors=(CUT_OFF,) * cut_off)
            attempt = Attempt(self.benchmark, trial, self.record, stopping, afresh=not last)
            try:
                return attempt.play(self.agent)
            except (Interrupted, NotStarted, BadInput, Denied):
                raise  # none is a fault in this one trial
            except Exception as error:
                if stopping.is_set():
                    raise Interrupted from None
                if isinstance(error, StopRun):
                    pool.halts.append(error)
                return attempt.fail(error)


PlannedTrial = tuple[Run[Any, Any], Trial[Any]]


class _Pool:
    """What the threads of one run share."""

    def __init__(self, waiting: Sequence[PlannedTrial], budget: Budget) -> None:
        self.stopping = threading.Event()
        self.halts: list[StopRun] = []
        self.errors = {trial.folder: last_error(trial.folder) for _, trial in waiting}  # as the run found them
        self._budget = budget
        for run, trial in waiting:
            if error := self.errors[trial.folder]:
                budget.note(run.benchmark.name, error.agent, graded=False)

    def play(self, run: Run[Any, Any], trial: Trial[Any], *, patient: bool) -> EndedTrial | None:
        """None for a trial that was not started, since the run has halted."""
        try:
            with self._budget.covering(run.benchmark.name, run.record, self.stopping):
                if self.halts:
                    return None
                ended = run.attempt(trial, self, patient=patient)
                self._budget.note(run.benchmark.name, ended.agent, graded=isinstance(ended, GradedTrial))
                return ended
        except NotStarted as halt:
            self.halts.append(halt)
            return None


def play_all(
    waiting: Sequence[PlannedTrial], jobs: int, budget: Budget | None = None
) -> Generator[tuple[Trial[Any], EndedTrial], None, None]:
    """Yields each trial as it ends. Closing the iterator stops the agents and leaves their trials unfinished.

    After a StopRun no trial starts. Those under way go on to their end, and then it is raised. Trials that have
    failed before go late, so that one which always halts the run does not keep the others from being played, and
    those that another run holds go last. An agent that is a context manager is entered for as long as any is played.
    """
    pool, threads = _Pool(waiting, budget or Budget()), ThreadPoolExecutor(jobs)
    running: dict[Future[EndedTrial | None], PlannedTrial] = {}
    finished: SimpleQueue[Future[EndedTrial | None]] = SimpleQueue()

    def start(planned: PlannedTrial, *, patient: bool) -> None:
        running[future := threads.submit(pool.play, *planned, patient=patient)] = planned
        future.add_done_callback(finished.put)

    agents = {id(run.agent): run.agent for run, _ in waiting}.values()
    managers = [agent for agent in agents if isinstance(agent, AbstractContextManager)]
    with ExitStack() as stack:
        for manager in managers:
            stack.enter_context(manager)
        try:
            for planned in sorted(waiting, key=lambda planned: pool.errors[planned[1].folder] is not None):
                start(planned, patient=False)
            while running:
                planned = running.pop(done := finished.get())
                if isinstance(done.exception(), TrialLocked):
                    start(planned, patient=True)
                elif ended := done.result():
                    yield planned[1], ended
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            pool.stopping.set()
            threads.shutdown(wait=bool(managers))
    if pool.halts:
        raise pool.halts[0]


def _another(folder: Path, what: str, found: Sequence[str]) -> str:
    return f"{folder} holds {what} ({'; '.join(found)}). Choose another --out or --label."
