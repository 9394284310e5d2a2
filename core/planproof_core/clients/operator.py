"""An operator's connection to a deployment, through its control address."""

import os
import threading
from contextlib import AbstractContextManager, suppress
from dataclasses import replace

from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.control import RemoteControl
from planproof_core.clients.grader import OpenedGame, RemoteGrader
from planproof_core.errors import BadInput, Denied, NotFound, NotReady
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.rpc.client import Client
from planproof_core.rpc.defaults import CAPACITY
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE

PATIENCE = 60.0  # seconds for which long jobs retry a call, so that they outlast a restart of the server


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
