"""The chat's gRPC service."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from secrets import token_hex
from types import SimpleNamespace

from planproof_chat.conversation import Conversation, asks_plan, read
from planproof_chat.reader import Reader
from planproof_chat.wording import word
from planproof_core.clients.planner import RemotePlanner
from planproof_core.clients.play import RemotePlay, TurnStreams
from planproof_core.errors import BadInput, Conflict, Denied, OverBudget, Stale, Unavailable
from planproof_core.gauntlet.log import Message, check_request_id
from planproof_core.gauntlet.outcome import Outcome
from planproof_core.gauntlet.terms import Roster
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Peer
from planproof_core.rpc.codec import decode
from planproof_core.rpc.health import is_serving
from planproof_core.rpc.server import Service
from planproof_core.rpc.work import Work
from planproof_core.stubs.chat.v1 import chat_pb2
from planproof_core.stubs.game.v1 import outcome_pb2

_CACHED_ROSTERS = 20_000
_LONGEST_TOKEN = 1_000
_SIMS_ASKED = 2  # calls go to each replica in turn, and one that is unwell does not stop play
_SHORT_TEXT, _SHORT_OUTCOME = 300, 4_000  # characters and bytes, up to which a thread would cost more than the work
_LONG_TEXT = 4_000  # characters, past which one regular expression may run for over ten milliseconds


@contextmanager
def chat_service(sim: Peer, planner: Peer, budgets: Budgets) -> Iterator[Service]:
    """The chat in front of a sim and a planner that it calls over gRPC. It is healthy while some sim is."""
    play = RemotePlay(sim)
    conversation = Conversation(play, RemotePlanner(planner).plan, _CACHED_ROSTERS)
    with closing(TurnStreams(sim)) as streams, closing(Reader()) as reader:
        service = _service(_Chat(conversation, play, streams, reader))
        yield replace(service, budgets=budgets, works=lambda: any(is_serving(sim) for _ in range(_SIMS_ASKED)))


def one_game_service(conversation: Conversation[outcome_pb2.Outcome], game_token: str) -> Service:
    """Every message goes to this game, whatever token it carries."""

    def send(request: chat_pb2.SendRequest, _: object) -> chat_pb2.SendResponse:
        with _outage_in_an_agents_words():
            return _reply(conversation.send(game_token, request.text, _request_id(request)))

    return _service(SimpleNamespace(Send=send))


def _service(servicer: object) -> Service:
    return Service(chat_pb2.DESCRIPTOR.services_by_name["ChatService"], servicer, control=False, faces_agents=True)


@dataclass(frozen=True)
class _Chat:
    """It takes the steps of `Conversation.send`, each where it holds up other games least."""

    conversation: Conversation[outcome_pb2.Outcome]
    play: RemotePlay
    streams: TurnStreams
    reader: Reader

    async def Send(self, request: chat_pb2.SendRequest, work: Work) -> chat_pb2.SendResponse:
        if len(game_token := request.game_token) > _LONGEST_TOKEN:
            raise Denied("This game token opens no game on this server.")
        try:
            with _outage_in_an_agents_words():
                outcome = await self._turn(game_token, request.text, _request_id(request), work)
        except (BadInput, Conflict, Denied, OverBudget, Stale, Unavailable):
            raise  # the agent's own doing, or an outage that the sim counts for itself
        except Exception:
            await work.in_thread(self.play.note_failure, game_token)
            raise
        return await work.run(_reply, outcome, quick=outcome.ByteSize() <= _SHORT_OUTCOME)

    async def _turn(self, game_token: str, text: str, request_id: str, work: Work) -> outcome_pb2.Outcome:
        check_request_id(request_id)
        conversation, turns = self.conversation, None
        roster = conversation.rosters.get(game_token) or await work.in_thread(conversation.fetch_roster, game_token)
        message = await self._read(text, roster, request_id, work)
        if asks_plan(message):
            message, turns = await work.in_thread(conversation.advise, game_token, message)
        outcome = await self.streams.take(game_token, message, turns)
        return outcome or await work.in_thread(self.play.take, game_token, message, turns)

    async def _read(self, text: str, roster: Roster, request_id: str, work: Work) -> Message:
        if len(text) > _LONG_TEXT:
            message, seconds = await self.reader.read(text, roster, request_id)
            work.cpu_seconds += seconds
            if message:
                return message
        return await work.run(read, text, roster, request_id, quick=len(text) <= _SHORT_TEXT)


def _request_id(request: chat_pb2.SendRequest) -> str:
    """An id of our own makes our retries safe when the agent gave none."""
    return request.request_id or token_hex(12)


@contextmanager
def _outage_in_an_agents_words() -> Iterator[None]:
    """The sim's address and its database's complaint are the operator's business."""
    try:
        yield
    except Unavailable:
        raise Unavailable("The game's store is out of reach. Send the message again with the same id.") from None


def _reply(encoded: outcome_pb2.Outcome) -> chat_pb2.SendResponse:
    outcome = decode(encoded, Outcome)
    return chat_pb2.SendResponse(text=word(outcome), game_over=outcome.ending is not None, outcome=encoded)
