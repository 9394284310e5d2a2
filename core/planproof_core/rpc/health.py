"""gRPC health, which says whether calls can be served now and not merely whether the process runs."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from planproof_core.errors import NotFound
from planproof_core.rpc.client import Peer
from planproof_core.rpc.http2.call import Caller

CONTRACT = health_pb2.DESCRIPTOR.services_by_name["Health"]
LIVE = "live"  # the service name for a liveness probe: a restart does not mend a database

_Status = health_pb2.HealthCheckResponse
_FRESH_SECONDS = 0.5  # anyone may ask, and a probe may write to the store
_CHECK_SECONDS = 2.0


def is_serving(peer: Peer, seconds: float = _CHECK_SECONDS) -> bool:
    """Whether the server answers in time that it can serve calls."""
    try:
        reply = health_pb2_grpc.HealthStub(peer.channel).Check(health_pb2.HealthCheckRequest(), timeout=seconds)
    except grpc.RpcError:
        return False
    return bool(reply.status == _Status.SERVING)


class Health:
    """The servicer. The empty name and each of `names` are SERVING while `works()`, and LIVE until the drain."""

    def __init__(self, names: Collection[str], works: Callable[[], bool], draining: threading.Event) -> None:
        self._names = {"", LIVE, *names}
        self._works = works
        self._draining = draining
        self._worked, self._stale_at = False, 0.0
        self._probing = threading.Lock()

    def Check(self, request: Any, _: object) -> Any:
        if request.service not in self._names:
            raise NotFound("This server has no such service.")
        return _Status(status=self._status(request.service))

    def Watch(self, request: Any, caller: Caller) -> Iterator[Any]:
        told, draining = None, False
        while caller.is_active():
            if (status := self._status(request.service)) != told:
                told = status
                yield _Status(status=status)
            if draining:
                return
            draining = self._draining.wait(_FRESH_SECONDS)

    def _status(self, name: str) -> Any:
        if name not in self._names:
            return _Status.SERVICE_UNKNOWN
        serving = not self._draining.is_set() and (name == LIVE or self._lately_worked())
        return _Status.SERVING if serving else _Status.NOT_SERVING

    def _lately_worked(self) -> bool:
        """One probe runs at a time. While that one hangs, the others have their answer."""
        if not self._probing.acquire(timeout=_CHECK_SECONDS):
            return False
        try:
            if time.monotonic() >= self._stale_at:
                self._worked = self._works()
                self._stale_at = time.monotonic() + _FRESH_SECONDS
            return self._worked
        finally:
            self._probing.release()
