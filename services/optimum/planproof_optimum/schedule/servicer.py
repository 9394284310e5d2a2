"""ScheduleService over gRPC."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from planproof_core.errors import Overloaded
from planproof_core.gauntlet.gamefile import checked
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import PROOF_SECONDS, Booking
from planproof_core.gauntlet.scheduling.position import Position
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Caller, Service
from planproof_core.stubs.optimum.v1 import schedule_pb2 as pb
from planproof_optimum.schedule import ScheduleSolver

_SEARCHES = 24  # at once; fewer than a server has threads, so that health checks are still answered


class ScheduleServicer:
    def __init__(self, solver: ScheduleSolver, searches: int = _SEARCHES) -> None:
        self._solver = solver
        self._places = threading.BoundedSemaphore(searches)

    def SolveGame(self, request: pb.SolveGameRequest, caller: Caller) -> pb.SolveGameResponse:
        instance = checked(decode(request.instance, Instance))
        with self._searching(caller) as caller_left:
            solution = self._solver.solve(instance, request.seconds or PROOF_SECONDS, stopped=caller_left)
        return pb.SolveGameResponse(solution=encode(solution, pb.Solution))

    def SolvePosition(self, request: pb.SolvePositionRequest, caller: Caller) -> pb.SolvePositionResponse:
        instance = checked(decode(request.instance, Instance))
        with self._searching(caller) as caller_left:
            solution = self._solver.solve_from(
                instance,
                decode(request.position, Position),
                request.seconds or PROOF_SECONDS,
                hint=[decode(booking, Booking) for booking in request.hint],
                ceiling=request.ceiling if request.HasField("ceiling") else None,
                stopped=caller_left,
            )
        return pb.SolvePositionResponse(solution=encode(solution, pb.Solution))

    @contextmanager
    def _searching(self, caller: Caller) -> Iterator[Callable[[], bool]]:
        if not self._places.acquire(blocking=False):
            raise Overloaded("The optimum service has all the searches under way that it allows. Try again later.")
        try:
            yield lambda: not caller.is_active()
        finally:
            self._places.release()


def schedule_service() -> Service:
    return Service(pb.DESCRIPTOR.services_by_name["ScheduleService"], ScheduleServicer(ScheduleSolver()), control=True)
