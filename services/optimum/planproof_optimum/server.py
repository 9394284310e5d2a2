"""The optimum's two gRPC services."""

from planproof_core.allocbench import policy as policies
from planproof_core.allocbench import request as requests
from planproof_core.allocbench.misspellings import check_names
from planproof_core.allocbench.optimum_protocol import DEFAULT_SECONDS
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Request, Row
from planproof_core.errors import BadInput
from planproof_core.gauntlet.gamefile import checked
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import PROOF_SECONDS, Booking
from planproof_core.gauntlet.scheduling.problem import Position
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Caller, Service
from planproof_core.stubs.optimum.v1 import allocation_pb2 as allocation
from planproof_core.stubs.optimum.v1 import schedule_pb2 as schedule
from planproof_optimum.allocation.prover import AllocationProver
from planproof_optimum.schedule.solver import ScheduleSolver

_SEARCHES = 24  # at once


def optimum_services() -> list[Service]:
    schedules = schedule.DESCRIPTOR.services_by_name["ScheduleService"]
    allocations = allocation.DESCRIPTOR.services_by_name["AllocationService"]
    return [
        Service(schedules, ScheduleServicer(ScheduleSolver()), control=True, most_calls=_SEARCHES),
        Service(allocations, AllocationServicer(), control=True),
    ]


class ScheduleServicer:
    def __init__(self, solver: ScheduleSolver) -> None:
        self._solver = solver

    def SolveGame(self, request: schedule.SolveGameRequest, caller: Caller) -> schedule.SolveGameResponse:
        instance = checked(decode(request.instance, Instance))
        solution = self._solver.solve(instance, request.seconds or PROOF_SECONDS, stopped=caller.has_left)
        return schedule.SolveGameResponse(solution=encode(solution, schedule.Solution))

    def SolvePosition(self, request: schedule.SolvePositionRequest, caller: Caller) -> schedule.SolvePositionResponse:
        solution = self._solver.solve_from(
            checked(decode(request.instance, Instance)),
            decode(request.position, Position),
            request.seconds or PROOF_SECONDS,
            hint=[decode(booking, Booking) for booking in request.hint],
            ceiling=request.ceiling if request.HasField("ceiling") else None,
            stopped=caller.has_left,
        )
        return schedule.SolvePositionResponse(solution=encode(solution, schedule.Solution))


class AllocationServicer:
    def __init__(self) -> None:
        self._prover = AllocationProver()

    def SolveAllocation(
        self, call: allocation.SolveAllocationRequest, caller: Caller
    ) -> allocation.SolveAllocationResponse:
        found = self._prover.solve(*_problem(call), call.seconds or DEFAULT_SECONDS, caller.has_left)
        if max(found.value.lateness, found.value.cost, found.bound.lateness, found.bound.cost) >= 2**63:
            raise BadInput("The plan's totals do not fit the contract's 64 bits. `planproof alloc solve` has no limit.")
        return allocation.SolveAllocationResponse(allocation=encode(found, allocation.Allocation))

    def ExplainPlan(self, call: allocation.ExplainPlanRequest, caller: Caller) -> allocation.ExplainPlanResponse:
        plan = tuple(decode(row, Row) for row in call.plan)
        return allocation.ExplainPlanResponse(rivals=self._prover.explain(*_problem(call), plan, tuple(call.rivals)))

    def CheckFairness(self, call: allocation.CheckFairnessRequest, caller: Caller) -> allocation.CheckFairnessResponse:
        return allocation.CheckFairnessResponse(unfair_to=self._prover.unfair_to(*_problem(call), tuple(call.variants)))


def _problem(
    call: allocation.SolveAllocationRequest | allocation.ExplainPlanRequest | allocation.CheckFairnessRequest,
) -> tuple[Request, Policy]:
    request = requests.validated(decode(call.request, Request), "The request")
    policy = policies.validated(decode(call.policy, Policy), "The policy")
    check_names(policy, request, "The policy")
    return request, policy
