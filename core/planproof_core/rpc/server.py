"""A gRPC server with health, reflection, optional TLS and a drain."""

import ipaddress
import socket
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from planproof_core.errors import BadInput
from planproof_core.rpc.client import KEEPALIVE_MS, LARGEST_MESSAGE
from planproof_core.rpc.handlers import Answerer, Service
from planproof_core.rpc.tls import Identity, own_plain_addresses

__all__ = ["LOOPBACK", "MOST_CALLS", "Server", "Service", "is_loopback"]

LOOPBACK = "127.0.0.1"
MOST_CALLS = 256
_LARGEST_OPEN_REQUEST = 4 * 2**20  # bytes, on a port where no call needs the control token
_HEALTH_THREADS, _REFUSAL_THREADS = 16, 1  # an open reflection stream holds one of health's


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
        self._health = health.HealthServicer()
        self._answerers: list[Answerer] = []
        self._refusers = ThreadPoolExecutor(_REFUSAL_THREADS, "refusal")
        options = [
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port
            ("grpc.max_receive_message_length", LARGEST_MESSAGE if control else _LARGEST_OPEN_REQUEST),
            ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
        ]
        if connection_age:
            options.append(("grpc.max_connection_age_ms", max(1, round(1000 * connection_age))))
        self._server = grpc.server(ThreadPoolExecutor(_HEALTH_THREADS, "health"), options=options)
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

    def start(self, services: Sequence[Service], most_calls: int = MOST_CALLS) -> None:
        """Each service holds `most_calls`, being worked on or waiting for a thread, and refuses more."""
        self._answerers = [Answerer(service, self._control_hash, most_calls, self._refusers) for service in services]
        self._server.add_generic_rpc_handlers(self._answerers)
        names = [service.descriptor.full_name for service in services]
        for name in names:
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        self._server.start()
        if self._plain:
            own_plain_addresses.add(self.address)

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those under way `grace` seconds to end."""
        self._health.enter_graceful_shutdown()
        self._server.stop(grace).wait()
        own_plain_addresses.discard(self.address)
        self._refusers.shutdown(wait=False)
        for answerer in self._answerers:
            answerer.close()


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
