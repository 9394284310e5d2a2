"""The sidecar: one game, behind one port.

    python -m planproof.integrations.harbor.inside.chatd serve GAME [--planner] [--clock SECONDS] [--control-hash HASH]
    python -m planproof.integrations.harbor.inside.chatd end

The chat calls the sim and the planner in process, so there is no second port for `main` to reach, even where the two
containers share a network namespace. The game is in the sim's store, where it outlives a crash of this process.
"""

import argparse
import io
import signal
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.local_game import advise, prove
from planproof.integrations.harbor.inside.game_verifier import HANDED_OVER, save_trial
from planproof.integrations.harbor.inside.verifier_output import run_or_exit
from planproof_chat.api import Conversation
from planproof_chat.server import one_game_service
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.server import Server, Service
from planproof_core.rpc.tokens import game_id_of
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.harbor.v1 import trial_pb2
from planproof_core.stubs.sim.v1 import control_pb2
from planproof_grader.api import prepare
from planproof_sim.api import Games, open_store

PORT = 7070
STORE = HANDED_OVER.with_name("games.sqlite")
# Whoever reaches the port plays the one game, so `main` needs no token. This one only names the game in the store.
_GAME_TOKEN = "the one game that this sidecar holds"


@contextmanager
def serving(
    game: GameFile, settings: Settings, store: Path, host: str, port: int, control_hash: str = ""
) -> Iterator[str]:
    """Open or resume the game, and give its address. Only with a `control_hash` can the port tell a result."""
    with closing(open_store(store)) as stored:
        games = Games(stored)
        games.create(prepare(game, settings, prove), _GAME_TOKEN)
        services = [one_game_service(Conversation(games, advise), _GAME_TOKEN)]
        if control_hash:
            services += [Service(trial_pb2.DESCRIPTOR.services_by_name["TrialService"], _Trial(games), control=True)]
        server = Server(host, port, control_hash=control_hash)
        server.start(services)
        try:
            yield server.address
        finally:
            server.stop(grace=1.0)


def end(store: Path, handed_over: Path) -> None:
    """End the game and write its log for the verifier. This works whether or not the server is still running."""
    with closing(open_store(store)) as stored:
        handed_over.write_bytes(_ended(Games(stored)).SerializeToString())


class _Trial:
    def __init__(self, games: Games) -> None:
        self._games = games

    def EndTrial(self, request: trial_pb2.EndTrialRequest, _: object) -> trial_pb2.EndTrialResponse:
        packed = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            save_trial(_ended(self._games), Path(folder))
            for file in Path(folder).iterdir():
                archive.write(file, file.name)
        return trial_pb2.EndTrialResponse(folder_zip=packed.getvalue())


def _ended(games: Games) -> control_pb2.GetLogResponse:
    games.finish(game_id := game_id_of(_GAME_TOKEN))
    setup, turns = games.log(game_id)
    return control_pb2.GetLogResponse(
        setup=truth_pb2.Setup.FromString(setup), turns=map(truth_pb2.Turn.FromString, turns)
    )


def _main() -> None:
    parser = argparse.ArgumentParser("chatd")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("end")
    serve = commands.add_parser("serve")
    serve.add_argument("game", type=Path)
    serve.add_argument("--planner", action="store_true")
    serve.add_argument("--clock", type=int, default=limits.CLOCK_SECONDS)
    serve.add_argument("--control-hash", default="")
    given = parser.parse_args()
    if given.command == "end":
        end(STORE, HANDED_OVER)
        return
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    settings = Settings(given.planner, given.clock)
    with serving(read_game(given.game), settings, STORE, "0.0.0.0", PORT, given.control_hash):
        stop.wait()


if __name__ == "__main__":
    run_or_exit(_main)
