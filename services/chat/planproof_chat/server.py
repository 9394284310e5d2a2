"""The chat's gRPC service."""

from collections.abc import Callable
from dataclasses import replace
from secrets import token_hex

from planproof_chat.conversation import Conversation
from planproof_chat.wording import word
from planproof_core.clients.planner import RemotePlanner
from planproof_core.clients.play import RemotePlay
from planproof_core.errors import BadInput, Conflict, Denied, OverBudget, Stale, Unavailable
from planproof_core.gauntlet.outcome import Outcome
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Peer
from planproof_core.rpc.codec import decode
from planproof_core.rpc.health import is_serving
from planproof_core.rpc.server import Service
from planproof_core.stubs.chat.v1 import chat_pb2
from planproof_core.stubs.game.v1 import outcome_pb2

_CACHED_ROSTERS = 20_000
_LONGEST_TOKEN = 1_000
_SIMS_ASKED = 2  # calls go to each replica in turn, and one that is unwell does not stop play


def chat_service(sim: Peer, planner: Peer, budgets: Budgets) -> Service:
    """The chat in front of a sim and a planner that it calls over gRPC. It is healthy while some sim is."""
    play = RemotePlay(sim)
    conversation = Conversation(play, RemotePlanner(planner).plan, _CACHED_ROSTERS)
    service = conversation_service(conversation, note_failure=play.note_failure)
    return replace(service, budgets=budgets, works=lambda: any(is_serving(sim) for _ in range(_SIMS_ASKED)))


def conversation_service(
    conversation: Conversation[outcome_pb2.Outcome],
    only_game: str = "",
    note_failure: Callable[[str], None] = lambda _: None,
) -> Service:
    """With `only_game`, a game token, every message goes to that game, whatever token it carries.

    `note_failure` is given a game's token when its message fails through no fault of the agent's.
    """
    contract = chat_pb2.DESCRIPTOR.services_by_name["ChatService"]
    return Service(contract, _Chat(conversation, only_game, note_failure), control=False, faces_agents=True)


class _Chat:
    def __init__(
        self, conversation: Conversation[outcome_pb2.Outcome], only_game: str, note_failure: Callable[[str], None]
    ) -> None:
        self._conversation = conversation
        self._only_game = only_game
        self._note_failure = note_failure

    def Send(self, request: chat_pb2.SendRequest, _: object) -> chat_pb2.SendResponse:
        game_token = self._only_game or request.game_token
        if len(game_token) > _LONGEST_TOKEN:
            raise Denied("This game token opens no game on this server.")
        try:
            # An id of our own makes our retries safe when the agent gave none.
            encoded = self._conversation.send(game_token, request.text, request.request_id or token_hex(12))
        except Unavailable:
            # The sim's address and its database's complaint are the operator's business.
            raise Unavailable("The game's store is out of reach. Send the message again with the same id.") from None
        except (BadInput, Conflict, Denied, OverBudget, Stale):
            raise  # the agent's own doing
        except Exception:
            self._note_failure(game_token)
            raise
        outcome = decode(encoded, Outcome)
        return chat_pb2.SendResponse(text=word(outcome), game_over=outcome.ending is not None, outcome=encoded)
