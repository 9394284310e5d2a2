"""Calls a submission in sandboxed runners, and reads the report of each call."""

import base64
import json
import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain
from typing import Any

from planproof_allocator_verifier.inside.call import OUT_OF_MEMORY
from planproof_allocator_verifier.inside.runner import STARTED, frame
from planproof_allocator_verifier.sandboxes.interface import Connection, Sandbox, backstop_seconds
from planproof_core.allocbench.submission import ENTRY, File
from planproof_core.allocbench.task import Limits
from planproof_core.allocbench.verdict import Failed, Failure
from planproof_core.errors import Fault, NotReady, Unavailable

# A fixed list, since a runner may be root, and importing some modules starts a program.
_MODULES = (
    *("dataclasses", "datetime", "decimal", "difflib", "fractions", "heapq", "logging", "pathlib", "statistics"),
    *("threading", "traceback", "multiprocessing", "numpy", "numpy.random", "numpy.typing"),
    *("scipy.linalg", "scipy.optimize", "scipy.sparse", "scipy.sparse.csgraph", "scipy.special", "scipy.stats"),
    *("ortools.sat.python.cp_model", "ortools.linear_solver.pywraplp"),
    *(f"ortools.graph.python.{name}" for name in ("min_cost_flow", "max_flow", "linear_sum_assignment")),
)
_LARGE = {"scipy", "ortools"}  # to hold one of these makes every fork several times dearer
_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t].*", re.MULTILINE)
ATTEMPTS = 4  # runners for one call, when a cluster keeps taking them away
_RULES = {"import", "exception", "type", "mutation", "time", "memory", "processes", "output", "exit"}
# How a call can fail for what was preloaded: unused libraries took its memory, or it needed one that was left out.
_DOUBTFUL = {"memory", "processes", "exit"}
_PROBE = b"""
import importlib.util, threading

def solve(request):
    threading.Thread(target=int).start()
    return {"assignments": [name for name in ("numpy", "scipy", "ortools") if not importlib.util.find_spec(name)]}
"""


@dataclass(frozen=True)
class Preload:
    modules: tuple[str, ...]  # that a runner imports once, so that the calls of a submission need not
    left_out: tuple[str, ...] = ()  # packages: a call that imports one is ended, to be made where they are loaded


def preloads_for(files: tuple[File, ...]) -> list[Preload]:
    """The last has all that the submission's imports name. A wrong guess only costs time.

    Before it comes a light one, if some calls may do without the large libraries.
    """
    named = _named([line for file in files if file.path.endswith(".py") for line in _IMPORT.findall(file.content)])
    entry = [line for file in files if file.path == ENTRY for line in _IMPORT.findall(file.content)]
    always = _named([line for line in entry if not line[:1].isspace()])
    light = tuple(module for module in named if module.partition(".")[0] not in _LARGE)
    if light == named or not set(always) <= set(light):
        return [Preload(named)]
    return [Preload(light, tuple(_LARGE)), Preload(named)]


def _named(lines: list[bytes]) -> tuple[str, ...]:
    words = [set(re.findall(r"\w+", line.decode("latin-1"))) for line in set(lines)]
    return tuple(module for module in _MODULES if any(map(set(module.split(".")).issubset, words)))


@dataclass(frozen=True, slots=True)
class CallReport:
    assignments: Any = None  # parsed JSON, not yet checked
    failure: Failure | None = None
    log: str = ""
    seconds: float = 0.0
    head_start: float = 0.0  # the seconds of importing and compiling that the call was spared


class _NotStarted(Fault):
    """The submission was never reached."""


class _LastCall(threading.local):
    lane: list["_Runner"] | None = None
    request: dict[str, Any] | None = None
    in_vain: tuple[Preload | None, ...] = ()  # those that could not decide a call on that request


class SubmissionCaller:
    """Calls a submission from up to `jobs` threads. Close it once they have finished.

    A *warm* runner has imported libraries and takes many calls, and a *cold* one takes one and is spared nothing.
    Wherever that difference could decide a call, the call is made again, and in the end cold.
    """

    def __init__(self, sandbox: Sandbox, files: tuple[File, ...], limits: Limits, jobs: int = 1) -> None:
        self._limits, self._new_runner = limits, partial(_Runner, sandbox, files, limits)
        preloads = preloads_for(files)[-sandbox.warm_runners :] if sandbox.warm_runners else []
        self._idle = [[self._new_runner(preload) for preload in preloads] for _ in range(max(2, jobs))]
        self._returned, self._last = threading.Condition(), _LastCall()

    def __call__(self, request: dict[str, Any]) -> CallReport:
        if request != (last := self._last).request:
            last.request, last.in_vain = request, ()
        with self._lane() as runners:
            for runner in [runner for runner in runners if runner.preload not in last.in_vain]:
                is_new = not runner.is_open
                try:
                    if (report := runner.call(request)) and self._is_beyond_doubt(report):
                        return report
                except _NotStarted:
                    if is_new:  # it cannot warm up, and would not the next time
                        runners.remove(runner)
                last.in_vain += (runner.preload,)
            for runner in runners:  # so that a cluster needs no room for one more pod
                runner.close()
            return _call_cold(self._new_runner(None), request)

    def close(self) -> None:
        for runner in chain(*self._idle):
            runner.close()

    def _is_beyond_doubt(self, report: CallReport) -> bool:
        if report.failure:
            return report.failure.rule not in _DOUBTFUL
        return report.seconds + report.head_start <= self._limits.seconds

    @contextmanager
    def _lane(self) -> Iterator[list["_Runner"]]:
        """Warm runners, and never those that this thread had last. So the two calls on a request have nothing in
        common, not even the addresses that order a set of objects, and a solver that depends on chance shows it.
        """
        last = self._last.lane
        with self._returned:
            others = self._returned.wait_for(lambda: [at for at, lane in enumerate(self._idle) if lane is not last])
            lane = self._last.lane = self._idle.pop(others[-1])
        try:
            yield lane
        finally:
            with self._returned:
                self._idle.append(lane)
                self._returned.notify_all()


def _call_cold(runner: "_Runner", request: dict[str, Any]) -> CallReport:
    """A runner that starts and never reports may have been unlucky once. Twice, the submission ended it."""
    report = runner.call(request) or runner.call(request)
    return report or CallReport(
        failure=Failure("run", "exit", "The submission twice ended the process that watches it.")
    )


def probe(sandbox: Sandbox) -> None:
    """Raise unless a harmless submission runs there and finds its libraries, so that no fault of ours is a fail."""
    report = _call_cold(_Runner(sandbox, (File(ENTRY, _PROBE),), Limits(), None), {})
    if report.failure:
        raise NotReady(f"The {sandbox.name} sandbox cannot run a submission: {report.failure.message}")
    if report.assignments:
        raise NotReady(f"The {sandbox.name} sandbox lacks {' and '.join(report.assignments)}.")


class _Runner:
    """Starts a runner when a call needs one, and another whenever that has ended. With no `preload` it is cold."""

    def __init__(self, sandbox: Sandbox, files: tuple[File, ...], limits: Limits, preload: Preload | None) -> None:
        self._sandbox, self._files, self._limits, self.preload = sandbox, files, limits, preload
        self._stack = ExitStack()
        self._connection: Connection | None = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    def call(self, request: dict[str, Any]) -> CallReport | None:
        """None if the runner ended in mid-call."""
        for attempt in range(1, ATTEMPTS):
            try:
                return self._call(request)
            except Unavailable:
                time.sleep(attempt - 1)
        return self._call(request)

    def close(self) -> None:
        self._connection = None
        self._stack.close()

    def _call(self, request: dict[str, Any]) -> CallReport | None:
        data, output, reusable = frame(json.dumps(request).encode()), b"", False
        try:
            if not self._connection:
                self._connection = self._stack.enter_context(self._sandbox.start(self._limits))
                data = frame(self._job()) + data
            for more in self._connection.exchange(data, backstop_seconds(self._limits)):
                output += more
                with suppress(ValueError, KeyError, TypeError):  # until all of it has come
                    report, reusable = _read(output.partition(STARTED)[2], self._limits)
                    return report
            # Output that stops short counts against the submission, so a drained node must not look like that.
            if not self._connection.failed_by_itself():
                raise Unavailable("The pod that ran the submission was lost, or stopped answering.")
            if STARTED in output:
                return None
            said = output.decode(errors="replace").strip()[-400:] or "it gave no reason"
            raise _NotStarted(f"The {self._sandbox.name} sandbox did not start: {said}")
        finally:
            if not reusable:
                self.close()

    def _job(self) -> bytes:
        files = {file.path: base64.b64encode(file.content).decode() for file in self._files}
        job = {"files": files, "limits": asdict(self._limits), "preload": self.preload and asdict(self.preload)}
        return json.dumps(job).encode()


def _read(output: bytes, limits: Limits) -> tuple[CallReport, bool]:
    """The report, and whether its runner takes another call."""
    line, rest = output.split(b"\n", 1)
    outcome = json.loads(line)
    log_size, answer_size = outcome["sizes"]
    if len(rest) < log_size + answer_size:
        raise ValueError
    log, answer = rest[:log_size].decode(errors="replace"), rest[log_size : log_size + answer_size]
    assignments = failure = None
    try:
        assignments = _assignments(outcome, answer, log, limits)
    except Failed as failed:
        failure = failed.failure
    return CallReport(assignments, failure, log, outcome["seconds"], outcome["head_start"]), outcome["reusable"]


def _assignments(outcome: dict[str, Any], answer: bytes, log: str, limits: Limits) -> Any:
    said = outcome
    if "status" in outcome:
        with suppress(ValueError, RecursionError):
            said = json.loads(answer)
    match said:
        case {"assignments": str(text)}:
            try:
                return json.loads(text)
            except (ValueError, RecursionError):
                raise Failed("run", "type", "The assignments are not plain JSON.") from None
        case {"rule": str(rule), "message": str(message)}:
            raise Failed("run", rule if rule in _RULES else "exit", message[:500])
    if (status := outcome["status"]) == OUT_OF_MEMORY or "bad_alloc" in log:
        raise Failed("run", "memory", f"The submission ran out of its {limits.memory_mib} MiB of memory.")
    how = f"on signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"with status {status}"
    raise Failed(
        "run", "exit", f"The submission exited {how} before solve() returned. What it prints is not a response."
    )
