"""The real services on free ports, for integration tests: ours and yours.

with planproof.testing.services() as running:
    token = running.new_game("gauntlet-6x6-s6003")
    my_agent(running.chat_address, token)
    assert running.result(token).passed
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.result import Result
from planproof.client import connect
from planproof.deployment.launcher import embedded
from planproof.harness.records import REMOTE_AGENT
from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.operator import Operator
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.tokens import game_id_of

__all__ = ["Services", "services"]


@dataclass(frozen=True)
class Services:
    chat_address: str
    control_address: str
    control_token: str

    def new_game(
        self, game: str | PathLike[str] | GameFile, *, planner: bool = False, clock_seconds: int = limits.CLOCK_SECONDS
    ) -> str:
        """Open a public task or a game file, and return its game token."""
        with Operator(self.control_address, self.control_token) as operator:
            return operator.open(read_game(game), Settings(planner, clock_seconds)).game_token

    def connect(self, game_token: str) -> RemoteChat:
        return connect(self.chat_address, game_token)

    def finish(self, game_token: str) -> None:
        """Play the game out on its standing orders, if it has not ended."""
        with Operator(self.control_address, self.control_token) as operator:
            operator.control.finish(game_id_of(game_token))

    def result(self, game_token: str) -> Result:
        """Raises PlanproofError if the game has not ended."""
        with Operator(self.control_address, self.control_token) as operator:
            return Result.of(operator.grader.grade(game_id_of(game_token)), REMOTE_AGENT)


@contextmanager
def services(data: str | PathLike[str] | None = None) -> Iterator[Services]:
    """Run every service in this process for the block. Games are kept in `data`, or else in a temporary folder."""
    with embedded(Path(data) if data else None) as (addresses, token):
        yield Services(addresses["chat"], addresses["control"], token)
