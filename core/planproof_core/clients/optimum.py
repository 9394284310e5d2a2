"""The clients of the optimum's ScheduleService and AllocationService."""

from collections.abc import Sequence
from typing import Any

from planproof_core.allocbench.optimum_protocol import DEFAULT_SECONDS
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Allocation, Request, Row
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import Booking, Solution
from planproof_core.gauntlet.scheduling.problem import Position
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import decode, encode
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.optimum.v1 import allocation_pb2 as pb
from planproof_core.stubs.optimum.v1 import schedule_pb2, schedule_pb2_grpc
from planproof_core.stubs.optimum.v1.allocation_pb2_grpc import AllocationServiceStub

_SLACK = 60.0  # seconds beyond the search's limit, for building the model and for waiting one's turn
_MARGIN_SECONDS = 30.0


class RemoteSchedules:
    def __init__(self, peer: Client) -> None:
        self._peer = peer
        self._stub = schedule_pb2_grpc.ScheduleServiceStub(peer.channel)

    def solve(self, instance: Instance, seconds: float) -> Solution:
        request = schedule_pb2.SolveGameRequest(instance=encode(instance, truth_pb2.Instance), seconds=seconds)
        return decode(self._peer.call(self._stub.SolveGame, request, seconds + _SLACK).solution, Solution)

    def solve_from(
        self,
        instance: Instance,
        position: Position,
        seconds: float,
        *,
        hint: Sequence[Booking] = (),
        ceiling: int | None = None,
    ) -> Solution:
        request = schedule_pb2.SolvePositionRequest(
            instance=encode(instance, truth_pb2.Instance),
            position=encode(position, schedule_pb2.Position),
            seconds=seconds,
            hint=[encode(booking, truth_pb2.Booking) for booking in hint],
            ceiling=ceiling,
        )
        return decode(self._peer.call(self._stub.SolvePosition, request, seconds + _SLACK).solution, Solution)


class RemoteAllocationOptimum:
    """Implements `AllocationOptimum`."""

    def __init__(self, peer: Client) -> None:
        self._peer, self._stub = peer, AllocationServiceStub(peer.channel)

    def solve(self, request: Request, policy: Policy, seconds: float = DEFAULT_SECONDS) -> Allocation:
        call = pb.SolveAllocationRequest(**_problem(request, policy), seconds=seconds)
        reply = self._peer.call(self._stub.SolveAllocation, call, seconds + _MARGIN_SECONDS)
        return decode(reply.allocation, Allocation)

    def explain(
        self, request: Request, policy: Policy, plan: tuple[Row, ...], rivals: tuple[str, ...]
    ) -> tuple[str, ...]:
        rows = [encode(row, pb.Row) for row in plan]
        call = pb.ExplainPlanRequest(**_problem(request, policy), plan=rows, rivals=rivals)
        return tuple(self._peer.call(self._stub.ExplainPlan, call, DEFAULT_SECONDS).rivals)

    def unfair_to(self, request: Request, policy: Policy, variants: tuple[str, ...]) -> tuple[str, ...]:
        call = pb.CheckFairnessRequest(**_problem(request, policy), variants=variants)
        return tuple(self._peer.call(self._stub.CheckFairness, call, DEFAULT_SECONDS).unfair_to)


def _problem(request: Request, policy: Policy) -> dict[str, Any]:
    return {"request": encode(request, pb.AllocationRequest), "policy": encode(policy, pb.Policy)}
