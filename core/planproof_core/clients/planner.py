"""The client of PlannerService."""

import threading

from planproof_core.errors import Overloaded
from planproof_core.gauntlet.advice import Advice
from planproof_core.gauntlet.outcome import View
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import decode, encode
from planproof_core.stubs.game.v1 import outcome_pb2
from planproof_core.stubs.planner.v1 import planner_pb2, planner_pb2_grpc

_SECONDS = 90.0


class RemotePlanner:
    """Only `most_calls` may wait for plans at once, since a worker that waits can serve nobody else."""

    def __init__(self, peer: Client, most_calls: int) -> None:
        self._peer = peer
        self._stub = planner_pb2_grpc.PlannerServiceStub(peer.channel)
        self._places = threading.Semaphore(most_calls)

    def plan(self, view: View) -> Advice:
        request = planner_pb2.PlanRequest(view=encode(view, outcome_pb2.View))
        if not self._places.acquire(blocking=False):
            raise Overloaded("Too many calls like this one are waiting already. Send it again.")
        try:
            return decode(self._peer.call(self._stub.Plan, request, _SECONDS).advice, Advice)
        finally:
            self._places.release()
