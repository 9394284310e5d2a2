"""Reads `--prices`, and adds up what a run has spent at them."""

import math
from dataclasses import dataclass

from inspect_ai.model import ModelCost, ModelUsage, compute_model_cost

from planproof.harness.cost_limit import Bill
from planproof.harness.usage import Usage
from planproof_core.errors import BadInput
from planproof_core.money import price

_KINDS = ("input", "output", "cached", "cache_write")
_FORM = "--prices takes dollars for a million tokens, as in input=3,output=15,cached=0.3,cache_write=3.75"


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
    """Inspect's counts as a ledger keeps them, where the input includes what a cache gave or took."""
    return Usage(
        input_tokens=usage.input_tokens + (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0),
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
