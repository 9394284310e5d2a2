"""The optimum's two gRPC services."""

from planproof_core.rpc.server import Service
from planproof_optimum.allocation.servicer import allocation_service
from planproof_optimum.schedule.servicer import schedule_service


def optimum_services() -> list[Service]:
    return [schedule_service(), allocation_service()]
