"""PlannerService over gRPC."""

from planproof_core.cores import usable_cores
from planproof_core.gauntlet.outcome import View
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Caller, Service
from planproof_core.stubs.game.v1 import command_pb2
from planproof_core.stubs.planner.v1 import planner_pb2 as pb
from planproof_planner.api import plan

_MOST_THREADS = 8  # and one a core at most: a plan is all computation
_CALLS_A_THREAD = 16  # so that the last in line is still answered within the chat's deadline


class _Planner:
    def Plan(self, request: pb.PlanRequest, caller: Caller) -> pb.PlanResponse:
        advice = plan(decode(request.view, View), stopped=caller.has_left)
        return pb.PlanResponse(advice=encode(advice, command_pb2.Advice))


def planner_service() -> Service:
    contract, threads = pb.DESCRIPTOR.services_by_name["PlannerService"], min(_MOST_THREADS, usable_cores())
    return Service(contract, _Planner(), control=False, threads=threads, most_calls=threads * _CALLS_A_THREAD)
