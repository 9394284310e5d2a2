"""The sim's two gRPC services."""

from collections.abc import Iterator

from planproof_core.errors import BadInput
from planproof_core.gauntlet.log import Message, Setup, check_request_id
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Service
from planproof_core.stubs.game.v1 import outcome_pb2, truth_pb2
from planproof_core.stubs.sim.v1 import control_pb2, play_pb2
from planproof_sim.games import Games

_BATCH_BYTES = 2**20  # of turns in one reply, well under the 4 MB that clients accept by default


def play_service(games: Games, budgets: Budgets) -> Service:
    contract = play_pb2.DESCRIPTOR.services_by_name["PlayService"]
    return Service(contract, _Play(games), control=False, budgets=budgets, works=games.works)


def control_service(games: Games) -> Service:
    contract = control_pb2.DESCRIPTOR.services_by_name["ControlService"]
    return Service(contract, _Control(games), control=True, works=games.works)


class _Play:
    def __init__(self, games: Games) -> None:
        self._games = games

    def GetRoster(self, request: play_pb2.GetRosterRequest, _: object) -> play_pb2.GetRosterResponse:
        return play_pb2.GetRosterResponse(roster=encode(self._games.roster(request.game_token), outcome_pb2.Roster))

    def GetView(self, request: play_pb2.GetViewRequest, _: object) -> play_pb2.GetViewResponse:
        view, turns = self._games.view(request.game_token)
        return play_pb2.GetViewResponse(view=encode(view, outcome_pb2.View), turns=turns)

    def TakeTurn(self, request: play_pb2.TakeTurnRequest, _: object) -> play_pb2.TakeTurnResponse:
        return play_pb2.TakeTurnResponse(outcome=self._take(request))

    def TakeTurns(self, request: play_pb2.TakeTurnsRequest, _: object) -> play_pb2.TakeTurnsResponse:
        return play_pb2.TakeTurnsResponse(outcome=self._take(request))

    def NoteFailedTurn(self, request: play_pb2.NoteFailedTurnRequest, _: object) -> play_pb2.NoteFailedTurnResponse:
        self._games.note_failure(request.game_token)
        return play_pb2.NoteFailedTurnResponse()

    def _take(self, request: play_pb2.TakeTurnRequest | play_pb2.TakeTurnsRequest) -> outcome_pb2.Outcome:
        message = decode(request.message, Message)
        check_request_id(message.request_id)
        expected = request.expected_turns if request.HasField("expected_turns") else None
        return self._games.take(request.game_token, message, expected)


class _Control:
    def __init__(self, games: Games) -> None:
        self._games = games

    def CreateGame(self, request: control_pb2.CreateGameRequest, _: object) -> control_pb2.CreateGameResponse:
        game_id = self._games.create(decode(request.setup, Setup), request.game_token)
        return control_pb2.CreateGameResponse(game_id=game_id)

    def GetGame(self, request: control_pb2.GetGameRequest, _: object) -> control_pb2.GetGameResponse:
        return control_pb2.GetGameResponse(game=encode(self._games.summary(request.game_id), control_pb2.GameSummary))

    def ListGames(self, request: control_pb2.ListGamesRequest, _: object) -> Iterator[control_pb2.ListGamesResponse]:
        for summary in self._games.summaries():
            yield control_pb2.ListGamesResponse(game=encode(summary, control_pb2.GameSummary))

    def FinishGame(self, request: control_pb2.FinishGameRequest, _: object) -> control_pb2.FinishGameResponse:
        self._games.finish(request.game_id)
        return control_pb2.FinishGameResponse()

    def GetLog(self, request: control_pb2.GetLogRequest, _: object) -> Iterator[control_pb2.GetLogResponse]:
        setup, turns = self._games.log(request.game_id)
        reply, size = control_pb2.GetLogResponse(setup=truth_pb2.Setup.FromString(setup)), len(setup)
        reply.outage_ms = self._games.outage_ms(request.game_id)
        for body in turns:
            if size + len(body) > _BATCH_BYTES:
                yield reply
                reply, size = control_pb2.GetLogResponse(), 0
            reply.turns.add().MergeFromString(body)
            size += len(body)
        yield reply

    def PruneGames(self, request: control_pb2.PruneGamesRequest, _: object) -> Iterator[control_pb2.PruneGamesResponse]:
        if not request.HasField("idle_seconds"):
            raise BadInput("Give idle_seconds. With 0, every ended game is deleted.")
        for summary in self._games.prune(request.idle_seconds, abandoned=request.abandoned, dry_run=request.dry_run):
            yield control_pb2.PruneGamesResponse(game=encode(summary, control_pb2.GameSummary))
