"""A game that is played in this process and kept in a store, so that another process can go on with it."""

from secrets import token_hex

from planproof.benchmarks.gauntlet.local_game import advise, prove, reply_to
from planproof_chat.api import Conversation
from planproof_core.errors import NotFound
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Log, Settings, Setup, Turn
from planproof_core.gauntlet.outcome import Outcome, Reply
from planproof_core.rpc.codec import decode
from planproof_core.rpc.tokens import game_id_of
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_grader.api import prepare
from planproof_sim.api import Games


class StoredGame:
    """Opens the store's one game of this task, settings and agent, or goes on with it."""

    def __init__(self, games: Games, file: GameFile, settings: Settings, agent: str) -> None:
        self._token = f"{file.instance.digest} {file.instance.name} {settings.planner} {settings.clock_seconds} {agent}"
        self.game_id = game_id_of(self._token)
        self._games = games
        self._conversation = Conversation(games, advise)
        try:
            games.summary(self.game_id)
        except NotFound:  # only then, since a game with no proof is proved here
            games.create(prepare(file, settings, prove), self._token)

    def send(self, text: str) -> Reply:
        return reply_to(decode(self._conversation.send(self._token, text, token_hex(12)), Outcome))

    def log(self) -> Log:
        setup, turns = self._games.log(self.game_id)
        stored = (decode(truth_pb2.Turn.FromString(turn), Turn) for turn in turns)
        return Log(decode(truth_pb2.Setup.FromString(setup), Setup), tuple(stored))
