"""A gRPC server with health, reflection, optional TLS and a drain."""

import ipaddress
import socket
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import grpc
from grpc_reflection.v1alpha import reflection, reflection_pb2

from planproof_core.errors import BadInput
from planproof_core.rpc import health
from planproof_core.rpc.client import KEEPALIVE_MS, LARGEST_MESSAGE, LEAN_OPTIONS
from planproof_core.rpc.defaults import MOST_CALLS
from planproof_core.rpc.handlers import Answerer, Service
from planproof_core.rpc.lobby import Lobby
from planproof_core.rpc.tls import Identity, own_plain_addresses

__all__ = ["LOOPBACK", "Server", "Service", "is_loopback"]

LOOPBACK = "127.0.0.1"
_LARGEST_OPEN_REQUEST = 4 * 2**20  # bytes, on a port where no call needs the control token
_REFLECTION = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"]
_MOST_THREADS = 10**6  # made as needed: the lobby and each service's places bound how many are ever kept waiting
_OPTIONS = (
    *LEAN_OPTIONS,
    ("grpc.so_reuseport", 0),  # or a second server would silently share the port
    ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ("grpc.server_handshake_timeout_ms", 10_000),  # ends a connection that never speaks
)
_OPEN_PORT_OPTIONS = (
    ("grpc.max_receive_message_length", _LARGEST_OPEN_REQUEST),
    ("grpc.http2.bdp_probe", 0),  # keeps the window small, and so what a call can make us buffer before it is read
    ("grpc.max_concurrent_streams", 100),  # fewer than the lobby's places, so one connection crowds nobody out
    ("grpc.max_connection_age_grace_ms", 180_000),  # longer than any turn; then replies that nobody took are dropped
)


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
        self._answerers: list[Answerer] = []
        self._lobby = Lobby()
        self._draining, self._stopped = threading.Event(), threading.Event()
        limits = [("grpc.max_receive_message_length", LARGEST_MESSAGE)] if control else _OPEN_PORT_OPTIONS
        options = [*_OPTIONS, *limits]
        if connection_age:
            options.append(("grpc.max_connection_age_ms", max(1, round(1000 * connection_age))))
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "call")
        self._server = grpc.server(self._threads, options=options)
        bracketed = f"[{host}]" if ":" in host else host
        _check_port(host, port)
        try:
            if identity:
                self.port = self._server.add_secure_port(f"{bracketed}:{port}", identity.credentials())
            else:
                self.port = self._server.add_insecure_port(f"{bracketed}:{port}")
        except RuntimeError:
            causes = ", or a certificate with an RSA or ECDSA key" if identity else ""
            raise BadInput(f"Cannot listen on {bracketed}:{port}. Choose another port{causes}.") from None
        reachable = LOOPBACK if host in ("0.0.0.0", "::") else bracketed
        self.address = f"{reachable}:{self.port}"
        self._plain = identity is None

    def start(
        self, services: Sequence[Service], most_calls: int = MOST_CALLS, works: Callable[[], bool] | None = None
    ) -> None:
        """Each service holds `most_calls`, being worked on or waiting, and refuses more.

        Health reports `works`, or by default whether these services can serve.
        """
        names = [service.descriptor.full_name for service in services]
        checks = health.Health(names, works or self.is_serving, self._draining)
        described = [*names, health.CONTRACT.full_name, _REFLECTION.full_name]
        standard = (
            # Apart, since watchers stay and would use up the places of checks.
            Service(health.CONTRACT, SimpleNamespace(Check=checks.Check), control=False, threads=MOST_CALLS),
            Service(health.CONTRACT, SimpleNamespace(Watch=checks.Watch), control=False, most_calls=32),
            Service(_REFLECTION, reflection.ReflectionServicer(described), control=False),
        )
        self._answerers = [Answerer(service, self._control_hash, most_calls, self._lobby) for service in services]
        for answerer in (*self._answerers, *(Answerer(service, "", MOST_CALLS, self._lobby) for service in standard)):
            handler = grpc.method_handlers_generic_handler(answerer.service.descriptor.full_name, answerer.handlers)
            self._server.add_generic_rpc_handlers([handler])
        self._server.start()
        threading.Thread(target=self._watch_lobby, name="lobby", daemon=True).start()
        if self._plain:
            own_plain_addresses.add(self.address)

    def is_serving(self) -> bool:
        return all(answerer.is_serving() for answerer in self._answerers)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those under way `grace` seconds to end."""
        self._draining.set()
        self._server.stop(grace).wait()
        self._stopped.set()
        own_plain_addresses.discard(self.address)
        self._threads.shutdown(wait=False)

    def _watch_lobby(self) -> None:
        while not self._stopped.wait(1.0):
            self._lobby.end_overdue()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_port(host: str, port: int) -> None:
    """gRPC reports a busy port with a log line of its own and no cause, so ask the system first."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0].rstrip(".")
        raise BadInput(f"Cannot listen on {host}:{port}: {cause}. Choose another port.") from None
