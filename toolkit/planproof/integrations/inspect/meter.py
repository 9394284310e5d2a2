"""What one game's calls to a model have cost: tokens, retries, and time that was not the model's."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage, Model, ModelOutput

_OVERHEAD_SECONDS = 5.0  # a call that waited less, and never failed, was not held up


class Meter:
    def __init__(self) -> None:
        self.input_tokens: int | None = None  # cached ones included; None until the provider reports any
        self.output_tokens: int | None = None  # reasoning included
        self.retries = 0
        self.lost_seconds = 0.0  # in failed attempts, between them, and queueing for a connection

    async def generate(self, model: Model, messages: list[ChatMessage]) -> ModelOutput:
        """Inspect's transcript is the source, as it also has the calls that failed, hit a limit or were cancelled."""
        history, started = transcript().history, time.monotonic()
        first = history.event_count
        try:
            return await model.generate(messages)
        finally:
            attempts = [event for event in history.events_from(first) if isinstance(event, ModelEvent)]
            self._count(attempts, time.monotonic() - started)

    def _count(self, attempts: Sequence[ModelEvent], seconds: float) -> None:
        for usage in (attempt.output.usage for attempt in attempts if attempt.output.usage):
            cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0)
            self.input_tokens = (self.input_tokens or 0) + usage.input_tokens + cached
            self.output_tokens = (self.output_tokens or 0) + usage.output_tokens
        # Inspect retries a call, and within each of its attempts the provider's client retries too.
        retries = len(attempts[1:]) + sum(attempt.retries or 0 for attempt in attempts)
        self.retries += retries
        lost = seconds - (_answering_seconds(attempts[-1]) if attempts else 0.0)
        if retries or any(map(_failed, attempts)) or lost > _OVERHEAD_SECONDS:
            self.lost_seconds += max(0.0, lost)


def _answering_seconds(attempt: ModelEvent) -> float:
    """How long the model itself had the request."""
    if not attempt.error and attempt.output.time is not None:
        return attempt.output.time
    if _failed(attempt) or attempt.retries:
        return 0.0
    return (datetime.now(UTC) - attempt.timestamp).total_seconds()


def _failed(attempt: ModelEvent) -> bool:
    return attempt.error is not None and "model call cancelled" not in attempt.error
