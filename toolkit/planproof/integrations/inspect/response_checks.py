"""A wrapper for any of Inspect's providers, which lets through only what the model really said.

It sits inside Inspect's retry loop, so a broken reply is retried and logged like any other failure.
"""

import json
import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ContentReasoning,
    GenerateConfig,
    Model,
    ModelAPI,
    ModelCall,
    ModelOutput,
    ModelUsage,
    RetryDecision,
    StopReason,
    active_model_event_id,
)
from inspect_ai.tool import ToolChoice, ToolInfo
from pydantic import BaseModel

from planproof.harness.credentials import without_credentials
from planproof.harness.model_reply import FILTERED, TOO_LONG, encodable
from planproof.integrations.inspect.provider_errors import (
    ProviderError,
    broken_off,
    error_in,
    error_of,
    finish_reason,
    no_reply,
)

RecordT = TypeVar("RecordT", bound=BaseModel)

REPLY_TOKENS = 32_768  # our cap on a reply, for the providers to which Inspect gives one of _LOW_CAP or less
GARBLED = "garbled_call"  # a key of an output's metadata: the server could not parse the model's tool call
_LOW_CAP = 2048
_SHORTEST_KEY = 8  # a shorter one is a placeholder for a server that needs none, and may be an ordinary word
_REASONS: dict[StopReason, re.Pattern[str]] = {"max_tokens": TOO_LONG, "content_filter": FILTERED}


@dataclass
class Attempt:
    """One try at a call, which is filled in as it goes. With neither an output nor an error, it was cancelled."""

    messages: list[ChatMessage]
    tools: list[ToolInfo]
    config: GenerateConfig
    started: float
    request: Mapping[str, Any] | None = None
    body: Any = None  # of the latest response, if that was HTTP 200 and not a stream
    status: int = 400  # of the latest refusal; assumed, where the provider's client shows no responses
    output: ModelOutput | None = None
    error: ProviderError | None = None
    billed: list[ModelUsage] = field(default_factory=list)  # for broken replies too
    cache_ttl: str | None = None
    client_retries: int = 0  # that the provider's own client made within it
    seconds: float | None = None  # that the answered request took


OBSERVER: ContextVar[Callable[[Attempt], AbstractContextManager[object]]] = ContextVar("observer", default=nullcontext)
_ATTEMPT: ContextVar[Attempt] = ContextVar("attempt")


def input_tokens(usage: ModelUsage) -> int:
    """With those that a cache gave or took, which Inspect counts apart."""
    return usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)


def checked(model: Model, extra_body: dict[str, Any] | None = None) -> "CheckedAPI":
    """Wraps the model's provider, once. `extra_body` is sent with every call, and its keys stay out of the log."""
    if not isinstance(model.api, CheckedAPI):
        model.api = _checked_subclass(type(model.api))(model.api, model.config, extra_body or {})
    return model.api


@cache
def _checked_subclass(provider: type) -> type["CheckedAPI"]:
    return type(provider.__name__, (CheckedAPI, provider), {"__module__": provider.__module__})


class CheckedAPI(ModelAPI):
    """Raises for a fault inside HTTP 200, and returns an output for an error that is the model's own doing.

    It is mixed into a subclass of the provider's class, since Inspect's bridge and prices go by class and by name.
    """

    def __init__(self, provider: ModelAPI, config: GenerateConfig, extra_body: dict[str, Any]) -> None:
        vars(self).update(vars(provider))
        self._extra_body = extra_body
        given = extra_body | (config.extra_headers or {})
        self._keys = _texts_in(given) - _texts_in(without_credentials(given))
        self._raises_cap = (provider.max_tokens() or REPLY_TOKENS) <= _LOW_CAP
        self._cap = REPLY_TOKENS  # lowered once the provider shows that the model has a lower one
        self._begun = self._ended = 0
        self._counts_tokens = False  # whether it has been seen to
        self._unsendable: set[str] = set()  # the signatures of thoughts that hold half a surrogate pair
        # The clients' own ways to see a response. They raise on a body that is no reply, and lose its words.
        if hooks := getattr(getattr(self, "http_client", None), "event_hooks", None):
            hooks["response"].append(_note_body)
        if with_middleware := getattr(getattr(self, "client", None), "with_middleware", None):
            self.client = with_middleware(_body_middleware)

    def max_tokens(self) -> int | None:
        return REPLY_TOKENS if self._raises_cap else super().max_tokens()

    def should_retry(self, ex: Exception) -> bool | RetryDecision:
        if isinstance(ex, ProviderError) and ex.may_pass:
            return RetryDecision.rate_limit() if ex.status == 429 else True
        original = ex.__context__ if isinstance(ex, ProviderError) and not ex.is_spent else None
        return isinstance(original, Exception) and super().should_retry(original)

    def is_auth_failure(self, ex: Exception) -> bool:
        return error_of(ex).status == 401

    def hide_keys(self, text: str) -> str:
        """The text without the keys that a request carries, which some providers repeat in their errors."""
        held = [getattr(getattr(self, "client", None), name, None) for name in ("api_key", "auth_token")]
        for key in (self.api_key, *held, *map(os.getenv, self.api_key_vars), *self._keys):
            if isinstance(key, str) and len(key := key.removeprefix("Bearer ")) >= _SHORTEST_KEY:
                text = text.replace(key, "[key]")
        return encodable(text)

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput | tuple[ModelOutput | Exception, ModelCall]:
        attempt = Attempt(list(map(self._sendable, input)), tools, config, time.monotonic())
        with OBSERVER.get()(attempt):
            ended_before, self._begun, call = self._ended, self._begun + 1, None
            try:
                attempt.output, call = await self._within_cap(attempt, tool_choice)
            except Exception as raised:
                error = error_of(raised)
                error = ProviderError(self.hide_keys(error.words), error.status, self.hide_keys(error.detail))
                attempt.output = self._output_for(error, is_alone=self._begun - ended_before == 1)
                if attempt.output is None:
                    attempt.error = error
                    raise error from None
            finally:
                self._ended += 1
                self._read_event(attempt)
        return (attempt.output, _edited(call, self.hide_keys)) if call else attempt.output

    async def reasoning_summaries(self) -> bool:
        """OpenAI's provider learns whether it may ask for these by a small call of its own, which is billed too."""
        are_allowed: bool = await super().reasoning_summaries()  # type: ignore[misc]
        if attempt := _ATTEMPT.get(None):
            probe, attempt.body = attempt.body, None
            if isinstance(probe, dict) and (usage := probe.get("usage")):
                reasoning = (usage.get("output_tokens_details") or {}).get("reasoning_tokens")
                attempt.billed.append(ModelUsage.model_validate(usage | {"reasoning_tokens": reasoning}))
        return are_allowed

    async def _within_cap(self, attempt: Attempt, tool_choice: ToolChoice) -> tuple[ModelOutput, ModelCall | None]:
        """Halves our cap while the provider refuses it: the model may allow less, or its context have less room."""
        if not (self._raises_cap and attempt.config.max_tokens == REPLY_TOKENS):
            return await self._request(attempt, tool_choice, attempt.config.max_tokens)
        cap, is_crowded = self._cap, False
        while True:
            try:
                output, call = await self._request(attempt, tool_choice, cap)
                if output.stop_reason != "model_length" or cap <= _LOW_CAP:
                    break
                is_crowded = True
            except Exception as raised:
                error = error_of(raised)
                is_refused = error.is_full_context or (error.status in (400, 413, 422) and not error.is_garbled_call)
                if not is_refused or cap <= _LOW_CAP:
                    raise
                is_crowded |= error.is_full_context
            cap //= 2
        self._cap = self._cap if is_crowded else cap
        attempt.request = attempt.request and {**attempt.request, "max_tokens": self._cap}  # the same in every task
        return output, call

    async def _request(
        self, attempt: Attempt, tool_choice: ToolChoice, cap: int | None
    ) -> tuple[ModelOutput, ModelCall | None]:
        extra_body = (attempt.config.extra_body or {}) | self._extra_body or None
        config = attempt.config.model_copy(update={"max_tokens": cap, "extra_body": extra_body})
        attempt.body, token = None, _ATTEMPT.set(attempt)
        try:
            result = await super().generate(attempt.messages, attempt.tools, tool_choice, config)  # type: ignore[safe-super]
        except Exception as raised:
            raise raised if attempt.body is None else no_reply(attempt.body) from None
        finally:
            _ATTEMPT.reset(token)
        output, call = result if isinstance(result, tuple) else (result, None)
        if isinstance(output, Exception):
            raise output
        attempt.request, attempt.seconds = call.request if call else None, call.time if call else None
        if usage := output.usage:
            written = usage.total_tokens - input_tokens(usage)
            usage.output_tokens = max(usage.output_tokens, written)  # some leave reasoning out of it
            self._counts_tokens |= usage.total_tokens > 0
            attempt.billed.append(usage)
            attempt.cache_ttl = self.cache_write_ttl()
        if call and call.error and not output.empty:  # Inspect has made an output of a refused request
            output.error = output.error or output.completion
            refusal = ProviderError(output.completion, attempt.status, str(call.response))
            is_no_overflow = refusal.is_throttle or (refusal.status == 413 and not refusal.is_full_context)
            if output.stop_reason == "model_length" and is_no_overflow:
                raise refusal  # Inspect takes some throttles, and any HTTP 413 of Anthropic's, for a full context
        else:
            _check_reply(output, call or ModelCall(request={}), cap, counts_tokens=self._counts_tokens)
        for part in output.message.content:
            if isinstance(part, ContentReasoning) and not part.signature and _edited(part, encodable) is not part:
                self._unsendable.add(part.reasoning)
        return _edited(output, self.hide_keys if output.error else encodable), call

    def _sendable(self, message: ChatMessage) -> ChatMessage:
        """Anthropic takes a signed thought back only as it was, so one that UTF-8 cannot carry is left out."""
        if self._unsendable and isinstance(message.content, list):
            kept = [part for part in message.content if getattr(part, "reasoning", None) not in self._unsendable]
            message = message.model_copy(update={"content": kept})
        return _edited(message, encodable)

    def _output_for(self, error: ProviderError, *, is_alone: bool) -> ModelOutput | None:
        """The output that an error stands for, where the model brought it about."""
        if error.is_garbled_call:
            output = ModelOutput.from_content(self.model_name, "", "unknown", error.words)
            output.metadata = {GARBLED: error.detail or error.words}
        elif error.is_full_context and (is_alone or not error.blames_shared_cache):
            output = ModelOutput.from_content(self.model_name, error.words, "model_length", error.words)
        else:
            return None
        output.usage = ModelUsage()  # under a cost limit, Inspect refuses an output that has none
        return output

    def _read_event(self, attempt: Attempt) -> None:
        """Inspect's event for the attempt counts the client's retries, and has the request even if it failed."""
        uuid, events = active_model_event_id(), reversed(transcript().history.resident_events)
        if isinstance(event := next((event for event in events if event.uuid == uuid), None), ModelEvent):
            attempt.client_retries = event.retries or 0
            if event.call and self._keys:
                event.call = _edited(event.call, self.hide_keys)


def _check_reply(output: ModelOutput, call: ModelCall, cap: int | None, *, counts_tokens: bool) -> None:
    """Raises unless the reply is whole, and corrects its stop reason where Inspect does not know the provider's."""
    body: Any = call.response or {}
    body = body.get("responses", [body])[-1]  # Inspect may ask Gemini several times
    if error := no_reply(body) if output.empty else error_in(body):
        raise error
    stated, reason, usage = finish_reason(body), output.stop_reason, output.usage or ModelUsage()
    is_blank = not (output.message.content or output.message.tool_calls)
    never_ran = is_blank and counts_tokens and not usage.output_tokens  # even ending a turn takes a token
    if reason == "unknown" and cap and usage.output_tokens >= cap:
        reason = "max_tokens"
    if reason in ("stop", "tool_calls", "unknown"):
        reason = next((meant for meant, words in _REASONS.items() if words.search(stated)), reason)
    if body.get("type") == "message" or "contents" in call.request:  # Anthropic and Gemini always give a known reason
        is_broken = reason == "unknown" or not stated
    else:  # servers that imitate OpenAI may give any, or none
        is_broken = "choices" in body and not stated and (is_blank or bool(call.request.get("stream")))
    has_lost_call = reason == "tool_calls" and not output.message.tool_calls
    if is_broken or has_lost_call or (never_ran and reason in ("stop", "unknown")):
        raise broken_off(stated)
    output.choices[0].stop_reason = (
        "model_length" if reason == "max_tokens" and never_ran and usage.total_tokens else reason
    )


async def _note_body(response: Any) -> None:
    if (attempt := _ATTEMPT.get(None)) is None or "event-stream" in response.headers.get("content-type", ""):
        return
    await response.aread()
    if response.status_code == 200:
        attempt.body = response.text
        with suppress(ValueError):
            attempt.body = response.json()
        return
    attempt.status = response.status_code
    if ProviderError(response.text, attempt.status).is_models_doing:
        response.headers["x-should-retry"] = "false"  # which both clients obey


async def _body_middleware(request: Any, call_next: Any) -> Any:
    response = await call_next(request)
    await _note_body(response.http_response)
    return response


def _texts_in(value: object) -> set[str]:
    if isinstance(value, dict | list):
        return set().union(*map(_texts_in, value.values() if isinstance(value, dict) else value))
    return {value} if isinstance(value, str) else set()


def _edited(record: RecordT, edit: Callable[[str], str]) -> RecordT:
    """The record with an edit made to its JSON, or the record itself if that changes nothing."""
    text = json.dumps(record.model_dump(warnings=False), ensure_ascii=False, default=str)
    return record if (changed := edit(text)) == text else record.model_validate(json.loads(changed))
