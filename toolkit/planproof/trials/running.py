"""Playing many trials against a server, and picking up where an interrupted run stopped."""

import re
import threading
import time
from collections import Counter
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

from planproof.operator import Operator
from planproof.trials import folder as saved
from planproof.trials.agents import Agent, AgentError, Interrupted, Seat
from planproof.trials.regrading import regrade
from planproof.trials.result import AgentRecord, Result, TrialError
from planproof_core.errors import BadInput, Conflict, Denied, PlanproofError, Unproved
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings

_LONGEST_SLUG = 60


@dataclass(frozen=True)
class Trial:
    game: GameFile
    number: int  # from 1
    folder: Path


def plan_trials(games: Sequence[GameFile], agent: str, settings: Settings, count: int, out: Path) -> list[Trial]:
    """Folders are named by task, agent and number, so several agents can share `out`."""
    names = Counter(game.instance.name.casefold() for game in games)
    who = slug(agent) + "+planner" * settings.planner
    trials = []
    for game in games:
        name = game.instance.name
        task = slug(name) + f"-{game.instance.digest[:8]}" * (names[name.casefold()] > 1)
        trials += [Trial(game, number, out / f"{task}__{who}__{number}") for number in range(1, count + 1)]
    return trials


def finished(trial: Trial, agent: AgentRecord, settings: Settings) -> Result | TrialError | None:
    """What an earlier run left for this very trial. A game that has a log is never played again."""
    if not any((trial.folder / name).exists() for name in (saved.LOG, saved.RESULT)):
        return None
    ended = saved.read_result(trial.folder) if (trial.folder / saved.RESULT).exists() else regrade(trial.folder)[0]
    wanted = (trial.game.instance.digest, agent.name, agent.fingerprint, settings)
    if (ended.digest, ended.agent.name, ended.agent.fingerprint, ended.settings) != wanted:
        raise Conflict(
            f"{trial.folder} holds a trial of another game, agent or clock. Choose another --out or --label."
        )
    return ended


class Run:
    def __init__(
        self, operator: Operator, agent: Agent, fingerprint: str, settings: Settings, seed: int, proof_seconds: float
    ) -> None:
        self._fingerprint = fingerprint
        self._operator = operator
        self._agent = agent
        self._settings = settings
        self._seed = seed
        self._proof_seconds = proof_seconds
        self._stopping = threading.Event()
        self._unproved: dict[str, Unproved] = {}

    def play(self, trials: Sequence[Trial], jobs: int) -> Generator[tuple[Trial, Result | TrialError], None, None]:
        """Each trial as it ends. Closing the iterator stops the agents and leaves their trials unfinished."""
        pool = ThreadPoolExecutor(jobs)
        try:
            running = {pool.submit(self._attempt, trial): trial for trial in trials}
            for done in as_completed(running):
                yield running[done], done.result()
        finally:
            self._stopping.set()
            pool.shutdown(wait=False, cancel_futures=True)

    def _attempt(self, trial: Trial) -> Result | TrialError:
        try:
            return self._play(trial)
        except (Interrupted, BadInput, Denied):
            raise  # the user's to mend, and the same for every trial
        except Exception as error:
            if self._stopping.is_set():
                raise Interrupted from None
            return self._failed(trial, error)

    def _play(self, trial: Trial) -> Result:
        operator, digest = self._operator, trial.game.instance.digest
        if digest in self._unproved:
            raise self._unproved[digest]
        try:
            opened = operator.open(trial.game, self._settings, self._proof_seconds)
        except Unproved as error:
            self._unproved[digest] = error
            raise
        seat = Seat(
            game=trial.game,
            settings=self._settings,
            chat=operator.chat(opened),
            chat_address=opened.chat_address,
            game_token=opened.game_token,
            seed=self._seed + trial.number - 1,
            folder=trial.folder,
            summary=lambda: operator.control.summary(opened.game_id),
            outages=lambda: operator.outages(opened),
            stopping=self._stopping,
        )
        started = time.monotonic()
        record = self._agent.play(seat)
        if self._stopping.is_set():
            raise Interrupted
        operator.control.finish(opened.game_id)
        record = replace(record, seconds=round(time.monotonic() - started, 2))
        if self._settings.planner and operator.grader.grade(opened.game_id).plans_unanswered:
            raise AgentError("The planner was down when the agent asked for a plan.", record)
        return operator.save(opened.game_id, trial.folder, replace(record, fingerprint=self._fingerprint))

    def _failed(self, trial: Trial, error: Exception) -> TrialError:
        record = error.record if isinstance(error, AgentError) else self._agent.record
        cause = str(error) if isinstance(error, PlanproofError) else f"{type(error).__name__}: {error}"
        record = replace(record, fingerprint=self._fingerprint)
        return saved.save_error(trial.folder, trial.game, self._settings, record, cause)


def slug(name: str) -> str:
    """A safe folder name. One that had to be changed gets a hash, so that two names never share it."""
    plain = re.sub(r"[^A-Za-z0-9.-]+", "-", name).strip("-.")[:_LONGEST_SLUG]
    return plain if plain == name else f"{plain}-{sha256(name.encode(errors='replace')).hexdigest()[:6]}".lstrip("-")
