"""A gRPC server with health, reflection, optional TLS and a drain."""

import asyncio
import ipaddress
import threading
import time
from collections.abc import Sequence
from types import SimpleNamespace

from google.rpc import code_pb2
from google.rpc.status_pb2 import Status
from grpc_reflection.v1alpha import reflection, reflection_pb2

from planproof_core.rpc import health
from planproof_core.rpc.client import LARGEST_MESSAGE
from planproof_core.rpc.defaults import MOST_CALLS
from planproof_core.rpc.handlers import Answerer, Method, Service
from planproof_core.rpc.http2.call import Call, Caller
from planproof_core.rpc.http2.connection import Port
from planproof_core.rpc.http2.listener import EVERY_ADDRESS, accept, listen
from planproof_core.rpc.loop import run_on_loop
from planproof_core.rpc.tls import Credentials, Identity, own_plain_addresses

__all__ = ["LOOPBACK", "Caller", "Server", "Service", "is_loopback"]

LOOPBACK = "127.0.0.1"
_REFLECTION = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]
_REFLECTION_PAUSE = 0.002  # seconds for each request, since one stream may bring any number for one fee
_NO_SUCH_METHOD = Status(code=code_pb2.UNIMPLEMENTED, message="This port has no such method.")


class Server:
    """Takes its port when made (0: any free one), and answers once started.

    After `connection_age` seconds (0: never) a client is asked to connect again, which makes it look for new
    replicas. Its calls under way go on.
    """

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = 0,
        *,
        control_hash: str = "",
        control: bool = False,
        identity: Identity | None = None,
        connection_age: float = 0.0,
    ) -> None:
        self._control_hash = control_hash
        self._credentials = Credentials(identity) if identity else None
        self._answerers: list[Answerer] = []
        self._contracts: list[str] = []  # their full names
        self._methods: dict[bytes, Method] = {}
        self._draining = threading.Event()
        self._chores: list[asyncio.Task[None]] = []
        if control:
            self._port = Port(self._begin, LARGEST_MESSAGE, most_calls=1_000, age=connection_age, grace=0.0)
        else:  # the grace is longer than any turn
            self._port = Port(self._begin, 4 * 2**20, most_calls=100, age=connection_age, grace=180.0)
        self._sockets = listen(host, port)
        self.port: int = self._sockets[0].getsockname()[1]
        reachable = LOOPBACK if host in EVERY_ADDRESS else f"[{host}]" if ":" in host else host
        self.address = f"{reachable}:{self.port}"

    def start(
        self, services: Sequence[Service], most_calls: int = MOST_CALLS, speaks_for: Sequence["Server"] = ()
    ) -> None:
        """Each service holds `most_calls`, being worked on or waiting, and refuses more.

        Health checks are about these services, and those of the servers that this one `speaks_for`.
        """
        self._answerers = [Answerer(service, self._control_hash, most_calls) for service in services]
        self._contracts = [service.descriptor.full_name for service in services]
        servers = self, *speaks_for
        names = [name for server in servers for name in server._contracts]
        checks = health.Health(names, lambda: all(server.is_serving() for server in servers), self._draining)
        standard = _standard_services(self._contracts, checks)
        self._answerers += [Answerer(service, "", MOST_CALLS) for service in standard]
        for answerer in self._answerers:
            self._methods |= answerer.methods
        run_on_loop(self._open())
        if self._credentials is None:
            own_plain_addresses.add(self.address)

    def is_serving(self) -> bool:
        return all(answerer.is_serving() for answerer in self._answerers)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those under way `grace` seconds to end."""
        self._draining.set()
        run_on_loop(self._close(time.monotonic() + grace))
        own_plain_addresses.discard(self.address)
        for answerer in self._answerers:
            answerer.threads.shutdown(wait=False)

    def _begin(self, call: Call, headers: dict[bytes, bytes]) -> None:
        if method := self._methods.get(headers.get(b":path", b"")):
            method.begin(call, headers.get(b"authorization", b""))
        else:  # later, since what was read with it may already have closed the stream
            asyncio.get_running_loop().call_soon(call.finish, _NO_SUCH_METHOD)

    async def _open(self) -> None:
        accepting = (accept(listener, self._port, self._credentials) for listener in self._sockets)
        self._chores = list(map(asyncio.create_task, (*accepting, self._watch_lobby())))

    async def _watch_lobby(self) -> None:
        while True:
            await asyncio.sleep(0.05)  # often, so that a burst of calls is not cancelled all at once
            self._port.lobby.end_overdue()

    async def _close(self, deadline: float) -> None:
        for chore in self._chores:
            chore.cancel()
        await asyncio.gather(*self._chores, return_exceptions=True)
        for listener in self._sockets:
            listener.close()
        while self._port.connections:
            for connection in list(self._port.connections):
                (connection.drain if time.monotonic() < deadline else connection.abort)()
            await asyncio.sleep(0.005)
        self._port.closed = True


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _standard_services(names: list[str], checks: health.Health) -> list[Service]:
    describe = reflection.ReflectionServicer([*names, health.CONTRACT.full_name, _REFLECTION.full_name])

    def reflect(request: object, caller: Caller) -> object:
        time.sleep(_REFLECTION_PAUSE)
        return next(describe.ServerReflectionInfo([request], caller))

    return [
        # Apart, since watchers stay and would use up the places of checks.
        Service(health.CONTRACT, SimpleNamespace(Check=checks.Check), control=False, threads=MOST_CALLS, earns=False),
        Service(health.CONTRACT, SimpleNamespace(Watch=checks.Watch), control=False, most_calls=32, earns=False),
        Service(_REFLECTION, SimpleNamespace(ServerReflectionInfo=reflect), control=False, threads=1, earns=False),
    ]
