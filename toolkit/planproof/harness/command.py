"""A user's shell command as an agent: `planproof run --agent`."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from planproof.harness.agents import AgentError, Interrupted
from planproof.harness.benchmark import Task
from planproof.harness.records import AgentRecord
from planproof_core.errors import BadInput
from planproof_core.files import make_folder

AGENT_LOG = "agent.log"
_POLL = 1.0  # seconds between looks at the trial while a command runs
_GRACE = 10.0  # seconds that a command may go on after its trial has ended
_SHELL_COULD_NOT_RUN = (126, 127)


@dataclass(frozen=True)
class Headway:
    """How far a command has got, as the benchmark sees it."""

    started: bool
    ended: bool
    outages: int  # a count that rises while our servers are out of reach


class CommandSeat(Protocol):
    """What a benchmark's seat offers so that a shell command can take it."""

    folder: Path
    stopping: threading.Event

    @property
    def clock_seconds(self) -> int:
        """0 for no limit."""

    def environment(self) -> dict[str, str]:
        """The variables that lead the command to its task."""

    def headway(self) -> Headway: ...


class ShellCommand:
    """Runs a command once a trial. It runs where the task's files are, so it never counts as isolated."""

    def __init__(self, command: str, label: str = "") -> None:
        self._command = command
        self.record = AgentRecord(label or command, "command", isolated=False, can_run_code=True)

    def check(self, task: Task[Any]) -> None:
        if not self._command.strip():
            raise BadInput("--agent needs a command.")

    def play(self, seat: CommandSeat) -> AgentRecord:
        make_folder(seat.folder)
        before = seat.headway()
        with (seat.folder / AGENT_LOG).open("wb") as output:
            process = subprocess.Popen(
                self._command,
                shell=True,
                env=_environment() | seat.environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        try:
            stop = _watch(process, seat)
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        record, after = replace(self.record, stop=stop), seat.headway()
        if process.returncode in _SHELL_COULD_NOT_RUN and not after.started:
            said = (seat.folder / AGENT_LOG).read_text(errors="replace").strip()[-200:]
            raise BadInput(f"The agent's command could not be started: {said}")
        if (stop or not after.ended) and after.outages > before.outages:
            raise AgentError("The server was out of reach for a time, which may be why the agent stopped.", record)
        return record


def _environment() -> dict[str, str]:
    """Ours, less the control token and every other planproof setting, and with `planproof` on the path."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PLANPROOF_")}
    return kept | {"PATH": os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])}


def _watch(process: "subprocess.Popen[bytes]", seat: CommandSeat) -> str:
    """Waits until the command exits or has nothing left to play, and says which."""
    started, ended_at = time.monotonic(), None
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(_POLL)
            return f"exit status {status}" if status else ""
        if seat.stopping.is_set():
            raise Interrupted
        headway, now = seat.headway(), time.monotonic()
        if headway.ended:
            ended_at = ended_at or now
            if now - ended_at > min(_GRACE, seat.clock_seconds or _GRACE):
                return "still running after the game's end"
        # The clock starts at the first message, so an agent that never sends one needs a limit of its own.
        elif not headway.started and 0 < seat.clock_seconds < now - started:
            return "sent no message in time"
