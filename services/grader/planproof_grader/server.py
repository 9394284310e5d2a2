"""The grader's gRPC service."""

import math

from planproof_core.clients.operator import RemoteControl
from planproof_core.clients.optimum import RemoteSchedules
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.gamefile import parse_game
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.proof import PROOF_SECONDS
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import encode
from planproof_core.rpc.server import Service
from planproof_core.rpc.tokens import new_token
from planproof_core.stubs.grader.v1 import grader_pb2
from planproof_grader.api import grade, prepare


def grader_service(sim_control: Client, optimum: Client, chat_address: str = "") -> Service:
    servicer = _Grader(RemoteControl(sim_control), RemoteSchedules(optimum), chat_address)
    return Service(grader_pb2.DESCRIPTOR.services_by_name["GraderService"], servicer, control=True)


class _Grader:
    def __init__(self, sim: RemoteControl, optimum: RemoteSchedules, chat_address: str) -> None:
        self._sim = sim
        self._optimum = optimum
        self._chat_address = chat_address

    def OpenGame(self, request: grader_pb2.OpenGameRequest, _: object) -> grader_pb2.OpenGameResponse:
        if request.WhichOneof("game") is None:
            raise BadInput("Give either game_file or public_task.")
        if not 0 <= request.proof_seconds < math.inf:
            raise BadInput("proof_seconds should be a number of seconds, or 0 for the default.")
        game = public_task(request.public_task) if request.public_task else parse_game(request.game_file, "game_file")
        clock = request.clock_seconds if request.HasField("clock_seconds") else limits.CLOCK_SECONDS
        seconds = request.proof_seconds or PROOF_SECONDS
        setup = prepare(game, Settings(request.planner, clock), lambda instance: self._optimum.solve(instance, seconds))
        game_token = request.game_token or new_token()
        game_id = self._sim.create(setup, game_token)
        return grader_pb2.OpenGameResponse(game_token=game_token, game_id=game_id, chat_address=self._chat_address)

    def Grade(self, request: grader_pb2.GradeRequest, _: object) -> grader_pb2.GradeResponse:
        graded = grade(log := self._sim.log(request.game_id))
        if log.outage:
            raise Fault(f"{log.outage} The game has no score.")
        if graded.plans_unanswered:
            raise Fault("The planner was down when the agent asked for a plan. The game has no score.")
        return grader_pb2.GradeResponse(grade=encode(graded, grader_pb2.Grade))
