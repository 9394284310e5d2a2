"""How a server answers one service's calls: on threads of its own, up to a limit, counted and logged."""

import logging
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from planproof_core.errors import Fault, Overloaded, PlanproofError, TimedOut, Unavailable
from planproof_core.rpc import metrics
from planproof_core.rpc.logs import log
from planproof_core.rpc.status import to_status
from planproof_core.rpc.tokens import check_control

THREADS = 32


@dataclass(frozen=True)
class Service:
    """A contract and the object that has a method for each of its RPCs, taking `(request, context)`.

    A method raises a PlanproofError to refuse a call. One that streams its replies is a generator.
    """

    descriptor: ServiceDescriptor
    servicer: object
    control: bool  # whether calls need the control token
    threads: int = THREADS
    most_calls: int | None = None  # if fewer than its server allows


class Answerer(grpc.GenericRpcHandler):
    """gRPC's own limit on calls would refuse health checks too, and its one pool would let proofs starve turns.

    Refusals run on `spare`, where nothing waits.
    """

    def __init__(self, service: Service, control_hash: str, most_calls: int, spare: ThreadPoolExecutor) -> None:
        name = service.descriptor.full_name
        self._most_calls = min(most_calls, service.most_calls or most_calls)
        self._workers = _Workers(service.threads, service.descriptor.name)
        self._handlers = {}
        for descriptor in service.descriptor.methods:
            method = _Method(service, descriptor, control_hash)
            self._handlers[f"/{name}/{descriptor.name}"] = method.handler(self._workers), method.refusal(spare)
        metrics.CALLS_HELD.labels(service.descriptor.name).set_function(self._workers.held.__len__)

    def service(self, handler_call_details: grpc.HandlerCallDetails) -> "grpc.RpcMethodHandler[Any, Any] | None":
        """Runs on the one thread that accepts calls."""
        handlers = self._handlers.get(handler_call_details.method)
        if handlers is None:
            return None
        answer, refuse = handlers
        return answer if len(self._workers.held) < self._most_calls else refuse

    def close(self) -> None:
        self._workers.shutdown(wait=False)


class _Workers(ThreadPoolExecutor):
    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads, name)
        self.held: set[Future[Any]] = set()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        call = super().submit(fn, *args, **kwargs)
        self.held.add(call)
        call.add_done_callback(self.held.discard)
        return call


class _Method:
    def __init__(self, service: Service, descriptor: MethodDescriptor, control_hash: str) -> None:
        self._descriptor = descriptor
        self._answer: Callable[..., Any] = getattr(service.servicer, descriptor.name)
        self._control_hash = control_hash if service.control else None
        self._labels = service.descriptor.name, descriptor.name
        self._name = "/".join(self._labels)
        self._answered = metrics.CALLS.labels(*self._labels, "OK")
        self._seconds = metrics.CALL_SECONDS.labels(*self._labels)
        self._logged_in: dict[str, int] = {}  # by status, the second in which a refusal was last logged

    def handler(self, workers: ThreadPoolExecutor) -> "grpc.RpcMethodHandler[Any, Any]":
        def unary(request: Any, context: grpc.ServicerContext) -> Any:
            started = time.perf_counter()
            try:
                self._admit(context)
                reply = self._answer(request, context)
            except Exception as error:
                self._refuse(context, error, started)
            self._count(started)
            return reply

        def streaming(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            started = time.perf_counter()
            try:
                self._admit(context)
                yield from self._answer(request, context)
            except Exception as error:
                self._refuse(context, error, started)
            self._count(started)

        read = GetMessageClass(self._descriptor.input_type).FromString
        write = GetMessageClass(self._descriptor.output_type).SerializeToString
        if self._descriptor.server_streaming:
            return grpc.unary_stream_rpc_method_handler(_on(workers, streaming), read, write)
        return grpc.unary_unary_rpc_method_handler(_on(workers, unary), read, write)

    def refusal(self, spare: ThreadPoolExecutor) -> "grpc.RpcMethodHandler[Any, Any]":
        def refuse(_: object, context: grpc.ServicerContext) -> NoReturn:
            self._refuse(context, Overloaded("The server has all the calls that it can hold. Send this one again."))

        # Declared as streaming so that gRPC does not wait for the request first.
        return grpc.stream_unary_rpc_method_handler(_on(spare, refuse))

    def _admit(self, context: grpc.ServicerContext) -> None:
        if self._control_hash is not None:
            check_control(context.invocation_metadata(), self._control_hash)

    def _count(self, started: float) -> None:
        seconds = time.perf_counter() - started
        self._answered.inc()
        self._seconds.observe(seconds)
        log(logging.DEBUG, "answered", method=self._name, seconds=seconds)

    def _refuse(self, context: grpc.ServicerContext, error: Exception, started: float | None = None) -> NoReturn:
        if isinstance(error, PlanproofError):
            self._log_refusal(error)
        else:  # its own text may quote a hidden number, so neither the caller nor the log gets it
            frames = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(error.__traceback__)]
            log(logging.ERROR, "failed", method=self._name, error=type(error).__name__, frames=frames)
            error = Fault("The server failed unexpectedly. Its log says where.")
        metrics.CALLS.labels(*self._labels, error.status).inc()
        if started is not None:
            self._seconds.observe(time.perf_counter() - started)
        context.abort_with_status(to_status(error))

    def _log_refusal(self, error: PlanproofError) -> None:
        """At most once a second for each status, so that a flood of calls makes no flood of lines."""
        second = int(time.monotonic())
        if self._logged_in.get(error.status) == second:
            return
        self._logged_in[error.status] = second
        if isinstance(error, Unavailable | Overloaded | TimedOut):  # others' sentences may quote the request
            log(logging.WARNING, "refused", method=self._name, code=error.status, cause=str(error))
        else:
            level = logging.ERROR if isinstance(error, Fault) else logging.INFO
            log(level, "refused", method=self._name, code=error.status)


def _on(threads: ThreadPoolExecutor, behaviour: Any) -> Any:
    behaviour.experimental_thread_pool = threads  # as gRPC's own health service does it
    return behaviour
