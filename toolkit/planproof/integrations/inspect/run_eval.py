"""Inspect's eval as `planproof run` uses it: it runs beside the run's threads, which hand it one trial at a time."""

import asyncio
import gc
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from contextvars import copy_context
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from inspect_ai import SampleSource, Task, enqueue_sample, eval_async
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.model import Model
from inspect_ai.solver import TaskState
from inspect_ai.util import display_type

from planproof.harness.agents import Interrupted, StopRun
from planproof.harness.records import GradedTrial
from planproof.harness.trial_loop import Attempt
from planproof_core.errors import Fault
from planproof_core.files import make_folder

T = TypeVar("T")

LOGS = "inspect-logs"  # the folder under --out
_POLL = 0.1  # seconds between looks at whether the run is stopping
_MOST_SAMPLES = 1024  # as many as --jobs allows


class RunAttempts(SampleSource):
    """One benchmark's samples. Each is named as in its trial's folder, and its epoch is the trial's number."""

    def __init__(self) -> None:
        self.dataset = self
        self._playing: dict[tuple[object, int], tuple[Attempt[Any, Any], Future[GradedTrial]]] = {}
        self._outcomes: dict[tuple[object, int], GradedTrial | Exception] = {}
        self._is_open, self._wake, self._is_closed = asyncio.Event(), asyncio.Event(), False

    async def add(self, attempt: Attempt[Any, Any], ended: Future[GradedTrial]) -> None:
        trial = attempt.trial
        name = trial.folder.name.partition("__")[0]
        sample = Sample(name, id=name, metadata={"digest": trial.task.digest})  # the task's setup gives the prompt
        self._playing[sample.id, trial.number] = attempt, ended
        await self._is_open.wait()
        self._context.run(enqueue_sample, sample, epoch=trial.number)
        self._wake.set()

    def close(self) -> None:
        self._is_closed = True
        self._wake.set()

    def take(self, state: TaskState) -> Attempt[Any, Any]:
        return self._playing[state.sample_id, state.epoch][0]

    def give_back(self, state: TaskState, attempt: Attempt[Any, Any], outcome: GradedTrial | Exception) -> None:
        self._outcomes[state.sample_id, state.epoch] = outcome

    async def next_samples(self) -> list[Sample] | None:
        """Inspect asks only when no sample is under way, so `add` enqueues them, in the context that is kept here."""
        self._context = copy_context()
        self._is_open.set()
        if not self._is_closed:
            await self._wake.wait()
            self._wake.clear()
        return None if self._is_closed else []

    async def sample_complete(self, sample: EvalSample) -> None:
        _, ended = self._playing.pop((sample.id, sample.epoch))
        if isinstance(outcome := self._outcomes.pop((sample.id, sample.epoch), None), GradedTrial):
            ended.set_result(outcome)
        else:
            ended.set_exception(outcome or Fault(f"Inspect's sample failed: {sample.error and sample.error.message}"))


class RunEval:
    """One eval for both benchmarks, since a process can run only one. It starts with the first trial."""

    def __init__(self, model: Callable[[], Model], token_limit: int | None, out: Path, *, private: bool) -> None:
        os.environ["INSPECT_DISPLAY"] = "none"  # eval_async has no argument for it, and it is read only once
        display_type()
        self.tasks: dict[RunAttempts, Task] = {}
        self._model, self._token_limit, self._logs, self._private = model, token_limit, out / LOGS, private
        self._lock = threading.Lock()
        self._evaluating: Future[None] | None = None
        self._task: asyncio.Task[Any] | None = None

    def play(self, attempts: RunAttempts, attempt: Attempt[Any, Any]) -> GradedTrial:
        """Returns once the trial's sample has ended, and raises whatever spoilt it."""
        with self._lock:
            if self._evaluating is None:
                make_folder(self._logs)
                if self._private:
                    self._logs.chmod(0o700)
                gc.freeze()  # or each full collection walks all that Inspect has imported, while every trial waits
                self._evaluating = submit(self._evaluate())
        ended = Future[GradedTrial]()
        submit(attempts.add(attempt, ended))
        while not wait([ended], _POLL).done:
            if attempt.stopping.is_set():
                _loop().call_soon_threadsafe(self._cancel)
                wait([self._evaluating])
                raise Interrupted
            if self._evaluating.done() and not ended.done():
                raise StopRun(f"Inspect's eval stopped: {self._evaluating.exception()}", attempt.agent)
        return ended.result()

    def close(self) -> None:
        """Lets the eval finish its logs."""
        if evaluating := self._evaluating:
            for attempts in self.tasks:
                _loop().call_soon_threadsafe(attempts.close)
            wait([evaluating])
            for log in self._logs.glob("*.eval") if self._private else ():
                log.chmod(0o600)
        self._evaluating, self.tasks = None, {}

    async def _evaluate(self) -> None:
        self._task = asyncio.current_task()
        logs = await eval_async(
            list(self.tasks.values()),
            self._model(),
            token_limit=self._token_limit,
            max_tasks=len(self.tasks),
            max_samples=_MOST_SAMPLES,
            log_dir=str(self._logs),
            log_format="eval",
            log_level="critical",
            log_header_only=True,
            log_realtime=False,  # its buffer would keep a copy of each conversation outside --out
            ctl_server=False,
        )
        if errors := [log.error.message for log in logs if log.error]:
            raise Fault(errors[0])

    def _cancel(self) -> None:
        """Once, as Ctrl-C would, so that Inspect can still close its sandboxes and logs."""
        if task := self._task:
            self._task = None
            task.cancel()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts work on the event loop that all calls to a model share, since a provider's client is tied to a loop."""
    return asyncio.run_coroutine_threadsafe(work, _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="inspect", daemon=True).start()
    return loop
