"""An operator's connection to a deployment, through its control address."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from planproof_core.clients.chat import RemoteChat
from planproof_core.errors import BadInput, Denied, NotFound, NotReady
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.log import GameSummary, Grade, Log, Settings, Setup, Turn
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.defaults import CAPACITY
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE, new_token
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.grader.v1 import grader_pb2, grader_pb2_grpc
from planproof_core.stubs.sim.v1 import control_pb2, control_pb2_grpc

_SLACK = 90.0  # seconds beyond a proof's limit
PATIENCE = 60.0  # seconds for which long jobs retry a call, so that they outlast a restart of the server


class RemoteControl:
    def __init__(self, peer: Client) -> None:
        self._peer = peer
        self._stub = control_pb2_grpc.ControlServiceStub(peer.channel)

    def create(self, setup: Setup, game_token: str) -> str:
        request = control_pb2.CreateGameRequest(setup=encode(setup, truth_pb2.Setup), game_token=game_token)
        return self._peer.call(self._stub.CreateGame, request).game_id

    def summary(self, game_id: str) -> GameSummary:
        reply = self._peer.call(self._stub.GetGame, control_pb2.GetGameRequest(game_id=game_id))
        return decode(reply.game, GameSummary)

    def summaries(self) -> Iterator[GameSummary]:
        for reply in self._peer.stream(self._stub.ListGames, control_pb2.ListGamesRequest(), seconds=3600):
            yield decode(reply.game, GameSummary)

    def finish(self, game_id: str) -> None:
        self._peer.call(self._stub.FinishGame, control_pb2.FinishGameRequest(game_id=game_id))

    def prune(self, idle_seconds: int, *, abandoned: bool = False, dry_run: bool = False) -> Iterator[GameSummary]:
        request = control_pb2.PruneGamesRequest(idle_seconds=idle_seconds, abandoned=abandoned, dry_run=dry_run)
        for reply in self._peer.stream(self._stub.PruneGames, request, seconds=3600):
            yield decode(reply.game, GameSummary)

    def log(self, game_id: str) -> Log:
        def whole(*arguments: Any, **options: Any) -> list[control_pb2.GetLogResponse]:
            """As one call, so that a stream which breaks half way is fetched again."""
            return list(self._stub.GetLog(*arguments, **options))

        replies = self._peer.call(whole, control_pb2.GetLogRequest(game_id=game_id), seconds=120)
        turns = tuple(decode(turn, Turn) for reply in replies for turn in reply.turns)
        return Log(decode(replies[0].setup, Setup), turns, replies[0].outage_ms)


@dataclass(frozen=True)
class OpenedGame:
    game_token: str  # for the agent
    game_id: str  # for the operator
    chat_address: str  # "" if the server was not told


class RemoteGrader:
    def __init__(self, peer: Client) -> None:
        self._peer = peer
        self._stub = grader_pb2_grpc.GraderServiceStub(peer.channel)

    def open(self, game: GameFile, settings: Settings, proof_seconds: float = PROOF_SECONDS) -> OpenedGame:
        request = grader_pb2.OpenGameRequest(
            game_file=dump_game(replace(game, certificate=None)),
            planner=settings.planner,
            clock_seconds=settings.clock_seconds,
            game_token=new_token(),
            proof_seconds=proof_seconds,
        )
        reply = self._peer.call(self._stub.OpenGame, request, proof_seconds + _SLACK)
        host = self._peer.address.rpartition(":")[0] if reply.chat_address.startswith(":") else ""
        return OpenedGame(reply.game_token, reply.game_id, host + reply.chat_address)

    def grade(self, game_id: str) -> Grade:
        reply = self._peer.call(self._stub.Grade, grader_pb2.GradeRequest(game_id=game_id), seconds=120)
        return decode(reply.grade, Grade, ignore_unknown=True)


def control_token() -> str:
    token = os.environ.get(CONTROL_TOKEN_VARIABLE, "").strip()
    if not token:
        raise Denied(f"Set {CONTROL_TOKEN_VARIABLE} to the server's control token.")
    return token


class Operator(AbstractContextManager["Operator"]):
    """`chat_address` overrides the one that the server gives. `patience` is how long calls are retried, in seconds."""

    def __init__(self, address: str, token: str, chat_address: str = "", patience: float = 3.0) -> None:
        self._peer = Client(address, token, patience=patience)
        self._chat_address = chat_address
        self._patience = patience
        self._chats: dict[str, Client] = {}
        self._lock = threading.Lock()
        self.control = RemoteControl(self._peer)
        self.grader = RemoteGrader(self._peer)

    def check(self) -> None:
        """Raise now if the address or the token is wrong, by asking for a game that cannot exist."""
        with suppress(NotFound):
            self.control.summary("")

    def open(self, game: GameFile, settings: Settings, proof_seconds: float = PROOF_SECONDS) -> OpenedGame:
        opened = self.grader.open(game, settings, proof_seconds)
        return replace(opened, chat_address=self._chat_address or opened.chat_address)

    def chat(self, opened: OpenedGame) -> RemoteChat:
        """Games share one connection, which closes with the operator."""
        return RemoteChat(self._chat_peer(opened.chat_address), opened.game_token)

    def outages(self, opened: OpenedGame) -> int:
        """Look at the chat's health, and count every attempt so far that found the deployment busy or out of reach."""
        chat = self._chat_peer(opened.chat_address)
        try:
            health = chat.call(HealthStub(chat.channel).Check, HealthCheckRequest(service=CAPACITY))
        except NotFound:
            raise NotReady(f"The chat at {chat.address} is of an older release. Upgrade it.") from None
        if health.status != health.SERVING:
            chat.outages += 1
        return self._peer.outages + chat.outages

    def chat_outages(self, opened: OpenedGame) -> int:
        """Counts the attempts so far, for any game, that found the chat or its store out of reach. It makes no call."""
        return self._chat_peer(opened.chat_address).outages

    def _chat_peer(self, address: str) -> Client:
        if not address:
            raise BadInput("The server does not say where its chat listens. Give that address with --chat-server.")
        with self._lock:
            if address not in self._chats:
                self._chats[address] = Client(address, patience=self._patience)
        return self._chats[address]

    def __exit__(self, *_: object) -> None:
        for peer in (self._peer, *self._chats.values()):
            peer.close()


def checked_token(address: str) -> str:
    """The control token from the environment, once the server at `address` has accepted it."""
    with Operator(address, token := control_token()) as operator:
        operator.check()
    return token
