"""gRPC health, which says whether calls can be served now and not merely whether the process runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from planproof_core.errors import NotFound
from planproof_core.rpc.client import Client
from planproof_core.rpc.defaults import CAPACITY
from planproof_core.rpc.handlers import ServiceHandler

CONTRACT = health_pb2.DESCRIPTOR.services_by_name["Health"]
LIVE = "live"  # the service name for a liveness probe: a restart does not mend a database

_Status = health_pb2.HealthCheckResponse
_FRESH_SECONDS = 0.5  # anyone may ask, and a probe may write to the store
_WATCH_SECONDS = 0.5
_CHECK_SECONDS = 2.0
_PROBE_SECONDS = 5.0  # a chat's probe may check two sims


def is_serving(peer: Client) -> bool:
    """Whether the server answers in time that it can serve calls."""
    try:
        reply = health_pb2_grpc.HealthStub(peer.channel).Check(health_pb2.HealthCheckRequest(), timeout=_CHECK_SECONDS)
    except grpc.RpcError:
        return False
    return bool(reply.status == _Status.SERVING)


class Health:
    """The servicer. The empty name and each added one are SERVING while all services work, and LIVE until the drain."""

    def __init__(self) -> None:
        self._names = {"", LIVE, CAPACITY}
        self._services: list[ServiceHandler] = []
        self._draining = asyncio.Event()
        self._thread = ThreadPoolExecutor(1, "health")
        self._probe: asyncio.Future[bool] | None = None
        self._stale_at = 0.0

    def add(self, handler: ServiceHandler) -> None:
        self._names.add(handler.service.descriptor.full_name)
        self._services.append(handler)

    def drain(self) -> None:
        self._draining.set()
        self._thread.shutdown(wait=False)

    async def Check(self, request: Any, _: object) -> Any:
        if request.service not in self._names:
            raise NotFound("This server has no such service.")
        return _Status(status=await self._status(request.service))

    async def Watch(self, request: Any, _: object) -> AsyncIterator[Any]:
        told = None
        while True:
            last = self._draining.is_set()
            if (status := await self._status(request.service)) != told:
                yield _Status(status=(told := status))
            if last:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._draining.wait(), _WATCH_SECONDS)

    async def _status(self, name: str) -> Any:
        if name not in self._names:
            return _Status.SERVICE_UNKNOWN
        if name == CAPACITY and not all(service.has_room() for service in self._services):
            return _Status.NOT_SERVING
        serving = not self._draining.is_set() and (name == LIVE or await self._lately_worked())
        return _Status.SERVING if serving else _Status.NOT_SERVING

    async def _lately_worked(self) -> bool:
        """All who ask share one probe. One that hangs counts as failed."""
        if self._probe is None or (self._probe.done() and time.monotonic() >= self._stale_at):
            self._probe = asyncio.wrap_future(self._thread.submit(self._check_all))
        if not (probe := self._probe).done():
            await asyncio.wait([probe], timeout=_PROBE_SECONDS)
        return probe.done() and probe.result()

    def _check_all(self) -> bool:
        works = all(service.is_serving() for service in self._services)
        self._stale_at = time.monotonic() + _FRESH_SECONDS
        return works
