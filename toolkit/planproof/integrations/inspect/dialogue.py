"""One model at one game: the loop behind both `planproof run --model` and the Inspect task."""

import time
from collections.abc import Callable
from dataclasses import replace

import anyio
from inspect_ai.model import ChatMessage, ChatMessageUser, Model, ModelOutput
from inspect_ai.util import LimitExceededError

from planproof.harness.agents import AgentError
from planproof.harness.records import AgentRecord
from planproof.integrations.inspect import prompts
from planproof.integrations.inspect.meter import Meter
from planproof.integrations.inspect.patience import IDLE_REPLIES, STALLED_REPLIES, Patience
from planproof.integrations.inspect.provider import describe, is_full_context
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.outcome import EndedBy, Reply

# Shares of the time that a provider may lose before the game no longer measures the model.
_LOST_WHEN_TIME_RAN_OUT = 0.05
_LOST_AT_MOST = 0.5  # of the clock: the board shows the time left, and a model may have hurried
_FULL_CONTEXT = "its context was full"
_UNSENT = {"max_tokens": prompts.CUT_OFF, "content_filter": prompts.FILTERED}  # half a command can be another command


def model_record(name: str) -> AgentRecord:
    return AgentRecord(name, "model", isolated=True, can_run_code=False)


def opening(clock_seconds: int) -> str:
    return prompts.instruction(clock_seconds, IDLE_REPLIES, STALLED_REPLIES)


class Dialogue:
    """It is handed a way to send messages, and never the game, so no hidden number can reach the model."""

    def __init__(self, model: Model, name: str, send: Callable[[str], Reply], clock_seconds: int) -> None:
        self.output: ModelOutput | None = None  # the latest
        self._model = model
        self._name = name
        self._send = send
        self._clock = clock_seconds
        self._meter = Meter()
        self._started = time.monotonic()  # of the dialogue, and then of the game's clock
        self._ended: float | None = None
        self._has_sent = False
        self._out_of_time = False
        self._stop = ""

    async def play(self, messages: list[ChatMessage]) -> None:
        """Add to `messages` until the game ends or the model is stopped. A provider's fault is an AgentError."""
        try:
            self._stop = await self._converse(messages)
        except LimitExceededError as limit:
            self._stop = f"reached the {limit.type} limit"
            raise
        except anyio.get_cancelled_exc_class():
            self._stop, self._out_of_time = "stopped by a time limit or an operator", True
            raise
        finally:
            self._ended = time.monotonic()

    def conclude(self) -> AgentRecord:
        """The record to grade under. Raises AgentError if the provider took the model's time, whatever the NPV."""
        lost, played = self._meter.lost_seconds, (self._ended or time.monotonic()) - self._started
        if (self._out_of_time and lost > _LOST_WHEN_TIME_RAN_OUT * played) or 0 < _LOST_AT_MOST * self._clock < lost:
            raise self._fault(f"lost {lost:.0f} of the game's {played:.0f} seconds in failed or waiting calls")
        return self._record()

    async def _converse(self, messages: list[ChatMessage]) -> str:
        """Returns why the model was stopped, or nothing if it played to the end."""
        patience = Patience()
        while True:
            with anyio.move_on_after(self._seconds_left()) as waiting:
                output = await self._generate(messages)
            if waiting.cancelled_caught:
                self._out_of_time = True
                return "still answering when the time ran out"
            if output is None:
                return _FULL_CONTEXT
            self.output = output
            messages.append(output.message)
            if unsent := _UNSENT.get(output.stop_reason):
                messages.append(ChatMessageUser(content=unsent))
                stop = patience.note(())
            else:
                reply = await self._say(prompts.spoken(output.message))
                messages.append(ChatMessageUser(content=reply.text))
                if ending := reply.outcome.ending:
                    self._out_of_time = ending.ended_by is EndedBy.CLOCK
                    return ""
                stop = patience.note(reply.outcome.effects)
            if stop:
                return stop

    async def _generate(self, messages: list[ChatMessage]) -> ModelOutput | None:
        """None when the conversation no longer fits."""
        try:
            output = await self._meter.generate(self._model, messages)
        except LimitExceededError:
            raise
        except Exception as error:
            if is_full_context(error):
                return None
            raise self._fault(f"failed: {describe(self._model, error)}") from None
        if output.empty:
            raise self._fault("answered with no message")
        return None if output.stop_reason == "model_length" else output

    async def _say(self, text: str) -> Reply:
        reply = await anyio.to_thread.run_sync(self._send, text)
        if not self._has_sent:  # the game's clock has just started, so ours runs out no sooner
            self._has_sent, self._started, self._meter.lost_seconds = True, time.monotonic(), 0.0
        return reply

    def _seconds_left(self) -> float:
        """With the clock off, one reply may still take no longer than a usual game."""
        return self._started + self._clock - time.monotonic() if self._clock else limits.CLOCK_SECONDS

    def _record(self) -> AgentRecord:
        meter = self._meter
        return replace(
            model_record(self._name),
            stop=self._stop,
            input_tokens=meter.input_tokens,
            output_tokens=meter.output_tokens,
            retries=meter.retries,
        )

    def _fault(self, what: str) -> AgentError:
        message = f"The provider of {self._model} {what}. Retries: {self._meter.retries}."
        return AgentError(message, replace(self._record(), stop=""))
