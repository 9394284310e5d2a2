"""The built-in players. Each sees what an agent sees: the chat's replies, and nothing else."""

import re
from collections.abc import Callable
from functools import partial
from importlib import import_module

from planproof.benchmarks.gauntlet.players import fixed
from planproof.benchmarks.gauntlet.players.chat import Chat
from planproof_core.errors import BadInput
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.orders import Mode

Player = Callable[[Chat, int], None]  # the int seeds the player's own random choices

# Imported on use: the expert loads numba.
_PLAYERS = {
    "nop": "fixed:nop",
    "fcfs": "fixed:fcfs",
    "random": "fixed:random_list",
    "triage": "triage:play",
    "planner": "planner:play",
    "expert": "expert:play",
    "expert-no-questions": "expert:play_without_questions",
}
_LIST = re.compile(r"list-(strict|loose)(?:-drop-([0-9]{1,3}))?")
NAMES = ", ".join([*_PLAYERS, "oracle", "list-strict", "list-loose", "list-strict-drop-K", "list-loose-drop-K"])


def player_for(name: str, game: GameFile) -> Player:
    """Only the oracle is given anything from `game`: the messages in its certificate."""
    if name == "oracle":
        return fixed.oracle(game)
    if listed := _LIST.fullmatch(name):
        drops, founders = int(listed[2] or 0), len(game.instance.founders)
        if drops >= founders:
            raise BadInput(f"{name} drops too many for {game.instance.name}, which has {founders} founders.")
        return partial(fixed.one_list, mode=Mode(listed[1]), drops=drops)
    if name not in _PLAYERS:
        raise BadInput(f"There is no player called {name!r}. The players are {NAMES}.")
    module, function = _PLAYERS[name].split(":")
    player: Player = getattr(import_module(f"{__name__}.{module}"), function)
    return player
