"""A gRPC server with health, reflection, the control-token check, typed errors and a drain."""

import logging
import socket
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from planproof_core.errors import BadInput, Fault, PlanproofError
from planproof_core.rpc.client import LARGEST_MESSAGE
from planproof_core.rpc.status import to_status
from planproof_core.rpc.tokens import check_control

LOOPBACK = "127.0.0.1"
_LARGEST_OPEN_REQUEST = 4 * 2**20  # bytes, on a port where no call needs the control token
_WORKERS = 32
_log = logging.getLogger("planproof")


@dataclass(frozen=True)
class Service:
    """A contract and the object that has a method for each of its RPCs, taking `(request, context)`.

    A method raises a PlanproofError to refuse a call. One that streams its replies is a generator.
    """

    descriptor: ServiceDescriptor
    servicer: object
    control: bool  # whether calls need the control token


class Server:
    """Takes its port when made (0: any free one), and answers once started."""

    def __init__(self, host: str = LOOPBACK, port: int = 0, *, control_hash: str = "", control: bool = False) -> None:
        self._control_hash = control_hash
        self._health = health.HealthServicer()
        options = [
            ("grpc.so_reuseport", 0),  # or a second server would silently share the port
            ("grpc.max_receive_message_length", LARGEST_MESSAGE if control else _LARGEST_OPEN_REQUEST),
        ]
        self._server = grpc.server(ThreadPoolExecutor(_WORKERS), options=options)
        bracketed = f"[{host}]" if ":" in host else host
        _check_port(host, port)
        try:
            self.port = self._server.add_insecure_port(f"{bracketed}:{port}")
        except RuntimeError:
            raise BadInput(f"Cannot listen on {bracketed}:{port}. Choose another port.") from None
        reachable = LOOPBACK if host in ("0.0.0.0", "::") else bracketed
        self.address = f"{reachable}:{self.port}"

    def start(self, services: Sequence[Service]) -> None:
        names = [service.descriptor.full_name for service in services]
        for name, service in zip(names, services, strict=True):
            handlers = {method.name: self._handler(service, method) for method in service.descriptor.methods}
            self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, handlers)])
            self._health.set(name, health_pb2.HealthCheckResponse.SERVING)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], self._server)
        self._server.start()

    def stop(self, grace: float = 10.0) -> None:
        """Refuse new calls, and give those under way `grace` seconds to end."""
        self._health.enter_graceful_shutdown()
        self._server.stop(grace).wait()

    def _handler(self, service: Service, method: MethodDescriptor) -> "grpc.RpcMethodHandler[Any, Any]":
        answer: Callable[..., Any] = getattr(service.servicer, method.name)

        def admit(context: grpc.ServicerContext) -> None:
            if service.control:
                check_control(context.invocation_metadata(), self._control_hash)

        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            try:
                admit(context)
                return answer(request, context)
            except Exception as error:
                _refuse(context, method, error)

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            try:
                admit(context)
                yield from answer(request, context)
            except Exception as error:
                _refuse(context, method, error)

        read = GetMessageClass(method.input_type).FromString
        write = GetMessageClass(method.output_type).SerializeToString
        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(streaming, read, write)
        return grpc.unary_unary_rpc_method_handler(unary, read, write)


def _refuse(context: grpc.ServicerContext, method: MethodDescriptor, error: Exception) -> NoReturn:
    if not isinstance(error, PlanproofError):
        # An unexpected error's own text may quote a hidden number, so neither the caller nor the log gets it.
        frames = "".join(traceback.format_tb(error.__traceback__))
        _log.error("%s raised %s\n%s", method.full_name, type(error).__name__, frames)
        error = Fault("The server failed unexpectedly. Its log says where.")
    context.abort_with_status(to_status(error))


def _check_port(host: str, port: int) -> None:
    """gRPC reports a busy port with a log line of its own and no cause, so ask the system first."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0].rstrip(".")
        raise BadInput(f"Cannot listen on {host}:{port}: {cause}. Choose another port.") from None
