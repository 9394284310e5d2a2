"""An agent's place at one game, which is held by a server or by this process."""

import os
import threading
from abc import ABC, abstractmethod

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from planproof.client import PATIENCE_VARIABLE
from planproof.harness.agents import Interrupted
from planproof.harness.benchmark import Trial
from planproof.harness.command import Headway
from planproof_core.clients.grader import OpenedGame
from planproof_core.clients.operator import PATIENCE, Operator
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Log, Settings
from planproof_core.gauntlet.outcome import Reply
from planproof_core.rpc.tls import AUTHORITY_VARIABLE, NAME_VARIABLE, authority_for
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE
from planproof_grader.api import grade


class GameSeat(ABC):
    """An agent uses `send`. The rest is for the benchmark."""

    def __init__(self, trial: Trial[GameFile], settings: Settings, stopping: threading.Event) -> None:
        self.game = trial.task.content  # holds the hidden numbers: only the oracle, for its certificate, may look
        self.folder = trial.folder
        self.seed = trial.seed
        self.clock_seconds = settings.clock_seconds
        self.stopping = stopping

    def send(self, text: str) -> Reply:
        if self.stopping.is_set():
            raise Interrupted
        return self._send(text)

    @abstractmethod
    def _send(self, text: str) -> Reply: ...

    @abstractmethod
    def finish(self) -> Log:
        """Plays the game out on its standing orders, if it has not ended."""

    @abstractmethod
    def grade(self) -> Grade: ...


class LocalSeat(GameSeat):
    """At a game in this process."""

    def __init__(self, trial: Trial[GameFile], settings: Settings, stopping: threading.Event) -> None:
        super().__init__(trial, settings, stopping)
        self._local = open_game(self.game, planner=settings.planner, clock_seconds=settings.clock_seconds)

    def _send(self, text: str) -> Reply:
        return self._local.send(text)

    def finish(self) -> Log:
        self._local.finish()
        return log_of(self._local)

    def grade(self) -> Grade:
        return grade(log_of(self._local))


class ServedSeat(GameSeat):
    """At a game on a server. A shell command can take this seat too."""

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

    def _send(self, text: str) -> Reply:
        return self._chat.send(text)

    def finish(self) -> Log:
        self._operator.control.finish(self._opened.game_id)
        return self._operator.control.log(self._opened.game_id)

    def grade(self) -> Grade:
        return self._operator.grader.grade(self._opened.game_id)

    def environment(self) -> dict[str, str]:
        address = self._opened.chat_address
        trust = (AUTHORITY_VARIABLE, NAME_VARIABLE) if authority_for(address) else ()
        return {key: os.environ[key] for key in trust if key in os.environ} | {
            PATIENCE_VARIABLE: os.environ.get(PATIENCE_VARIABLE, str(PATIENCE)),
            SERVER_VARIABLE: address,
            GAME_TOKEN_VARIABLE: self._opened.game_token,
        }

    def headway(self) -> Headway:
        summary = self._operator.control.summary(self._opened.game_id)
        return Headway(summary.turns > 0, summary.ended, self._operator.outages(self._opened))
