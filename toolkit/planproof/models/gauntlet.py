"""Gauntlet as an Inspect task. The games stay in this process: no hidden number enters a sample or Inspect's log."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, get_model
from inspect_ai.scorer import Score, Scorer, Target, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

from planproof.local import LocalGame, log_of, open_game
from planproof.models.outputs import Outputs
from planproof.models.provider import RETRIES
from planproof.models.samples import median_score_vs_naive, pass_rate, sample_ids, visibility
from planproof.models.sitting import Sitting, opening
from planproof.tasks.catalog import read_games
from planproof.trials import folder as saved
from planproof.trials.agents import AgentError
from planproof.trials.result import Result
from planproof_core.errors import NotReady
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_grader.grading import grade


def gauntlet_task(games: Sequence[str], settings: Settings, outputs: Outputs) -> Task:
    files = read_games(games)
    ids = sample_ids([(file.instance.name, file.instance.digest) for file in files])
    kind = visibility(file.secret for file in files)
    # Opened now, so that a game that cannot be proved is refused before a model is paid for.
    unplayed = [open_game(file, planner=settings.planner, clock_seconds=settings.clock_seconds) for file in files]
    room = _Room(dict(zip(ids, unplayed, strict=True)), settings, outputs)

    # Closures, because Inspect logs the arguments of a solver or a scorer.
    @solver
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await room.play(state)
            return state

        return solve

    @scorer(metrics=[pass_rate(), stderr(), median_score_vs_naive()])
    def reward() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            return room.score(state)

        return score

    prompt = opening(settings.clock_seconds)
    return Task(
        dataset=[
            Sample(prompt, id=name, metadata={"digest": file.instance.digest})
            for name, file in zip(ids, files, strict=True)
        ],
        solver=play(),
        scorer=reward(),
        cleanup=room.clear,
        config=GenerateConfig(max_retries=RETRIES),
        continue_on_fail=True,
        version=RULES_VERSION,
        metadata={"visibility": kind},
    )


@dataclass(frozen=True)
class _Table:
    game: LocalGame
    sitting: Sitting
    started: float


class _Room:
    """The games in play. The scorer ends them: Inspect calls it after a limit, and not after Ctrl-C."""

    def __init__(self, unplayed: dict[str, LocalGame], settings: Settings, outputs: Outputs) -> None:
        self._unplayed = unplayed
        self._settings = settings
        self._outputs = outputs
        self._suffix = "+planner" * settings.planner
        self._tables: dict[str, _Table] = {}

    async def play(self, state: TaskState) -> None:
        game = self._unplayed[str(state.sample_id)].copy()
        sitting = Sitting(get_model(), self._outputs.agent_name(state), game.send, self._settings.clock_seconds)
        self._tables[state.uuid] = _Table(game, sitting, time.monotonic())
        try:
            await sitting.play(state.messages)
        except AgentError as error:
            del self._tables[state.uuid]
            self._save_error(state, game, error)
            raise
        finally:
            state.output = sitting.output or state.output

    def score(self, state: TaskState) -> Score:
        if (table := self._tables.get(state.uuid)) is None:
            raise NotReady("This sample has no game to grade: only the task's own solver can play one.")
        try:
            agent = replace(table.sitting.conclude(), seconds=round(time.monotonic() - table.started, 2))
        except AgentError as error:
            self._save_error(state, table.game, error)
            raise
        table.game.finish()
        log = log_of(table.game)
        folder = self._outputs.folder(state, self._suffix)
        result = saved.save_trial(folder, log, agent) if folder else Result.of(grade(log), agent)
        stop = f" The model was stopped: {agent.stop}." if agent.stop else ""
        explanation = f"NPV {result.npv:,} against a bar of {result.bar:,} and an optimum of {result.optimum:,}.{stop}"
        return Score(value=int(result.passed), explanation=explanation, metadata=asdict(result))

    async def clear(self, state: TaskState) -> None:
        self._tables.pop(state.uuid, None)

    def _save_error(self, state: TaskState, game: LocalGame, error: AgentError) -> None:
        if folder := self._outputs.folder(state, self._suffix):
            setup = log_of(game).setup
            file = GameFile(setup.instance, secret=setup.secret)
            saved.save_error(folder, file, self._settings, error.record, str(error))
