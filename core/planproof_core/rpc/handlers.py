"""How a server answers one service's calls: within its limits, counted and logged.

A call goes through four stages, and what it holds in one never keeps other calls from the rest:

1. It waits in the lobby for its request. A call with the control token is trusted, and waits outside.
2. It takes one of its service's places, and one of its game's open calls, or is refused.
3. It is worked on, when its game and one of its service's threads are free.
4. It gives up its place. It stays one of its game's open calls until the client has taken the reply.
"""

import logging
import random
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from planproof_core.errors import BadInput, Fault, Overloaded, PlanproofError, TimedOut, Unavailable
from planproof_core.rpc import metrics
from planproof_core.rpc.budgets import Budgets, rest_after
from planproof_core.rpc.lobby import Lobby
from planproof_core.rpc.logs import log
from planproof_core.rpc.status import to_status
from planproof_core.rpc.tokens import check_control

THREADS = 32
_STALLED_SECONDS = 10.0  # for which a full service has finished no call
_PROMPT_REFUSALS = 20  # a second, of each kind
_LATE_REFUSAL_SECONDS = 0.5


@dataclass(frozen=True)
class Service:
    """A contract and the object that has a method for each RPC that it offers, taking `(request, context)`.

    A method raises a PlanproofError to refuse a call. One that streams its replies is a generator.
    """

    descriptor: ServiceDescriptor
    servicer: object
    control: bool  # whether calls need the control token
    threads: int = THREADS  # calls that are worked on at once
    most_calls: int | None = None  # if fewer than its server allows
    budgets: Budgets | None = None  # for a contract whose every request has a `game_token`
    works: Callable[[], bool] | None = None  # whether what it depends on can serve a call now
    faces_agents: bool = False  # a flood of refused calls is then slowed down, which between services would spread it


class Answerer:
    """One service's handlers and its places. gRPC's own limit on calls would refuse health checks too."""

    def __init__(self, service: Service, control_hash: str, most_calls: int, lobby: Lobby) -> None:
        self.service = service
        self.most_calls = min(most_calls, service.most_calls or most_calls)
        self._held = 0
        self._moved_at = time.monotonic()
        self._lock = threading.Lock()
        self._threads: SimpleQueue[None] = SimpleQueue()  # a semaphore, at a tenth of threading's cost
        for _ in range(service.threads):
            self._threads.put(None)
        self.handlers = {
            method.name: _Method(self, method, control_hash, lobby).handler()
            for method in service.descriptor.methods
            if hasattr(service.servicer, method.name)
        }
        metrics.CALLS_HELD.labels(service.descriptor.name).set_function(lambda: self._held)

    def is_serving(self) -> bool:
        if self.service.works is None:
            return True
        stalled = self._held >= self.most_calls and time.monotonic() - self._moved_at > _STALLED_SECONDS
        return not stalled and self.service.works()

    def take_place(self) -> None:
        with self._lock:
            if self._held >= self.most_calls:
                raise Overloaded("The server has all the calls that it can hold. Send this one again.")
            self._held += 1
            self._moved_at = time.monotonic()

    def leave_place(self) -> None:
        with self._lock:
            self._held -= 1

    def take_thread(self, context: grpc.ServicerContext) -> None:
        """A call whose caller has left in the meantime is dropped, so that a backlog drains quickly."""
        waited = self._threads.empty()
        self._threads.get()
        if waited and not context.is_active():
            self._threads.put(None)
            raise TimedOut("The caller left while its call waited for a thread.")

    def leave_thread(self) -> None:
        self._threads.put(None)


class _Method:
    def __init__(self, answerer: Answerer, descriptor: MethodDescriptor, control_hash: str, lobby: Lobby) -> None:
        self._answerer, self._service = answerer, answerer.service
        self._descriptor = descriptor
        self._answer: Callable[..., Any] = getattr(self._service.servicer, descriptor.name)
        self._control_hash = control_hash
        self._lobby = lobby
        self._read = GetMessageClass(descriptor.input_type).FromString
        self._labels = self._service.descriptor.name, descriptor.name
        self._name = "/".join(self._labels)
        self._answered = metrics.CALLS.labels(*self._labels, "OK")
        self._seconds = metrics.CALL_SECONDS.labels(*self._labels)
        self._refusals: dict[str, tuple[int, int]] = {}  # by status: the latest second with any, and how many

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        """Requests are declared as streams, so that gRPC leaves the waiting for them to us."""
        write = GetMessageClass(self._descriptor.output_type).SerializeToString
        if self._descriptor.server_streaming:
            return grpc.stream_stream_rpc_method_handler(self._streaming, None, write)
        return grpc.stream_unary_rpc_method_handler(self._unary, None, write)

    def _unary(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Any:
        rest = 0.0
        try:
            encoded = self._receive(requests, context)
            rest = rest_after(len(encoded or b"")) if self._service.faces_agents else 0.0
            return self._admit(self._parse(encoded), context, rest)
        except Exception as error:
            encoded, refusal = None, self._refusal(error, context)
        return self._refuse(context, refusal, rest)

    def _admit(self, request: Any, context: grpc.ServicerContext, rest: float) -> Any:
        if request is None:
            raise BadInput("The call has no request.")
        self._answerer.take_place()
        try:
            if (budgets := self._service.budgets) is None:
                return self._work(request, context)
            account = budgets.open(request.game_token)
            try:
                while rest and (wait := budgets.admit_large(account, rest)):
                    _wait_while_wanted(context, wait)
                return budgets.work(account, self._work, request, context)
            finally:
                if not context.add_callback(lambda: budgets.close(account)):
                    budgets.close(account)
        finally:
            self._answerer.leave_place()

    def _work(self, request: Any, context: grpc.ServicerContext) -> Any:
        self._answerer.take_thread(context)
        started = time.perf_counter()
        try:
            reply = self._answer(request, context)
        finally:
            self._answerer.leave_thread()
            self._seconds.observe(seconds := time.perf_counter() - started)
        self._count(seconds)
        return reply

    def _streaming(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> Iterator[Any]:
        """Reflection alone streams its requests, and each is answered as a call of its own."""
        try:
            while (request := self._parse(self._receive(requests, context))) is not None:
                self._answerer.take_place()
                try:
                    yield from self._stream([request] if self._descriptor.client_streaming else request, context)
                finally:
                    self._answerer.leave_place()
                if not self._descriptor.client_streaming:
                    return
        except Exception as error:
            self._refuse(context, self._refusal(error, context))

    def _stream(self, request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        self._answerer.take_thread(context)
        started = time.perf_counter()
        try:
            for reply in self._answer(request, context):
                with self._waiting_for_client(context):
                    yield reply
        finally:
            self._answerer.leave_thread()
            self._seconds.observe(seconds := time.perf_counter() - started)
        self._count(seconds)

    def _receive(self, requests: Iterator[bytes], context: grpc.ServicerContext) -> bytes | None:
        """The next request, or None if there is no more. The token comes first, so a stranger's is never read."""
        if self._service.control:
            check_control(context.invocation_metadata(), self._control_hash)
        with self._waiting_for_client(context):
            return next(requests, None)

    def _parse(self, encoded: bytes | None) -> Any:
        try:
            return None if encoded is None else self._read(encoded)
        except DecodeError:
            raise BadInput(f"The request is not a {self._descriptor.input_type.full_name}.") from None

    def _waiting_for_client(self, context: grpc.ServicerContext) -> AbstractContextManager[None]:
        return nullcontext() if self._service.control else self._lobby.waiting(context.cancel)

    def _count(self, seconds: float) -> None:
        self._answered.inc()
        log(logging.DEBUG, "answered", method=self._name, seconds=seconds)

    def _refusal(self, error: Exception, context: grpc.ServicerContext) -> PlanproofError:
        """What the caller is told. It has no traceback, whose frames would keep a large request in memory."""
        if isinstance(error, PlanproofError):
            error.__context__ = None
            return error.with_traceback(None)
        if isinstance(error, grpc.RpcError) and not context.is_active():
            return TimedOut("The call was ended before its request came.")
        # Its own text may quote a hidden number, so neither the caller nor the log gets it.
        frames = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        log(logging.ERROR, "failed", method=self._name, error=type(error).__name__, frames=frames)
        return Fault("The server failed unexpectedly. Its log says where.")

    def _refuse(self, context: grpc.ServicerContext, error: PlanproofError, rest: float = 0.0) -> NoReturn:
        """A flood of calls makes no flood of log lines, and a client that calls again at once is kept waiting.

        So is one whose request was large, for its `rest`.
        """
        metrics.CALLS.labels(*self._labels, error.status).inc()
        second = int(time.monotonic())
        latest, count = self._refusals.get(error.status, (0, 0))
        count = count + 1 if latest == second else 1
        self._refusals[error.status] = second, count
        if count == 1:
            self._log_refusal(error)
        late = max(rest, _LATE_REFUSAL_SECONDS * (count > _PROMPT_REFUSALS))
        if late and self._service.faces_agents and context.is_active():
            with self._lobby.waiting((crowded_out := threading.Event()).set):
                crowded_out.wait(late * random.uniform(1.0, 1.5))  # or a flood would come back all at once
        context.abort_with_status(to_status(error))

    def _log_refusal(self, error: PlanproofError) -> None:
        if isinstance(error, Unavailable | Overloaded | TimedOut):  # others' sentences may quote the request
            log(logging.WARNING, "refused", method=self._name, code=error.status, cause=str(error))
        else:
            level = logging.ERROR if isinstance(error, Fault) else logging.INFO
            log(level, "refused", method=self._name, code=error.status)


def _wait_while_wanted(context: grpc.ServicerContext, seconds: float) -> None:
    ended = threading.Event()
    if not context.add_callback(ended.set) or ended.wait(seconds):
        raise TimedOut("The caller left while its call waited.")
