"""What one trial's calls to a model have cost: tokens, dollars, retries, and time that was not the model's."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

from inspect_ai.model import ModelCost, ModelUsage, compute_model_cost
from inspect_ai.tool import ToolInfo

from planproof.harness.cost_limit import Bill
from planproof.harness.records import AgentRecord
from planproof.harness.usage import Usage, record_call
from planproof.integrations.inspect.provider_errors import ProviderError
from planproof.integrations.inspect.response_checks import Attempt, input_tokens
from planproof_core.errors import BadInput
from planproof_core.money import price

_KINDS = ("input", "output", "cached", "cache_write")
_FORM = "--prices takes dollars for a million tokens, as in input=3,output=15,cached=0.3,cache_write=3.75"
_OVERHEAD_SECONDS = 5.0  # a call that waited less, and never failed, was not held up


@dataclass
class Spending(Bill):
    """The bill of all the trials of one command, at the user's prices."""

    prices: ModelCost

    def charge(self, usage: ModelUsage, cache_ttl: str | None = None) -> float:
        """Adds one call, and returns what it cost. Some providers bill more for writing to a longer-lived cache."""
        cost = compute_model_cost(self.prices, usage, cache_ttl)
        self.dollars += cost
        return cost

    def quote(self, input_tokens: int, output_tokens: int) -> str:
        """What so many tokens would cost, with none of them cached."""
        usage = ModelUsage(input_tokens=input_tokens, output_tokens=output_tokens)
        return price(compute_model_cost(self.prices, usage))


def usage_of(usage: ModelUsage, dollars: float | None = None) -> Usage:
    """Inspect's counts as a ledger keeps them."""
    return Usage(
        input_tokens=input_tokens(usage),
        output_tokens=usage.output_tokens,
        cached_tokens=usage.input_tokens_cache_read,
        reasoning_tokens=usage.reasoning_tokens,
        dollars=dollars,
    )


def read_prices(text: str) -> ModelCost:
    """Tokens that a cache gives or takes cost as much as other input, unless they have prices of their own."""
    prices: dict[str, float] = {}
    for part in text.split(","):
        kind, _, amount = (piece.strip() for piece in part.partition("="))
        try:
            each = float(amount.removeprefix("$"))
        except ValueError:
            each = math.nan
        if kind not in _KINDS or kind in prices or not 0 <= each < math.inf:
            raise BadInput(f"{_FORM}; {part!r} does not fit.")
        prices[kind] = each
    if missing := [kind for kind in ("input", "output") if kind not in prices]:
        raise BadInput(f"{_FORM}; {missing[0]} is missing.")
    return ModelCost(
        input=prices["input"],
        output=prices["output"],
        input_cache_read=prices.get("cached", prices["input"]),
        input_cache_write=prices.get("cache_write", prices["input"]),
    )


@dataclass(eq=False)
class _Call:
    """A call to the model, over all its attempts."""

    started: float
    last_message: str | None = None  # its id, which is the same in each attempt
    has_failed: bool = False
    own_seconds: float = 0.0  # the model's
    lost_seconds: float = 0.0


_CALL: ContextVar[_Call | None] = ContextVar("call", default=None)


class Meter:
    """Adds up attempts, charges them to `spending`, and appends them to the ledger in `folder`."""

    def __init__(self, spending: Spending | None = None, folder: Path | None = None) -> None:
        self.retries = 0
        self.lost_seconds = 0.0  # in failed attempts, between them, and queueing for a connection
        self.last_failure = ""
        self.unanswered: dict[_Call, ProviderError] = {}  # calls of other solvers whose last attempt failed
        self.tools: dict[str, ToolInfo] = {}  # all that the model was offered, by name
        self.first_answered: Attempt | None = None
        self.on_reply: Callable[[int | None], None] = lambda output_tokens: None  # before the reply is passed on
        self.spending, self._folder = spending, folder
        self.usage = Usage()
        self._served: dict[str, None] = {}
        self._cut_replies = 0

    @property
    def served_model(self) -> str:
        return ", ".join(filter(None, self._served))

    @contextmanager
    def call(self) -> Iterator[None]:
        """Around a call of ours, so that the waits before its first attempt and after its last are counted too."""
        token = _CALL.set(call := _Call(time.monotonic()))
        try:
            yield
        finally:
            _CALL.reset(token)
            self.unanswered.pop(call, None)
            self._count_lost(call)

    @contextmanager
    def observe(self, attempt: Attempt) -> Iterator[None]:
        try:
            yield
        finally:
            self._add(attempt)

    def fill(self, record: AgentRecord) -> AgentRecord:
        """The record with what has been counted so far."""
        return replace(
            record,
            retries=self.retries,
            served_model=self.served_model or record.served_model,
            cut_replies=self._cut_replies,
            input_tokens=self.usage.input_tokens,
            output_tokens=self.usage.output_tokens,
            cached_tokens=self.usage.cached_tokens,
            reasoning_tokens=self.usage.reasoning_tokens,
            dollars=self.usage.dollars,
        )

    def _add(self, attempt: Attempt) -> None:
        self._count_time(attempt)
        self.tools |= {tool.name: tool for tool in attempt.tools}
        if (output := attempt.output) and not output.error:
            self.first_answered, self._served[output.model] = self.first_answered or attempt, None
            self._cut_replies += output.stop_reason == "max_tokens"
            if output.stop_reason != "content_filter":  # what a filter took is no effort of the model's
                self.on_reply(usage_of(output.usage).output_tokens if output.usage else None)
        for billed in attempt.billed:
            usage = usage_of(billed, self.spending.charge(billed, attempt.cache_ttl) if self.spending else None)
            self.usage += usage
            if self._folder:
                record_call(self._folder, usage)

    def _count_time(self, attempt: Attempt) -> None:
        call, last_message = _CALL.get(), attempt.messages[-1].id if attempt.messages else ""
        if call is None or call.last_message not in (None, last_message):
            call = _Call(attempt.started)
        retries = attempt.client_retries + (call.last_message is not None)
        self.retries += retries
        call.last_message, call.has_failed = last_message, bool(call.has_failed or retries or attempt.error)
        seconds = time.monotonic() - attempt.started
        if attempt.output:
            call.own_seconds = attempt.seconds or seconds
            self.unanswered.pop(call, None)
        else:
            call.own_seconds = 0.0 if call.has_failed else seconds
        if attempt.error:
            self.unanswered[call], self.last_failure = attempt.error, str(attempt.error)
        _CALL.set(None if attempt.output else call)
        self._count_lost(call)

    def _count_lost(self, call: _Call) -> None:
        lost = max(0.0, time.monotonic() - call.started - call.own_seconds)
        if call.has_failed or lost > _OVERHEAD_SECONDS:
            self.lost_seconds += lost - call.lost_seconds
            call.lost_seconds = lost
