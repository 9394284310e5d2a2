"""The seat through which an agent plays one game, on a server or in this process, and the built-in players in it."""

import os
import shlex
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from time import monotonic

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof.benchmarks.gauntlet.players import player_for
from planproof.benchmarks.gauntlet.prompts import command_instruction
from planproof.benchmarks.gauntlet.reference_scores import EXPERT_SEED
from planproof.benchmarks.gauntlet.sandbox_relay import serve_client
from planproof.client import PATIENCE_VARIABLE, patience_from_environment
from planproof.harness.agents import Interrupted
from planproof.harness.benchmark import Task, Trial
from planproof.harness.command_agent import TaskSetup
from planproof.harness.endings import Evidence
from planproof.harness.records import AgentRecord
from planproof_core.clients.operator import PATIENCE, OpenedGame, Operator
from planproof_core.errors import BadInput
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Log, Settings
from planproof_core.gauntlet.outcome import EndedBy, Reply
from planproof_core.rpc.tls import AUTHORITY_VARIABLE, NAME_VARIABLE, authority_for
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE
from planproof_core.sandbox.session import Sandbox

_GRACE = 10.0  # seconds that a command may go on after its game has ended


class GameSeat(ABC):
    """An agent uses `send`, and a shell command `hosting` and `overdue`. The rest is for the benchmark."""

    def __init__(self, trial: Trial[GameFile], settings: Settings, stopping: threading.Event) -> None:
        self.trial = trial
        self.game = trial.task.content  # holds the hidden numbers: only the oracle, for its certificate, may look
        self.folder = trial.folder
        self.seed = trial.seed
        self.clock_seconds = settings.clock_seconds
        self.stopping = stopping
        self._seen = Evidence()
        self._ended_after: float | None = None  # seconds into a command's life

    def send(self, text: str) -> Reply:
        if self.stopping.is_set():
            raise Interrupted
        return self._pass_on(text, "")

    def evidence(self) -> Evidence:
        """What the seat has seen of the agent's play so far."""
        return self._seen

    @contextmanager
    def hosting(self, sandbox: Sandbox) -> Iterator[TaskSetup]:
        """A sealed command plays through the sandbox's relay. With the network, it can also call a server itself."""
        self._poll()
        self._seen = Evidence(started=False, finished=False)
        variables = self._address() if sandbox.spec.network else {}
        if sandbox.spec.confined:
            variables["PYTHONPATH"] = serve_client(sandbox, self._pass_on)
        else:
            chat = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -P -m planproof chat "$@"\n'
            sandbox.write({f"{sandbox.tools}/bin/chat": os.fsencode(chat)})
        yield TaskSetup(command_instruction(self.clock_seconds), variables, in_workspace=sandbox.spec.confined)
        sandbox.stop_serving()
        sandbox.check()
        self._poll()

    def overdue(self, seconds: float) -> str:
        self._poll()
        if self._seen.finished:
            self._ended_after = self._ended_after or seconds
            if seconds - self._ended_after > min(_GRACE, self.clock_seconds or _GRACE):
                return "still running after the game's end"
        # The clock starts at the first message, so an agent that never sends one needs a limit of its own.
        elif not self._seen.started and 0 < self.clock_seconds < seconds:
            return "sent no message in time"
        return ""

    def judged(self, log: Log, agent: AgentRecord) -> Evidence:
        """All the evidence on a game that has ended."""
        outcomes = [turn.outcome for turn in log.turns if turn.outcome]
        ended_by = next((outcome.ending.ended_by for outcome in outcomes if outcome.ending), None)
        return replace(
            self.evidence(),
            plans_unanswered=sum(outcome.effects.count(Advice(AdviceStatus.UNAVAILABLE)) for outcome in outcomes),
            finished=ended_by is EndedBy.AGENT,
            stop=agent.stop,
            out_of_time=ended_by is EndedBy.CLOCK,
            played_seconds=agent.seconds or 0.0,
            clock_seconds=self.clock_seconds,
        )

    @abstractmethod
    def _pass_on(self, text: str, request_id: str) -> Reply: ...

    @abstractmethod
    def _poll(self) -> None:
        """Notes whether a command's game has started, and whether it has ended."""

    def _address(self) -> dict[str, str]:
        """The variables that lead a command to the game's server, if it has one."""
        return {}

    @abstractmethod
    def finish(self) -> Log:
        """Plays the game out on its standing orders, if it has not ended."""


class LocalSeat(GameSeat):
    """A seat at a game in this process."""

    def __init__(self, trial: Trial[GameFile], settings: Settings, stopping: threading.Event) -> None:
        super().__init__(trial, settings, stopping)
        self._local = open_game(self.game, planner=settings.planner, clock_seconds=settings.clock_seconds)
        self._lock = threading.Lock()  # a command's messages come in another thread than the polls of its game

    def _pass_on(self, text: str, request_id: str) -> Reply:
        with self._lock:
            return self._local.send(text, request_id)

    def finish(self) -> Log:
        with self._lock:
            self._local.finish()
            return log_of(self._local)

    def _poll(self) -> None:
        with self._lock:
            log = log_of(self._local)
        self._seen = replace(self._seen, started=bool(log.turns), finished=log.ended)


class ServedSeat(GameSeat):
    """A seat at a game on a server."""

    def __init__(
        self,
        trial: Trial[GameFile],
        settings: Settings,
        stopping: threading.Event,
        operator: Operator,
        opened: OpenedGame,
    ) -> None:
        super().__init__(trial, settings, stopping)
        self._operator = operator
        self._opened = opened
        self._chat = operator.chat(opened)
        self._polled_at, self._outages = 0.0, 0  # when the server was last asked about a command's game, and its count
        self._failed_turns = 0

    def send(self, text: str) -> Reply:
        outages, sent_at = self._operator.chat_outages(self._opened), monotonic()
        reply = super().send(text)
        if self._operator.chat_outages(self._opened) > outages:
            self._lose(monotonic() - sent_at)
        return reply

    def _pass_on(self, text: str, request_id: str) -> Reply:
        return self._chat.send(text, request_id)  # `_poll` counts any outage

    def finish(self) -> Log:
        self._operator.control.finish(self._opened.game_id)
        return self._operator.control.log(self._opened.game_id)

    def _address(self) -> dict[str, str]:
        address, patience = self._opened.chat_address, patience_from_environment(PATIENCE)
        self._seen = replace(self._seen, patience=patience)
        trust = (AUTHORITY_VARIABLE, NAME_VARIABLE) if authority_for(address) else ()
        return {key: os.environ[key] for key in trust if key in os.environ} | {
            PATIENCE_VARIABLE: str(patience),
            SERVER_VARIABLE: address,
            GAME_TOKEN_VARIABLE: self._opened.game_token,
        }

    def _poll(self) -> None:
        """After any outage, all the time since the last poll counts as lost."""
        summary = self._operator.control.summary(self._opened.game_id)
        self._failed_turns = max(self._failed_turns, summary.failed_turns)  # each replica has a count of its own
        outages, now = self._operator.outages(self._opened) + self._failed_turns, monotonic()
        if outages > self._outages and not self._seen.finished:
            self._lose(now - self._polled_at)
        self._polled_at, self._outages = now, outages
        self._seen = replace(self._seen, started=summary.turns > 0, finished=summary.ended)

    def _lose(self, seconds: float) -> None:
        self._seen = replace(self._seen, lost_seconds=self._seen.lost_seconds + seconds)


def default_seed(player: str | None) -> int:
    """Tasks are chosen because the expert passes them on one of its first seeds, which would flatter it."""
    return EXPERT_SEED if player and player.startswith("expert") else 0


class PlayerAgent:
    """`planner` says whether the games have one."""

    def __init__(self, name: str, label: str = "", *, planner: bool = False) -> None:
        if name == "planner" and not planner:
            raise BadInput("The planner player needs games with the planner. Add --planner.")
        self._name = name
        self.record = AgentRecord(label or name, "player", isolated=True, can_run_code=True)

    def check(self, task: Task[GameFile]) -> None:
        player_for(self._name, task.content)

    def play(self, seat: GameSeat) -> AgentRecord:
        player_for(self._name, seat.game)(seat, seat.seed)
        return self.record
