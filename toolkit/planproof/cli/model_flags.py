"""The flags of `planproof run` that go with `--model`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planproof_core.errors import BadInput

if TYPE_CHECKING:
    from planproof.integrations.inspect.spending import Spending

_PANEL = "With --model"

TokenLimit = Annotated[
    int | None, typer.Option(min=1, help="Stop it after this many tokens in one trial.", rich_help_panel=_PANEL)
]
Tools = Annotated[
    str | None,
    typer.Option(
        metavar="none|code",
        help="code gives it a bash tool in a sandbox while it plays a game. Default: none. AllocBench always has one.",
        rich_help_panel=_PANEL,
    ),
]
Options = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="A generation setting of Inspect's, such as temperature, reasoning_effort or max_tokens. Repeatable.",
        rich_help_panel=_PANEL,
    ),
]
SystemPrompt = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A system prompt, before our instruction.", rich_help_panel=_PANEL)
]
Prices = Annotated[
    str | None,
    typer.Option(
        metavar="input=D,output=D",
        help="Dollars for a million tokens. Add cached=D and cache_write=D where they differ from input.",
        rich_help_panel=_PANEL,
    ),
]
CostLimit = Annotated[
    float | None,
    typer.Option(metavar="DOLLARS", help="Stop when this command has spent so much.", rich_help_panel=_PANEL),
]


@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """Each is named as its flag is, and is None where that was not given."""

    token_limit: int | None
    tools: str | None
    option: Sequence[str] | None
    system_prompt: Path | None
    prices: str | None
    cost_limit: float | None

    def refuse_any(self) -> None:
        """For an agent that is not a model."""
        for field in fields(self):
            if getattr(self, field.name) is not None:
                raise BadInput(f"--{field.name.replace('_', '-')} goes with --model.")

    @cached_property
    def spending(self) -> "Spending | None":
        if self.cost_limit is not None and not 0 < self.cost_limit < math.inf:
            raise BadInput(f"--cost-limit takes dollars, more than 0, not {self.cost_limit}.")
        if self.prices is None:
            if self.cost_limit is not None:
                raise BadInput("--cost-limit needs the model's prices, as in --prices input=3,output=15.")
            return None
        from planproof.integrations.inspect.spending import Spending, read_prices

        return Spending(read_prices(self.prices), limit=self.cost_limit)
