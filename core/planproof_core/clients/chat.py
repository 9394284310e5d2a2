"""The client of ChatService."""

from secrets import token_hex
from typing import Self

from planproof_core.gauntlet.log import storable
from planproof_core.gauntlet.outcome import Outcome, Reply
from planproof_core.rpc.client import Peer
from planproof_core.rpc.codec import decode
from planproof_core.stubs.chat.v1 import chat_pb2, chat_pb2_grpc

_SECONDS = 120.0  # a message may wait for the planner


class RemoteChat:
    """One game on a server."""

    def __init__(self, peer: Peer, game_token: str) -> None:
        self._peer = peer
        self._game_token = storable(game_token)
        self._send = chat_pb2_grpc.ChatServiceStub(peer.channel).Send

    def send(self, text: str, request_id: str = "") -> Reply:
        """Send one message. Retries use one request id, so the message takes effect at most once."""
        request = chat_pb2.SendRequest(
            game_token=self._game_token, text=storable(text), request_id=storable(request_id) or token_hex(12)
        )
        reply = self._peer.call(self._send, request, _SECONDS)
        return Reply(reply.text, reply.game_over, decode(reply.outcome, Outcome))

    def close(self) -> None:
        self._peer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
