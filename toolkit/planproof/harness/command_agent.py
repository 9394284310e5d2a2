"""A user's shell command as an agent, `planproof run --agent`, and agent.log, which keeps what it printed."""

import os
import re
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Protocol

from planproof.harness.agents import AgentError, Interrupted, StopRun
from planproof.harness.benchmark import Task, Trial
from planproof.harness.credentials import redacted
from planproof.harness.endings import Evidence, decide
from planproof.harness.identity import digest_of
from planproof.harness.records import AgentRecord
from planproof.harness.sealing import check_visible, search_path
from planproof_core.errors import BadInput
from planproof_core.files import make_folder
from planproof_core.sandbox.session import Output, Process, Sandbox, as_text
from planproof_core.sandbox.spec import UNCONFINED, Spec
from planproof_core.text import printable

BENCHMARK_VARIABLE, PROMPT_VARIABLE = "PLANPROOF_BENCHMARK", "PLANPROOF_PROMPT_FILE"
_POLL, _LOOK = 0.1, 1.0  # seconds between looks at whether the run is stopping, and at the trial
# These name a folder or a user of the host, which a sealed command does not have.
_OF_THE_HOST = re.compile(r"PATH|(PYTHON)?HOME|(OLD)?PWD|TMP(DIR)?|TEMP|USER|LOGNAME|VIRTUAL_ENV|XDG_.*")
# These name the authorities that a client trusts. A sealed command gets a copy of each file.
_TRUST = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "PLANPROOF_TLS_CA")
AGENT_LOG = "agent.log"
END_BYTES = 4 << 20  # kept from each end
_QUOTED_LINES, _QUOTED_BYTES = 12, 2000


@dataclass(frozen=True)
class TaskSetup:
    """The instruction, environment variables and starting folder that a command gets."""

    instruction: str
    variables: Mapping[str, str] = field(default_factory=dict)
    in_workspace: bool = True  # or else it starts in the user's folder


class CommandSeat(Protocol):
    """What a benchmark's seat offers so that a shell command can take it."""

    trial: Trial[Any]
    stopping: threading.Event

    def hosting(self, sandbox: Sandbox) -> AbstractContextManager[TaskSetup]:
        """Spans the command's life: it puts the task in the sandbox, and takes out what the command leaves."""

    def overdue(self, seconds: float) -> str:
        """Why a command that has run for so long must now be stopped, or nothing. Asked once a second."""

    def evidence(self) -> Evidence:
        """What the seat saw of the command, once that has ended."""


class ShellCommand:
    """Runs a command once for each trial of a benchmark. With a `spec` it is sealed in that sandbox, and so isolated.

    An exit status in `error_exits` is the command's way to say that its own provider failed. `instruction` is the part
    of what it is told that is the same for every task.
    """

    def __init__(
        self,
        command: str,
        benchmark: str,
        *,
        spec: Spec | None = None,
        error_exits: Collection[int] = (),
        instruction: str = "",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if not command.strip():
            raise BadInput("--agent needs a command.")
        self._command, self._benchmark, self._error_exits = command, benchmark, error_exits
        self._spec = spec or Spec(UNCONFINED, network=True)
        self._has_started = False  # in any trial so far
        self.record = AgentRecord(
            redacted(command),
            "command",
            isolated=self._spec.confined,
            can_run_code=True,
            settings=settings or {},
            instruction=digest_of(instruction),
            endpoint=_inherited_endpoints() if self._spec.network else "",
        )

    def check(self, task: Task[Any]) -> None:
        if self._spec.confined:
            check_visible(self._spec, self._command)

    def play(self, seat: CommandSeat) -> AgentRecord:
        with Sandbox(self._spec) as sandbox:
            evidence = self.run_in(sandbox, seat, _inherited(sandbox))
        record = self.conclude(seat, evidence, self.record)
        if evidence.crashed and not self._error_exits:
            _advise_once(self._command)
        return record

    def run_in(
        self,
        sandbox: Sandbox,
        seat: CommandSeat,
        variables: Mapping[str, str],
        *,
        stop: Callable[[], str] = lambda: "",
        lost_seconds: Callable[[], float] = lambda: 0.0,
    ) -> Evidence:
        """Runs the command until it exits, is overdue, or `stop` gives a reason. Lost time is not held against it."""
        make_folder(seat.trial.folder)
        with (
            seat.hosting(sandbox) as setup,
            logged(seat.trial.folder / AGENT_LOG, private=seat.trial.task.secret) as log,
        ):
            process = sandbox.start(
                ["/bin/sh", "-c", self._command],
                cwd="" if setup.in_workspace else os.getcwd(),
                env=self._furnish(sandbox, setup, variables),
                log=log,
            )
            try:
                status, why = _watch(process, seat, stop, lost_seconds)
            finally:
                process.wait(0)
        return replace(seat.evidence(), stop=why, crashed=bool(status), error_exit=status in self._error_exits)

    def conclude(self, seat: CommandSeat, evidence: Evidence, record: AgentRecord) -> AgentRecord:
        """The record to grade under. Raises if the trial is an error, and halts the run if every trial would be."""
        record = replace(record, stop=evidence.stop)
        self._has_started |= evidence.started
        if not (error := decide(evidence).error):
            return record
        if not evidence.never_started or self._has_started:
            raise AgentError(error, record)
        said = "".join(f"\n  {printable(line)}" for line in last_words(seat.trial.folder / AGENT_LOG).splitlines())
        hint = "It may start in a workspace of its own, so name its files by absolute paths."
        if self._spec.confined:
            hint = "It is sealed, so name its files by absolute paths, and pass their folders to --mount."
        raise StopRun(f"{error}\nIt printed{':' if said else ' nothing.'}{said}\n{hint}", record)

    def _furnish(self, sandbox: Sandbox, setup: TaskSetup, given: Mapping[str, str]) -> dict[str, str]:
        """Writes the files that the command's variables name, and returns the variables."""
        prompt = f"{sandbox.tools}/prompt.md"
        files = {prompt: setup.instruction.encode()}
        variables = {**given, **setup.variables, BENCHMARK_VARIABLE: self._benchmark, PROMPT_VARIABLE: prompt}
        if "PYTHONPATH" in given.keys() & setup.variables.keys():
            variables["PYTHONPATH"] += f":{given['PYTHONPATH']}"
        if sandbox.spec.confined:
            variables["PATH"] = search_path(sandbox)
            for name in (name for name in _TRUST if os.path.isfile(variables.get(name, ""))):
                source, variables[name] = Path(variables[name]), f"{sandbox.tools}/{name}.pem"
                files[variables[name]] = source.read_bytes()
        sandbox.write(files)
        return variables


def _inherited(sandbox: Sandbox) -> dict[str, str]:
    """Our environment, less the control token, the tasks' secret and every other planproof setting."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PLANPROOF_")}
    if sandbox.spec.confined:
        return {name: value for name, value in kept.items() if not _OF_THE_HOST.fullmatch(name)}
    folders = [f"{sandbox.tools}/bin", *os.get_exec_path(), os.path.dirname(sys.executable)]
    return kept | {"PATH": os.pathsep.join(folders)}


def _watch(
    process: Process, seat: CommandSeat, stop: Callable[[], str], lost_seconds: Callable[[], float]
) -> tuple[int | None, str]:
    """Waits until the command exits or must stop. Returns any exit status, and why it stopped unless it ended well."""
    started = looked = time.monotonic()
    while (status := process.poll(_POLL)) is None:
        if seat.stopping.is_set():
            raise Interrupted
        why = stop()
        if not why and time.monotonic() > looked + _LOOK:
            looked = time.monotonic()
            why = seat.overdue(looked - started - lost_seconds())
        if why:
            return None, why
    return status, f"exit status {status}" if status else ""


@cache
def _advise_once(command: str) -> None:
    print(
        "The agent's command failed in mid-task, and is scored on what it had done. If its provider may be at fault, "
        "add --model so that planproof makes the calls and sees their faults, or name the exit status in --error-exit.",
        file=sys.stderr,
    )


def _inherited_endpoints() -> str:
    """The providers' addresses that a command finds in its environment, with no credentials in them."""
    names = sorted(name for name in os.environ if name.endswith(("_BASE_URL", "_API_BASE")) and os.environ[name])
    return " ".join(f"{name}={redacted(os.environ[name])}" for name in names)


@contextmanager
def logged(path: Path, *, private: bool) -> Iterator[Callable[[bytes], None]]:
    """Yields a function that adds to the log. Its beginning is written at once, and its end when the block ends."""
    output = Output(2 * END_BYTES)
    with open(path, "wb", 0, opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as log:

        def add(data: bytes) -> None:
            output.write(data)
            with suppress(OSError):  # on a full disk the grade will fail to be written
                log.write(output.head[log.tell() :])

        try:
            yield add
        finally:
            with suppress(OSError):
                log.write(bytes(output)[log.tell() :])


def last_words(path: Path) -> str:
    """The end of a log, to quote in a message."""
    lines = as_text(path.read_bytes()[-_QUOTED_BYTES:]).strip().splitlines()
    return "\n".join(lines[-_QUOTED_LINES:])
