"""Runs a trial as an Inspect sample, and builds the Inspect task that sets it up, plays it and grades it."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import nan
from statistics import fmean, median
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from inspect_ai import SampleSource, Task
from inspect_ai.dataset import Sample
from inspect_ai.event import ErrorEvent, SampleLimitEvent, SpanBeginEvent
from inspect_ai.log import HeadlineMetric, transcript
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Metric, SampleScore, Score, Scorer, Target, Value, metric, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import LimitExceededError

from planproof.harness import score_points
from planproof.harness.agents import AgentError, Interrupted
from planproof.harness.command_agent import CommandSeat, ShellCommand
from planproof.harness.credentials import redacted
from planproof.harness.records import AgentRecord, GradedTrial
from planproof.harness.trial_loop import Attempt
from planproof.integrations.inspect import sandbox
from planproof.integrations.inspect.bridge import BridgedCommand
from planproof.integrations.inspect.model_session import CANCELLED, ModelSession
from planproof.integrations.inspect.provider import RETRIES, one_line
from planproof.integrations.inspect.settings import recorded
from planproof.integrations.inspect.usage_meter import Spending
from planproof_core.errors import Fault
from planproof_core.sandbox.spec import Spec

SeatT = TypeVar("SeatT", bound=CommandSeat)
HEADLINE = HeadlineMetric(metric="score")
SHARE = "score"  # the key in a sample's metadata of its own score, from 0 to 1


@dataclass(frozen=True, kw_only=True)
class Scaffold:
    """A model's sandbox and budget. A `command` is a coding agent, which takes the place of our own loop."""

    sandbox: Spec | None = None
    command: ShellCommand | None = None
    spending: Spending | None = None


class SampleTrial(ABC, Generic[SeatT]):
    """One sample's attempt at a trial. Each benchmark adds how it is set up, played and scored."""

    task_name: ClassVar[str]
    version: ClassVar[int]
    scorer_name: ClassVar[str]
    metrics: ClassVar[Sequence[Callable[[], Metric]]]
    message_limit: ClassVar[int | None] = None
    game_clock: int | None = None  # in seconds, where the trial is a game

    def __init__(self, attempt: Attempt[Any, SeatT], state: TaskState, scaffold: Scaffold) -> None:
        self.attempt, self.seat = attempt, attempt.begin()
        folder = attempt.trial.folder
        self.session = ModelSession(get_model(), attempt.agent, state.messages, scaffold.spending, folder=folder)
        self.session.settings |= recorded(GenerateConfig(), state.token_limit)
        self.command = scaffold.command and BridgedCommand(scaffold.command, self.seat, self.session)
        self.outcome: GradedTrial | Exception | None = None
        self.has_other_solver = True  # until our own takes the sample

    @abstractmethod
    async def prepare(self, state: TaskState) -> None:
        """Gives any solver its instruction and its tools."""

    @abstractmethod
    async def play(self, state: TaskState) -> None:
        """Our own loop."""

    @abstractmethod
    async def conclude(self) -> AgentRecord:
        """Takes what the model left. Raises if a fault that was not the model's spoilt the trial."""

    @abstractmethod
    def score(self, graded: GradedTrial) -> Score:
        """It holds nothing hidden, since Inspect's log may be shared."""

    @contextmanager
    def errors_kept(self) -> Iterator[None]:
        """An error in the block becomes the trial's outcome, with the tokens so far."""
        try:
            yield
        except LimitExceededError:
            raise
        except Exception as error:
            self.outcome = self.session.fault or (self._error(str(error)) if isinstance(error, Fault) else error)
            raise

    def final_outcome(self) -> GradedTrial | Exception:
        """A sample that Inspect ended early, as at another solver's crash, is an error, so that no rerun hides it."""
        if outcome := self.outcome or self.session.fault:
            return outcome
        if self.attempt.stopping.is_set():
            return Interrupted()
        causes = [event.error.message for event in transcript().events if isinstance(event, ErrorEvent)]
        cause = f": {one_line(redacted(causes[-1]))}" if causes else ""  # Inspect logs none before a retry
        return self._error(f"Inspect ended the sample with no grade{cause}.")

    def save_conversation(self) -> None:
        self.session.save(self.attempt.trial.folder, private=self.attempt.trial.task.secret)

    def read_transcript(self) -> None:
        """Notes any limit of Inspect's that ended the sample, and which other solver played it."""
        events = list(transcript().events)
        if reached := [event.type for event in events if isinstance(event, SampleLimitEvent)]:
            is_cancelled = reached[-1] in ("time", "working", "operator")
            self.session.stop = CANCELLED if is_cancelled else f"reached the {reached[-1]} limit"
        if self.has_other_solver:
            names = [event.name for event in events if isinstance(event, SpanBeginEvent) and event.type == "solver"]
            self.session.settings["solver"] = "+".join(dict.fromkeys(names[1:]))  # the first is the task's own setup

    def _error(self, cause: str) -> AgentError:
        return AgentError(cause, replace(self.session.record, stop=""))


class Attempts(Protocol):
    """Where a task's trials come from: `planproof run`, or the arguments of `inspect eval`."""

    @property
    def dataset(self) -> list[Sample] | SampleSource: ...

    def take(self, state: TaskState) -> Attempt[Any, Any]: ...

    def give_back(self, state: TaskState, attempt: Attempt[Any, Any], outcome: GradedTrial | Exception) -> None: ...


def build_task(kind: type[SampleTrial[Any]], attempts: Attempts, scaffold: Scaffold, **options: Any) -> Task:
    """Inspect calls the scorer after a limit, and not after an error or Ctrl-C. `options` are Task's."""
    trials: dict[str, SampleTrial[Any]] = {}

    # These are closures because Inspect logs the arguments of a solver or a scorer.
    @solver
    def take_seat() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            trial = trials[state.uuid] = kind(attempts.take(state), state, scaffold)
            trial.session.activate()
            with trial.errors_kept():
                if trial.command:
                    state.messages.clear()  # it writes its own
                else:
                    await trial.prepare(state)
            return state

        return solve

    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            trial = trials[state.uuid]
            trial.has_other_solver = False
            with trial.errors_kept():
                await (trial.command.run(state) if trial.command else trial.play(state))
            state.output = trial.session.output or state.output
            return state

        return solve

    @scorer(metrics=[metric() for metric in kind.metrics], name=kind.scorer_name)
    def grade() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            if (trial := trials.get(state.uuid)) is None or trial.outcome:
                raise Fault("This sample has no trial to grade: it failed, or was not begun in this process.")
            with trial.errors_kept():
                trial.read_transcript()
                record = await (trial.command.conclude(trial.game_clock) if trial.command else trial.conclude())
                trial.save_conversation()
                graded = await sandbox.in_thread(trial.attempt.grade, record, on_cancel=trial.attempt.stopping.set)
                trial.outcome = graded
            return trial.score(graded)

        return score

    async def leave(state: TaskState) -> None:
        if trial := trials.pop(state.uuid, None):
            outcome = trial.final_outcome()
            try:
                if isinstance(outcome, Exception) and not isinstance(outcome, Interrupted):
                    trial.save_conversation()
            finally:
                attempts.give_back(state, trial.attempt, outcome)

    return Task(
        name=kind.task_name,
        dataset=attempts.dataset,
        setup=take_seat(),
        solver=play(),
        scorer=grade(),
        headline_metric=HEADLINE,
        cleanup=leave,
        sandbox=sandbox.environment(scaffold.sandbox) if scaffold.sandbox else None,
        config=GenerateConfig(max_retries=RETRIES),
        message_limit=None if scaffold.command else kind.message_limit,
        continue_on_fail=True,
        version=kind.version,
        **options,
    )


@metric(name="score", scores="unreduced")
def mean_score() -> Metric:
    """The benchmark's score from 0 to 100, and the ends of its 95% interval, as `planproof report` gives them."""

    def compute(scores: list[SampleScore]) -> Value:
        tasks = defaultdict(list)
        for scored in scores:
            tasks[scored.sample_id].append(float((scored.score.metadata or {})[SHARE]))
        if not tasks:
            return nan
        found = score_points.score([fmean(task) for task in tasks.values()])
        return {"score": found.value, "score_low": found.low, "score_high": found.high}

    return compute


@metric
def pass_rate() -> Metric:
    """The mean over tasks of the share of its epochs that passed."""

    def compute(scores: list[SampleScore]) -> float:
        return fmean(scored.score.as_float() for scored in scores) if scores else nan

    return compute


@metric(scores="unreduced")
def median_score_vs_naive() -> Metric:
    """Over every game played. The score has no floor, so one game can swamp its mean."""

    def compute(scores: list[SampleScore]) -> float:
        values = [float((scored.score.metadata or {})["score_vs_naive"]) for scored in scores]
        return median(values) if values else nan

    return compute
