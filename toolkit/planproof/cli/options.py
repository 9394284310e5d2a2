"""Arguments and flags that several commands share."""

import math
from typing import Annotated

import typer

from planproof_core.gauntlet import limits


def not_nan(value: float) -> float:
    """A callback for a flag that has a range, since older releases of Typer find `nan` to be within any."""
    if math.isnan(value):
        raise typer.BadParameter("It should be a number.")
    return value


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
    typer.Option(
        "--seconds", min=0.001, max=1e6, callback=not_nan, help="The limit on proving an optimum, where one is needed."
    ),
]
ControlServer = Annotated[
    str, typer.Option("--server", metavar="CONTROL_ADDRESS", envvar="PLANPROOF_CONTROL_SERVER", help="HOST:PORT.")
]
ChatServer = Annotated[
    str, typer.Option("--chat-server", metavar="ADDRESS", help="The chat's address, if not the one the server gives.")
]
DEFAULT_CONTROL_SERVER = "127.0.0.1:7071"
