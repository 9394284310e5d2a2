"""A user's shell command as an agent: `planproof run --agent`."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from planproof.harness.agentlog import AGENT_LOG, last_words, logged
from planproof.harness.agents import AgentError, Halt, Interrupted
from planproof.harness.benchmark import Task, Trial
from planproof.harness.endings import Evidence, decide
from planproof.harness.records import AgentRecord
from planproof_core.errors import BadInput
from planproof_core.files import make_folder
from planproof_core.text import printable

BENCHMARK_VARIABLE = "PLANPROOF_BENCHMARK"
_POLL = 1.0  # seconds between looks at the trial while a command runs
# Reads a process group's id, and kills the group once its input closes, as that does however this process ends.
_GUARD = 'read -r group || exit; read -r _; kill -s KILL -- "-$group"'
# Tells the guard its group, whose pipe it was given as its input, and only then becomes the user's command.
_GUARDED = 'echo $$ >&0; exec "$0" -c "$1" </dev/null'
_SHELL = "/bin/sh"


class CommandSeat(Protocol):
    """What a benchmark's seat offers so that a shell command can take it."""

    trial: Trial[Any]
    stopping: threading.Event

    def hosting(self) -> AbstractContextManager[tuple[dict[str, str], Path | None]]:
        """Spans the command's life. Gives the variables that lead it to its task, and any folder to start it in."""

    def overdue(self, seconds: float) -> str:
        """Why a command that has run for so long must now be stopped, or nothing. Asked once a second."""

    def evidence(self) -> Evidence:
        """What the seat saw of the command, once that has ended."""


class ShellCommand:
    """Runs a command once for each trial of a benchmark. It can read the tasks' files, so it is never isolated.

    An exit status in `error_exits` is the command's way to say that its own provider failed.
    """

    def __init__(
        self,
        command: str,
        benchmark: str,
        label: str = "",
        error_exits: Collection[int] = (),
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        if not command.strip():
            raise BadInput("--agent needs a command.")
        self.record = AgentRecord(
            label or command, "command", isolated=False, can_run_code=True, settings=settings or {}
        )
        self._command = command
        self._benchmark = benchmark
        self._error_exits = error_exits
        self._has_started = False  # in any trial so far

    def check(self, task: Task[Any]) -> None:
        """Only running a command shows whether it works."""

    def play(self, seat: CommandSeat) -> AgentRecord:
        make_folder(seat.trial.folder)
        log = seat.trial.folder / AGENT_LOG
        with (
            seat.hosting() as (variables, folder),
            logged(log, private=seat.trial.task.secret) as output,
            _running(self._command, {BENCHMARK_VARIABLE: self._benchmark, **variables}, folder, output) as process,
        ):
            status, stop = _watch(process, seat)
        evidence = replace(seat.evidence(), stop=stop, crashed=bool(status), error_exit=status in self._error_exits)
        record = replace(self.record, stop=stop)
        self._has_started |= evidence.started
        if not (error := decide(evidence).error):
            return record
        if evidence.never_started and not self._has_started:
            hint = "\nIt starts in a copy of the task's workspace, so name its files by absolute paths." * bool(folder)
            said = "".join(f"\n  {printable(line)}" for line in last_words(log).splitlines())
            raise Halt(f"{error}\nIt printed{':' if said else ' nothing.'}{said}{hint}", record)
        raise AgentError(error, record)


@contextmanager
def _running(
    command: str, variables: dict[str, str], folder: Path | None, output: int
) -> Iterator["subprocess.Popen[bytes]"]:
    """The command and its children end with the block, or with this process, even if that is killed."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        _GUARD, shell=True, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
    ) as guard:
        process = subprocess.Popen(
            [_SHELL, "-c", _GUARDED, _SHELL, command],
            cwd=folder,
            env=_environment() | variables,
            stdin=guard.stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            guard.kill()
            process.wait()


def _environment() -> dict[str, str]:
    """Ours, less the control token and every other planproof setting, and with `planproof` on the path."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PLANPROOF_")}
    return kept | {"PATH": os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])}


def _watch(process: "subprocess.Popen[bytes]", seat: CommandSeat) -> tuple[int | None, str]:
    """Waits until the command exits or is overdue. Returns any exit status, and why it stopped unless it ended well."""
    started = time.monotonic()
    while True:
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(_POLL)
            return status, f"exit status {status}" if status else ""
        if seat.stopping.is_set():
            raise Interrupted
        if overdue := seat.overdue(time.monotonic() - started):
            return None, overdue
