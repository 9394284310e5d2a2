"""A user's coding agent as the model's loop. It has no network and no key: Inspect's bridge carries its calls."""

import json
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import anyio
from inspect_ai.agent import AgentState, sandbox_agent_bridge
from inspect_ai.event import LoggerEvent, ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import Model, ModelOutput, get_model
from inspect_ai.solver import TaskState
from inspect_ai.util import LimitExceededError

from planproof.harness.command_agent import CommandSeat, ShellCommand
from planproof.harness.endings import Evidence
from planproof.harness.records import AgentRecord
from planproof.integrations.inspect import sandbox
from planproof.integrations.inspect.model_session import CANCELLED, ModelSession
from planproof.integrations.inspect.provider import one_line
from planproof_core.errors import Fault
from planproof_core.lost_time import LOST_WHEN_TIME_RAN_OUT

_PORT = 13131
_ADDRESS = f"http://127.0.0.1:{_PORT}"
_VARIABLES = {
    "OPENAI_BASE_URL": f"{_ADDRESS}/v1",
    **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), _ADDRESS),
    **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "not-a-key"),
}
_FILTERED = "(This reply was stopped by a content filter.)"
_ERROR_KEY = "__inspect_provider_error__"  # marks a reply of the bridge as an error
_MODULES = ("service", "bridge")  # of Inspect's, which log the bridge's failures
_WAIT_SECONDS = 120
_PATIENT_SECONDS = 30  # no client gives up on a call sooner
_AWAIT_PORT = ["bash", "-c", f"until (: </dev/tcp/127.0.0.1/{_PORT}) 2>/dev/null; do sleep 0.1; done"]


class BridgedCommand:
    """One run of the command. Whichever model it names, its calls go to the trial's, through the session."""

    def __init__(self, command: ShellCommand, seat: CommandSeat, session: ModelSession) -> None:
        self._command, self._seat, self._session = command, seat, session
        self._evidence, self._seconds = Evidence(), 0.0
        self._calls = 0  # under way
        self._was_answered = False
        self._was_retried = self._was_slow = False  # its latest call
        self._gave_up_waiting = False
        self._refusal = ""  # the bridge's words for a request that it refused, until a call is answered

    async def run(self, state: TaskState) -> None:
        session, model, inside = self._session, get_model(), sandbox.current()
        seen = AgentState(messages=[])
        sandbox.current_environment().on_input = self._note_refusal
        try:
            async with sandbox_agent_bridge(seen, filter=self._call, model_resolver=lambda _: model, port=_PORT):
                if (await sandbox.in_thread(partial(inside.run, _AWAIT_PORT, seconds=_WAIT_SECONDS))).status != 0:
                    raise Fault("Inspect's bridge did not start in the sandbox.")
                run = partial(
                    self._command.run_in,
                    inside,
                    self._seat,
                    _VARIABLES | {"PLANPROOF_MODEL": model.name},
                    stop=lambda: session.stop or str(session.fault or ""),
                    lost_seconds=lambda: session.meter.lost_seconds,
                )
                started = time.monotonic()
                self._evidence = await sandbox.in_thread(run, on_cancel=lambda: setattr(session, "stop", CANCELLED))
                self._seconds = time.monotonic() - started
                await self._finish_calls()
        finally:
            state.messages = seen.messages or state.messages

    async def conclude(self, game_clock: int | None) -> AgentRecord:
        """A provider's fault is an error, whatever the exit status. A game's clock runs on through an outage."""
        await sandbox.in_thread(sandbox.current().close)
        clock = game_clock or 0
        late = 0 < clock <= self._seconds
        record = self._session.conclude(Evidence(out_of_time=late, played_seconds=self._seconds, clock_seconds=clock))
        evidence = replace(self._evidence, started=self._evidence.started or self._was_answered)
        if record.stop:  # which is why the command ended, however it did
            evidence = replace(evidence, stop=record.stop, crashed=False, error_exit=False)
        elif game_clock is not None and evidence.finished and not late:  # only its last word was left
            evidence = replace(evidence, stop="", crashed=False, error_exit=False)
        elif self._gave_up_waiting:
            said = self._session.meter.last_failure or "nothing"
            raise Fault(f"The agent's command gave up waiting for the provider, which last said: {one_line(said)}.")
        elif failure := self._refusal or _last_bridge_warning():
            raise Fault(f"The agent's command ended after Inspect's bridge failed: {one_line(failure)}.")
        elif not (evidence.started or evidence.stop):
            raise Fault("The agent's command ended before it had called the model or begun its task.")
        return self._command.conclude(self._seat, evidence, record)

    async def _finish_calls(self) -> None:
        """A call that the command left behind is billed too, and may show that its own client lost patience."""
        ended, left_one, lost = self._evidence, self._calls > 0, self._session.meter.lost_seconds
        with anyio.move_on_after(_WAIT_SECONDS) as waiting:
            while self._calls:
                await anyio.sleep(0.1)
        if ended.crashed or not ended.stop:  # by itself
            after_retries = self._was_retried and (
                left_one or (self._was_slow and (ended.crashed or not ended.finished))
            )
            self._gave_up_waiting = after_retries or waiting.cancelled_caught or (left_one and ended.crashed)
        else:  # it was stopped, perhaps for time that a call which has failed since had taken
            self._gave_up_waiting = self._session.meter.lost_seconds - lost > LOST_WHEN_TIME_RAN_OUT * self._seconds

    async def _call(self, model: Model, *request: Any) -> ModelOutput:
        self._calls += 1
        retries, started = self._session.meter.retries, time.monotonic()
        try:
            output = await self._session.generate(*request)
            self._was_answered, self._refusal = True, ""
            if output.stop_reason == "content_filter":  # an agent may act on text as on a call
                return ModelOutput.from_content(output.model, _FILTERED, "content_filter")
            return output
        except LimitExceededError as limit:
            self._session.stop = f"reached the {limit.type} limit"
            raise
        finally:
            self._calls -= 1
            self._was_retried = self._session.meter.retries > retries
            self._was_slow = time.monotonic() - started > _PATIENT_SECONDS

    def _note_refusal(self, data: bytes) -> None:
        """The bridge refuses some requests with no log or event, so that shows only in the reply that it sends in."""
        if _ERROR_KEY.encode() in data:
            with suppress(ValueError, LookupError, TypeError):  # the key is only part of some other text
                self._refusal = json.loads(data)["result"][_ERROR_KEY]["message"]


def _last_bridge_warning() -> str:
    """One that no call followed. It is all that is left of a request that the bridge could not read or pass on."""
    for event in reversed(transcript().events):
        if isinstance(event, ModelEvent):
            break
        if isinstance(event, LoggerEvent) and (said := event.message).level == "warning" and said.module in _MODULES:
            return said.message
    return ""
