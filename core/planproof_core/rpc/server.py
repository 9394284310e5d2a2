"""A grpc.aio server with health, reflection, optional TLS and a drain, for use from ordinary threads."""

import asyncio
import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Coroutine, Sequence
from types import SimpleNamespace
from typing import Any, TypeVar

import grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from planproof_core.errors import BadInput
from planproof_core.rpc import health
from planproof_core.rpc.client import LARGEST_MESSAGE
from planproof_core.rpc.defaults import MOST_CALLS
from planproof_core.rpc.half_open import HalfOpenCalls
from planproof_core.rpc.handlers import Caller, Service, ServiceHandler
from planproof_core.rpc.tls import CertificateFiles, own_plain_addresses, server_credentials

__all__ = ["LOOPBACK", "Caller", "Server", "Service", "is_loopback"]

LOOPBACK = "127.0.0.1"
_REFLECTION = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]
_REFLECTION_V1 = "grpc.reflection.v1.ServerReflection"  # its messages are those of v1alpha, which grpcio brings
_MOST_STANDARD_CALLS = 10_000  # of health and of reflection. Each client that checks health keeps one open
_AGE_JITTER = 1.1  # gRPC spreads connections' ages by a tenth either way
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share a busy port
    "grpc.enable_channelz": 0,
    "grpc.server_handshake_timeout_ms": 10_000,
    "grpc.max_metadata_size": 32 * 2**10,
    "grpc.absolute_max_metadata_size": 32 * 2**10,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 500,  # by default a client's keepalive would end its connection
    # We count calls ourselves. By default gRPC drops any client's at random during another's burst.
    "grpc.server.max_pending_requests": 100_000,
    "grpc.server.max_pending_requests_hard_limit": 100_000,
    "grpc.http.overload_protection": 0,
}
_AGENT_OPTIONS = {
    "grpc.max_receive_message_length": 4 * 2**20,
    "grpc.max_concurrent_streams": 100,
    "grpc.max_connection_age_grace_ms": 180_000,  # longer than any turn
}
_CONTROL_OPTIONS = {"grpc.max_receive_message_length": LARGEST_MESSAGE, "grpc.max_concurrent_streams": 1_000}
T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
_THREAD = "planproof-rpc"

# Our handlers log their own errors. gRPC would add one for each client that leaves mid-reply, or quote a damaged call.
logging.getLogger("grpc._cython.cygrpc").addFilter(lambda record: record.threadName != _THREAD)


class Server:
    """Takes its port when made (0: any free one), and answers once started.

    By `connection_age` seconds (0: never) a client is asked to connect again, which makes it look for new replicas.
    Its calls under way go on.
    """

    def __init__(
        self,
        host: str = LOOPBACK,
        port: int = 0,
        *,
        control_hash: str = "",
        control: bool = False,
        identity: CertificateFiles | None = None,
        connection_age: float = 0.0,
    ) -> None:
        self._control_hash = control_hash
        self._credentials = server_credentials(identity) if identity else None
        self._half_open = HalfOpenCalls()
        self._handlers: list[ServiceHandler] = []  # none until it is started
        self._health = health.Health()
        options = _OPTIONS | (_CONTROL_OPTIONS if control else _AGENT_OPTIONS)
        if connection_age:
            options["grpc.max_connection_age_ms"] = max(1, int(1000 * connection_age / _AGE_JITTER))
        named = f"[{host}]" if ":" in host else host
        try:
            # gRPC does not say why it cannot bind, and is content with any one of a name's addresses.
            family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            socket.create_server(address, family=family).close()
            self._server, self.port = run_on_loop(self._bind(f"{named}:{port}", options))
        except (OSError, UnicodeError, RuntimeError) as error:
            cause = str(getattr(error, "strerror", None) or error).split(" (while")[0].rstrip(".")
            raise BadInput(f"Cannot listen on {host}:{port}: {cause}. Choose another port.") from None
        self.address = f"{LOOPBACK if host in ('0.0.0.0', '::') else named}:{self.port}"

    def start(
        self, services: Sequence[Service], most_calls: int = MOST_CALLS, speaks_for: Sequence["Server"] = ()
    ) -> None:
        """Each service holds `most_calls`, being worked on or waiting, and refuses more.

        Health checks are about these services, and those of the servers that this one `speaks_for`.
        """
        own = [ServiceHandler(service, most_calls, self._control_hash, self._half_open) for service in services]
        for handler in (*own, *(handler for server in speaks_for for handler in server._handlers)):
            self._health.add(handler)
        standard = Service(health.CONTRACT, self._health, control=False), _reflection(services)
        self._handlers = own + [ServiceHandler(each, _MOST_STANDARD_CALLS, "", self._half_open) for each in standard]
        routes = {handler.service.descriptor.full_name: handler.methods() for handler in self._handlers}
        routes[_REFLECTION_V1] = routes[_REFLECTION.full_name]
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(*each) for each in routes.items()])
        run_on_loop(self._server.start())
        if self._credentials is None:
            own_plain_addresses.add(self.address)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those under way `grace` seconds to end."""
        if not self._handlers:
            self.start([])  # gRPC gives back the port only of a server that has run
        run_on_loop(self._drain(grace))
        own_plain_addresses.discard(self.address)
        for handler in self._handlers:
            handler.threads.shutdown(wait=False)

    async def _bind(self, address: str, options: dict[str, int]) -> tuple[grpc.aio.Server, int]:
        server = grpc.aio.server(options=list(options.items()))
        if self._credentials is None:
            return server, server.add_insecure_port(address)
        return server, server.add_secure_port(address, self._credentials)

    async def _drain(self, grace: float) -> None:
        self._health.drain()
        self._half_open.drain()
        await self._server.stop(grace)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _reflection(services: Sequence[Service]) -> Service:
    contracts = *(service.descriptor for service in services), health.CONTRACT, _REFLECTION
    stock = reflection.ReflectionServicer([contract.full_name for contract in contracts])

    async def reflect(request: Any, caller: Caller) -> Any:
        return next(stock.ServerReflectionInfo([request], caller))

    return Service(_REFLECTION, SimpleNamespace(ServerReflectionInfo=reflect), control=False)


def run_on_loop(work: Coroutine[Any, Any, T]) -> T:
    """Waits in this thread for `work`. A process's servers share one loop, so nothing that runs on it may block."""
    global _loop
    with _starting:
        if _loop is None:
            _loop = _new_loop()
            threading.Thread(target=_loop.run_forever, name=_THREAD, daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loop).result()


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()
