"""What `planproof run` can seat at a game: a built-in player, or a user's command."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from planproof.client import PATIENCE_VARIABLE
from planproof.files import make_folder
from planproof.players import player_for
from planproof.trials.result import AgentRecord
from planproof_core.contracts.chat import RemoteChat
from planproof_core.errors import BadInput, PlanproofError
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import GameSummary, Settings
from planproof_core.gauntlet.outcome import Reply
from planproof_core.rpc.tls import AUTHORITY_VARIABLE, NAME_VARIABLE, authority_for
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE

AGENT_LOG = "agent.log"
PATIENCE = 60.0  # seconds for which a call is retried, so that a run outlasts a restart of the server
_POLL = 1.0  # seconds between looks at the game while a command runs
_GRACE = 10.0  # seconds that a command may go on after its game has ended
_SHELL_COULD_NOT_RUN = (126, 127)


class Interrupted(Exception):
    """The run is stopping. The trial is left ungraded, to be played again on resume."""


class AgentError(PlanproofError):
    """A fault that is not the agent's, such as a provider's. The record keeps the tokens and retries so far."""

    def __init__(self, message: str, record: AgentRecord) -> None:
        super().__init__(message)
        self.record = record


@dataclass(frozen=True)
class Seat:
    """One agent's place at one game."""

    game: GameFile  # holds the hidden numbers: only the oracle, which replays the certificate, may look
    settings: Settings
    chat: RemoteChat
    chat_address: str
    game_token: str
    seed: int
    folder: Path
    summary: Callable[[], GameSummary]
    outages: Callable[[], int]  # a count that rises while the server is out of reach
    stopping: threading.Event

    def send(self, text: str) -> Reply:
        if self.stopping.is_set():
            raise Interrupted
        return self.chat.send(text)


class Agent(Protocol):
    @property
    def record(self) -> AgentRecord: ...

    def check(self, game: GameFile, settings: Settings) -> None:
        """Raise now, before any game starts, if this one cannot be played."""

    def play(self, seat: Seat) -> AgentRecord:
        """Return, with `stop` set, if the agent itself gives up or fails. Raise only for others' faults."""


class BuiltIn:
    def __init__(self, name: str, label: str = "") -> None:
        self._name = name
        self.record = AgentRecord(label or name, "player", isolated=True, can_run_code=True)

    def check(self, game: GameFile, settings: Settings) -> None:
        if self._name == "planner" and not settings.planner:
            raise BadInput("The planner player needs games with the planner. Add --planner.")
        player_for(self._name, game)

    def play(self, seat: Seat) -> AgentRecord:
        player_for(self._name, seat.game)(seat, seat.seed)
        return self.record


class ShellCommand:
    """It runs on this machine, where the game's files are, so it never counts as isolated."""

    def __init__(self, command: str, label: str = "") -> None:
        self._command = command
        self.record = AgentRecord(label or command, "command", isolated=False, can_run_code=True)

    def check(self, game: GameFile, settings: Settings) -> None:
        if not self._command.strip():
            raise BadInput("--agent needs a command.")

    def play(self, seat: Seat) -> AgentRecord:
        make_folder(seat.folder)
        outages = seat.outages()
        with (seat.folder / AGENT_LOG).open("wb") as output:
            process = subprocess.Popen(
                self._command,
                shell=True,
                env=_environment(seat),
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
        if process.returncode in _SHELL_COULD_NOT_RUN and not seat.summary().turns:
            said = (seat.folder / AGENT_LOG).read_text(errors="replace").strip()[-200:]
            raise BadInput(f"The agent's command could not be started: {said}")
        record, ended = replace(self.record, stop=stop), seat.summary().ended
        if (stop or not ended) and seat.outages() > outages:
            raise AgentError("The server was out of reach for a time, which may be why the agent stopped.", record)
        return record


def _environment(seat: Seat) -> dict[str, str]:
    """Ours, less the control token and every other planproof setting, and with `planproof` on the path."""
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PLANPROOF_")}
    if authority_for(seat.chat_address):
        kept |= {key: os.environ[key] for key in (AUTHORITY_VARIABLE, NAME_VARIABLE) if key in os.environ}
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    kept[PATIENCE_VARIABLE] = os.environ.get(PATIENCE_VARIABLE, str(PATIENCE))
    return kept | {"PATH": path, SERVER_VARIABLE: seat.chat_address, GAME_TOKEN_VARIABLE: seat.game_token}


def _watch(process: "subprocess.Popen[bytes]", seat: Seat) -> str:
    """Wait until the command exits or has no game left to play, and say which."""
    started, ended_at = time.monotonic(), None
    while True:
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = process.wait(_POLL)
            return f"exit status {status}" if status else ""
        if seat.stopping.is_set():
            raise Interrupted
        seat.outages()
        summary, now = seat.summary(), time.monotonic()
        if summary.ended:
            ended_at = ended_at or now
            if now - ended_at > min(_GRACE, seat.settings.clock_seconds or _GRACE):
                return "still running after the game's end"
        # The clock starts at the first message, so an agent that never sends one needs a limit of its own.
        elif not summary.turns and 0 < seat.settings.clock_seconds < now - started:
            return "sent no message in time"
