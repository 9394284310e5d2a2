"""Arguments and flags that several commands share."""

from collections.abc import Callable
from functools import update_wrapper
from typing import Annotated, TypeVar

import typer

from planproof_core.gauntlet import limits

T = TypeVar("T")


def label_or_default(option: typer.CallbackParam, label: str | None) -> object:
    """A blank label is no label."""
    return label if label and label.strip() else option.default


Label = Annotated[
    str, typer.Option(metavar="NAME", help="The agent's name in results and reports.", callback=label_or_default)
]
Game = Annotated[str, typer.Argument(metavar="GAME", help="A public task's name, or a game file.", show_default=False)]
Planner = Annotated[bool, typer.Option("--planner", help="Let the agent ask @planner for advice.")]
Clock = Annotated[
    int,
    typer.Option(
        "--clock", metavar="SECONDS", min=0, max=limits.LONGEST_CLOCK, help="Real time for a game; 0 for no limit."
    ),
]
ProofSeconds = Annotated[
    float,
    typer.Option("--seconds", min=0.001, max=1e6, help="The limit on proving an optimum, where one is needed."),
]
Seed = Annotated[
    str | None,
    typer.Option(
        help="From 32 hex digits, it makes secret tasks; if shorter, public ones. "
        "Default: PLANPROOF_TASK_SECRET, or else a new secret, which a batch keeps in DIR/.secret."
    ),
]
ControlServer = Annotated[
    str, typer.Option("--server", metavar="CONTROL_ADDRESS", envvar="PLANPROOF_CONTROL_SERVER", help="HOST:PORT.")
]
ChatServer = Annotated[
    str, typer.Option("--chat-server", metavar="ADDRESS", help="The chat's address, if not the one the server gives.")
]
DEFAULT_CONTROL_SERVER = "127.0.0.1:7071"


def flags_from(flags: type[T]) -> Callable[[Callable[[T], None]], Callable[..., None]]:
    """Makes a function of one dataclass into a command that has a flag for each of its fields."""

    def as_command(function: Callable[[T], None]) -> Callable[..., None]:
        command: Callable[..., None] = update_wrapper(
            lambda **given: function(flags(**given)), flags, ["__annotations__"], []
        )
        command.__doc__ = function.__doc__
        return command

    return as_command
