"""Language models as agents, through Inspect and its providers."""

from typing import TYPE_CHECKING

from planproof.extras import require

if TYPE_CHECKING:
    from planproof.trials.agents import Agent


def model_agent(name: str, label: str = "", token_limit: int | None = None) -> "Agent":
    """The agent of `planproof run --model`. `token_limit` is for one game."""
    require("inspect_ai", "inspect")
    from planproof.models.agent import ModelAgent
    from planproof.models.provider import open_model

    return ModelAgent(open_model(name), label or name, token_limit)
