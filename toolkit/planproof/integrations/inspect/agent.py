"""A model in a seat of `planproof run`."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from inspect_ai.model import ChatMessageUser, Model
from inspect_ai.util import LimitExceededError, token_limit

from planproof.benchmarks.gauntlet.seats import GameSeat
from planproof.harness.agents import Interrupted
from planproof.harness.benchmark import Task
from planproof.harness.records import AgentRecord
from planproof.integrations.inspect.dialogue import Dialogue, model_record, opening
from planproof.integrations.inspect.provider import greet, open_model

T = TypeVar("T")

_POLL = 0.1  # seconds between looks at whether the run is stopping


def model_agent(name: str, label: str = "", token_limit: int | None = None) -> "ModelAgent":
    """The agent of `planproof run --model`. `token_limit` is for one game."""
    return ModelAgent(open_model(name), label or name, token_limit)


class ModelAgent:
    def __init__(self, model: Model, name: str, tokens: int | None = None) -> None:
        self.record = model_record(name)
        self._model = model
        self._tokens = tokens
        self._loop = _loop()
        self._greeted = False

    def check(self, task: Task[Any]) -> None:
        if not self._greeted:
            self._await(greet(self._model), threading.Event())
            self._greeted = True

    def play(self, seat: GameSeat) -> AgentRecord:
        return self._await(self._sit(seat), seat.stopping)

    async def _sit(self, seat: GameSeat) -> AgentRecord:
        clock = seat.clock_seconds
        dialogue = Dialogue(self._model, self.record.name, seat.send, clock)
        with suppress(LimitExceededError), token_limit(self._tokens):
            await dialogue.play([ChatMessageUser(content=opening(clock))])
        return dialogue.conclude()

    def _await(self, work: Coroutine[Any, Any, T], stopping: threading.Event) -> T:
        running = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not wait([running], _POLL).done:
                if stopping.is_set():
                    raise Interrupted
            return running.result()
        finally:
            running.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all games, since Inspect's connection limits and a provider's client are each tied to a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
