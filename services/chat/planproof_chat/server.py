"""The chat's gRPC service."""

from collections.abc import Callable
from secrets import token_hex

from planproof_chat.conversation import Conversation
from planproof_chat.wording import reply_text
from planproof_core.clients.planner import RemotePlanner
from planproof_core.clients.play import RemotePlay
from planproof_core.errors import BadInput, Conflict, Denied, OverBudget, Stale, Unavailable
from planproof_core.gauntlet.outcome import Outcome
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import decode
from planproof_core.rpc.handlers import THREADS
from planproof_core.rpc.health import is_serving
from planproof_core.rpc.server import Service
from planproof_core.stubs.chat.v1 import chat_pb2
from planproof_core.stubs.game.v1 import outcome_pb2

_CONTRACT = chat_pb2.DESCRIPTOR.services_by_name["ChatService"]
_CACHED_ROSTERS = 20_000
_LONGEST_TOKEN = 1_000
_SIMS_ASKED = 2  # calls go to each replica in turn, and one that is unwell does not stop play
_PLAN_WAITERS = 64  # calls. They have threads of their own, so plans never use up those of turns


def chat_service(sim: Client, planner: Client, budgets: Budgets, most_calls: int) -> Service:
    """The chat in front of a sim and a planner that it calls over gRPC. It is healthy while some sim is."""
    play, waiters = RemotePlay(sim), max(1, min(_PLAN_WAITERS, most_calls // 2))
    conversation = Conversation(play, RemotePlanner(planner, waiters).plan, _CACHED_ROSTERS)

    def send(game_token: str, text: str, request_id: str) -> outcome_pb2.Outcome:
        if len(game_token) > _LONGEST_TOKEN:
            raise Denied("This game token opens no game on this server.")
        try:
            return conversation.send(game_token, text, request_id)
        except (BadInput, Conflict, Denied, OverBudget, Stale, Unavailable):
            raise  # the agent's own doing, or an outage that the sim counts for itself
        except Exception:
            play.note_failure(game_token)
            raise

    def works() -> bool:
        return any(is_serving(sim) for _ in range(_SIMS_ASKED))

    return Service(_CONTRACT, _Chat(send), control=False, threads=THREADS + waiters, budgets=budgets, works=works)


def one_game_service(conversation: Conversation[outcome_pb2.Outcome], game_token: str) -> Service:
    """Every message goes to this game, whatever token it carries."""
    chat = _Chat(lambda _, text, request_id: conversation.send(game_token, text, request_id))
    return Service(_CONTRACT, chat, control=False)


class _Chat:
    """`send` takes the game token, the text and the request id."""

    def __init__(self, send: Callable[[str, str, str], outcome_pb2.Outcome]) -> None:
        self._send = send

    def Send(self, request: chat_pb2.SendRequest, _: object) -> chat_pb2.SendResponse:
        request_id = request.request_id or token_hex(12)  # which makes our own retries safe
        try:
            encoded = self._send(request.game_token, request.text, request_id)
        except Unavailable:  # the sim's address and its database's complaint are the operator's business
            raise Unavailable("The game's store is out of reach. Send the message again with the same id.") from None
        outcome = decode(encoded, Outcome)
        return chat_pb2.SendResponse(text=reply_text(outcome), game_over=outcome.ending is not None, outcome=encoded)
