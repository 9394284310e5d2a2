"""Gauntlet under Inspect. The games stay in this process: no hidden number enters a sample or Inspect's log."""

import asyncio
import time
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from inspect_ai import Task
from inspect_ai.scorer import Score, stderr
from inspect_ai.solver import TaskState
from inspect_ai.tool import Tool, ToolDef

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import GAMES
from planproof.benchmarks.gauntlet.local_game import open_game
from planproof.benchmarks.gauntlet.model_turns import ModelTurns
from planproof.benchmarks.gauntlet.prompts import opening
from planproof.benchmarks.gauntlet.sandbox_relay import serve_chat
from planproof.benchmarks.gauntlet.seats import GameSeat
from planproof.harness.endings import Evidence
from planproof.harness.identity import digest_of
from planproof.harness.records import AgentRecord, GradedTrial
from planproof.harness.sealing import choose_sandbox
from planproof.harness.trial_loop import Attempt
from planproof.integrations.inspect import sandbox
from planproof.integrations.inspect.eval_attempts import EvalAttempts
from planproof.integrations.inspect.model_session import CANCELLED, FULL_CONTEXT, OUT_OF_TIME
from planproof.integrations.inspect.sample_trial import (
    SHARE,
    SampleTrial,
    Scaffold,
    build_task,
    mean_score,
    median_score_vs_naive,
    pass_rate,
)
from planproof_core.errors import NotReady
from planproof_core.gauntlet import RULES_VERSION, limits
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.outcome import EndedBy, Reply

_TRIAL: ContextVar["GameTrial"] = ContextVar("trial")  # of the sample that is being solved
_HARMLESS_TOOLS = {"chat", "submit", "think"}


def gauntlet_task(
    games: Sequence[str], settings: Settings, *, out: str, label: str, sandbox_name: str | None, mounts: Sequence[Path]
) -> Task:
    """For `inspect eval`. With no sandbox, the model cannot run code."""
    gauntlet, code = Gauntlet(settings), sandbox_name is not None
    tasks = GAMES.find(games)
    agent = AgentRecord(label, "model", isolated=True, can_run_code=code)
    attempts = EvalAttempts(gauntlet, tasks, lambda _: opening(settings.clock_seconds, code=code), agent, out)
    for task in tasks:  # now, so that a game that cannot be proved is refused before a model is paid for
        open_game(task.content)
    hidden = map(Path, filter(None, [out, *games]))
    spec = choose_sandbox(sandbox_name, mounts=mounts, hidden=hidden) if sandbox_name else None
    return build_task(GameTrial, attempts, Scaffold(sandbox=spec), metadata=attempts.metadata)


def chat_tool() -> Tool:
    """Sends a message to the game of the sample that calls it."""

    async def execute(message: str) -> str:
        if (trial := _TRIAL.get(None)) is None:
            raise NotReady("The chat tool works only in the task planproof/gauntlet.")
        return await sandbox.in_thread(trial.turns.pass_on, message)

    description = "Sends one message to the game's chat, and returns its answer."
    parameters = {"message": "Your commands between <send> and </send>, each on a line that starts with @chat."}
    return ToolDef(execute, "chat", description, parameters, parallel=False).as_tool()


class GameTrial(SampleTrial[GameSeat]):
    """One model at one game. Messages come from its replies, its tool calls and its programs, one at a time."""

    task_name, version, scorer_name = "planproof/gauntlet", RULES_VERSION, "reward"
    metrics = (mean_score, pass_rate, stderr, median_score_vs_naive)

    def __init__(self, attempt: Attempt[Any, GameSeat], state: TaskState, scaffold: Scaffold) -> None:
        super().__init__(attempt, state, scaffold)
        self.game_clock = self.seat.clock_seconds
        self._code, self._loop = scaffold.sandbox is not None, asyncio.get_running_loop()
        self.turns = ModelTurns(self._send)
        self._started, self._has_sent = time.monotonic(), False  # of the trial, and then of the game's clock
        self._turn = anyio.CancelScope()

    async def prepare(self, state: TaskState) -> None:
        _TRIAL.set(self)
        self._instruct(state, by_tool=True)
        if self._code:
            await sandbox.in_thread(serve_chat, sandbox.current(), self.turns.pass_on)

    async def play(self, state: TaskState) -> None:
        session, turns = self.session, self.turns
        self._instruct(state, by_tool=False)
        while not (turns.over or session.stop):
            with anyio.CancelScope(deadline=self._deadline()) as self._turn:
                if not (reply := await session.next_reply()):
                    session.stop = FULL_CONTEXT
                    break
                if self._code and reply.has_calls_to_run:
                    await session.run_calls()
                if told := await sandbox.in_thread(partial(turns.respond, reply, code=self._code)):
                    session.tell(told)
            if self._turn.cancelled_caught and not turns.ending:
                session.stop = OUT_OF_TIME
        session.stop = session.stop or ("" if turns.ending else turns.stop)

    async def conclude(self) -> AgentRecord:
        if self._code:
            await sandbox.in_thread(sandbox.current().stop_serving)
            sandbox.current().check()
        ending, clock = self.turns.ending, self.seat.clock_seconds
        late = ending.ended_by is EndedBy.CLOCK if ending else self.session.stop in (OUT_OF_TIME, CANCELLED)
        played = time.monotonic() - self._started
        record = self.session.conclude(Evidence(out_of_time=late, played_seconds=played, clock_seconds=clock))
        if self._code or self.session.meter.tools.keys() <= _HARMLESS_TOOLS:
            return record
        return replace(record, isolated=False, can_run_code=True)  # we cannot see what another solver's tools reach

    def score(self, graded: GradedTrial) -> Score:
        explanation = "NPV {npv:,} against a bar of {bar:,} and an optimum of {optimum:,}.".format(**graded.details)
        stop = f" The model was stopped: {graded.agent.stop}." if graded.agent.stop else ""
        metadata = {**graded.details, SHARE: graded.measures.score}
        return Score(value=int(graded.passed), explanation=explanation + stop, metadata=metadata)

    def _instruct(self, state: TaskState, *, by_tool: bool) -> None:
        """Another solver plays through the `chat` tool, and our own loop through the model's replies."""
        state.user_prompt.text = opening(self.seat.clock_seconds, code=self._code, chat_tool=by_tool)
        state.tools = [tool() for tool, given in ((chat_tool, by_tool), (sandbox.bash, self._code)) if given]
        self.session.instruction, self.session.tools = digest_of(state.user_prompt.text), state.tools

    def _send(self, message: str) -> Reply:
        reply = self.seat.send(message)
        if not self._has_sent:  # the game's clock has just started, so ours runs out no sooner
            self._has_sent, self._started, self.session.meter.lost_seconds = True, time.monotonic(), 0.0
            self._loop.call_soon_threadsafe(setattr, self._turn, "deadline", self._deadline())
        return reply

    def _deadline(self) -> float:
        """With the clock off, one reply may still take no longer than a usual game."""
        clock = self.seat.clock_seconds
        return self._loop.time() + (self._started + clock - time.monotonic() if clock else limits.CLOCK_SECONDS)
