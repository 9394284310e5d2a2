"""A game in this process: the services' own code, with calls in place of RPCs."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from os import PathLike
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.result import Result
from planproof.benchmarks.gauntlet.trial_folder import save_trial
from planproof.harness.records import AgentRecord
from planproof_chat.api import Conversation, reply_text
from planproof_core.clock import wall_clock
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.advice import Advice
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Log, Message, Settings, Setup, Turn, TurnKind, check_repeat
from planproof_core.gauntlet.outcome import Outcome, Reply, View
from planproof_core.gauntlet.proof import PROOF_SECONDS, Solution
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.gauntlet.terms import Roster
from planproof_grader.api import grade, prepare

_IN_PYTHON = AgentRecord(name="python", kind="python", isolated=False, can_run_code=True)
# In CP-SAT's deterministic seconds: a little more than one core of a 2-core AMD EPYC does in PROOF_SECONDS.
PROOF_WORK = 250.0


def open_game(
    game: str | PathLike[str] | GameFile,
    *,
    planner: bool = False,
    clock_seconds: int = limits.CLOCK_SECONDS,
    graded: bool = True,
) -> "LocalGame":
    """Open a public task by name, or a game file. `clock_seconds=0` turns the clock off.

    A file with no proof is proved first. `graded=False` skips that, and the game then has an NPV and no bar.
    """
    return LocalGame(LocalSim(new_game(read_game(game), Settings(planner, clock_seconds), graded=graded)))


def new_game(file: GameFile, settings: Settings, *, graded: bool) -> Game:
    return start_game(prepare(file, settings, prove) if graded else Setup(file.instance, settings, secret=file.secret))


class LocalSim:
    """Implements the sim's play contract in memory, for one game."""

    def __init__(self, game: Game, now_ms: Callable[[], int] = wall_clock) -> None:
        self.game = game
        self.turns: list[Turn] = []
        self._now_ms = now_ms
        self._by_request: dict[str, Turn] = {}

    def copy(self) -> "LocalSim":
        twin = copy(self)
        twin.game, twin.turns, twin._by_request = self.game.copy(), self.turns[:], self._by_request.copy()
        return twin

    def roster(self, game_token: str) -> Roster:
        return self.game.roster()

    def view(self, game_token: str) -> tuple[View, int]:
        return self.game.view(), self.game.turns

    def take(self, game_token: str, message: Message, expected_turns: int | None = None) -> Outcome:
        if turn := self._by_request.get(message.request_id):
            check_repeat(turn.message, message)
        else:
            taken = self.game.take(message, self._now_ms())
            if isinstance(taken, Outcome):
                return taken
            self.turns.append(turn := taken)
            if message.request_id:
                self._by_request[message.request_id] = turn
        assert turn.outcome is not None
        return turn.outcome

    def finish(self, *, only_if_late: bool = False) -> None:
        now = self._now_ms()
        late = self.game.is_late(now)
        if not self.game.ending and (late or not only_if_late):
            self.turns.append(self.game.apply(TurnKind.EXPIRY if late else TurnKind.FINISH, None, now))


class LocalGame:
    """Made by `open_game`. It holds the hidden numbers, so hand an agent its replies and not the object."""

    def __init__(self, sim: LocalSim) -> None:
        self._sim = sim
        self._conversation = Conversation(sim, advise)

    def send(self, text: str, request_id: str = "") -> Reply:
        """Send one message. A repeated `request_id` gets its first reply and does nothing more."""
        if not isinstance(text, str):
            raise BadInput(f"A message is a str, not {type(text).__name__}.")
        return reply_to(self._conversation.send("", text, request_id))

    def finish(self) -> None:
        """Play the game out on its standing orders, as an operator does when an agent has stopped."""
        self._sim.finish()

    def copy(self) -> "LocalGame":
        """An independent game in the same position, with the same hidden numbers and the same answers to come."""
        return LocalGame(self._sim.copy())

    def __deepcopy__(self, _: object) -> "LocalGame":
        return self.copy()

    def __reduce__(self) -> tuple[type["LocalGame"], tuple[LocalSim]]:
        return LocalGame, (self._sim,)

    def result(self) -> Result:
        """The fields of result.json. Raises PlanproofError before the end, and for a game with no bar."""
        return Result.of(grade(log_of(self)), _IN_PYTHON)

    def save(self, folder: str | PathLike[str], agent: str = _IN_PYTHON.name) -> Result:
        """Write a trial's folder for `planproof grade` and `planproof report`, under the agent's name."""
        return save_trial(Path(folder), log_of(self), replace(_IN_PYTHON, name=agent))


def log_of(game: LocalGame) -> Log:
    game._sim.finish(only_if_late=True)
    return Log(game._sim.game.setup, tuple(game._sim.turns))


def npv_so_far(game: LocalGame) -> int:
    """The value of the founders who have ended. It depends on hidden numbers: a reward, never an observation."""
    return game._sim.game.desk.npv()


def reply_to(outcome: Outcome) -> Reply:
    return Reply(reply_text(outcome), outcome.ending is not None, outcome)


def prove(instance: Instance, seconds: float | None = PROOF_SECONDS) -> Solution:
    """With None for `seconds` the limit is on work, so that a slow machine proves just what a fast one does."""
    from planproof_optimum.api import solve  # on first use, as the planner is: most games need neither

    return solve(instance, math.inf, work=PROOF_WORK) if seconds is None else solve(instance, seconds)


def advise(view: View) -> Advice:
    from planproof_planner.api import plan

    return plan(view)
