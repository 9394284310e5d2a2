"""The grpc.aio handlers that run a servicer's methods: within its limits, counted and logged.

Every method is registered as if its requests were streamed. gRPC then hands over a call before its request has come,
so the token can be checked first, and a request that never comes can be given up.
"""

import asyncio
import inspect
import logging
import math
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, aclosing, suppress
from dataclasses import dataclass
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass
from grpc_status import rpc_status

from planproof_core.errors import BadInput, Fault, OverBudget, Overloaded, PlanproofError, TimedOut, Unavailable
from planproof_core.rpc import metrics
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.half_open import HalfOpenCalls
from planproof_core.rpc.logs import log
from planproof_core.rpc.status import to_status
from planproof_core.rpc.tokens import check_control

THREADS = 32
_STALLED_SECONDS = 10.0  # for which a full service has admitted no call
_BUSY_SECONDS = 5.0


class Caller:
    """Unlike gRPC's context, it is safe to use from any thread. `seconds` is the time left until the deadline."""

    def __init__(self, seconds: float | None) -> None:
        self._deadline = math.inf if seconds is None else time.monotonic() + seconds
        self._left: Future[None] = Future()

    def has_left(self) -> bool:
        """Whether the client has stopped waiting for an answer."""
        return self._left.done() or time.monotonic() >= self._deadline

    def time_remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def on_leaving(self, action: Callable[[], object]) -> None:
        self._left.add_done_callback(lambda _: action())

    def leave(self) -> None:
        self._left.cancel()


@dataclass(frozen=True)
class Service:
    """A contract, and the servicer that has a method `(request, caller)` for each RPC that it offers.

    A method runs in a thread unless it is `async`, and raises a PlanproofError to refuse a call. One that streams its
    replies is a generator. Where requests are streamed, each gets one reply, as if it were a call of its own.
    """

    descriptor: ServiceDescriptor
    servicer: object
    control: bool  # whether calls need the control token
    threads: int = THREADS  # calls that are worked on at once
    most_calls: int | None = None  # if fewer than its server allows
    budgets: Budgets | None = None  # for a contract whose every request has a `game_token`
    works: Callable[[], bool] | None = None  # whether what it depends on can serve a call now


class ServiceHandler:
    """One service's threads, its count of the calls that it holds, and a handler for each of its methods."""

    def __init__(self, service: Service, most_calls: int, control_hash: str, half_open: HalfOpenCalls) -> None:
        self.service, self.control_hash, self.half_open = service, control_hash, half_open
        self.threads = ThreadPoolExecutor(service.threads, service.descriptor.name)
        self.most_calls = min(most_calls, service.most_calls or most_calls)
        self.held = 0
        self.admitted_at, self.busy_at = time.monotonic(), -math.inf
        metrics.CALLS_HELD.labels(service.descriptor.name).set_function(lambda: self.held)

    def methods(self) -> dict[str, Any]:
        handlers: dict[str, Any] = {}
        for method in self.service.descriptor.methods:
            if hasattr(self.service.servicer, method.name):
                streams = method.server_streaming
                register = grpc.stream_stream_rpc_method_handler if streams else grpc.stream_unary_rpc_method_handler
                handlers[method.name] = register(_MethodHandler(self, method).handle)
        return handlers

    def is_serving(self) -> bool:
        if self.service.works is None:
            return True
        stalled = self.held >= self.most_calls and time.monotonic() - self.admitted_at > _STALLED_SECONDS
        return not stalled and self.service.works()

    def has_room(self) -> bool:
        """Whether it has lately refused no call because it, or a service behind it, was busy."""
        return time.monotonic() - self.busy_at > _BUSY_SECONDS


@dataclass(slots=True)
class _Work:
    """One request, and the time that has been spent on it."""

    request: Any
    context: Any
    caller: Caller
    began_at: float | None = None
    cpu_seconds: float = 0.0


class _MethodHandler:
    def __init__(self, owner: ServiceHandler, descriptor: MethodDescriptor) -> None:
        self._owner, self._service, self._descriptor = owner, owner.service, descriptor
        self._method: Callable[..., Any] = getattr(self._service.servicer, descriptor.name)
        self._is_async = inspect.iscoroutinefunction(self._method) or inspect.isasyncgenfunction(self._method)
        self._request_type = GetMessageClass(descriptor.input_type)
        self._labels = self._service.descriptor.name, descriptor.name
        self._name = "/".join(self._labels)
        self._answered = metrics.CALLS.labels(*self._labels, "OK")
        self._seconds = metrics.CALL_SECONDS.labels(*self._labels)
        self._logged_at: dict[str, int] = {}  # by status, the latest second in which a refusal was logged

    async def handle(self, _: object, context: Any) -> bytes | None:
        try:
            return await self._serve(context)
        except grpc.aio.BaseError:  # the client has gone. gRPC would log any error but this one
            raise asyncio.CancelledError from None
        except Exception as error:
            status = rpc_status.to_status(to_status(self._count_refusal(self._safe_error(error))))
        with suppress(grpc.aio.InternalError):  # likewise
            await context.abort(status.code, status.details, status.trailing_metadata)
        return None

    async def _serve(self, context: Any) -> bytes | None:
        """A request stays one of its game's open calls until the client has taken its reply."""
        if self._service.control:
            check_control(dict(context.invocation_metadata()).get("authorization", ""), self._owner.control_hash)
        if self._descriptor.client_streaming:
            while (message := await self._read(context)) is not grpc.aio.EOF:
                with ExitStack() as until_taken:
                    await context.write(await self._answer(message, context, until_taken))
            return None
        if (message := await self._read(context)) is grpc.aio.EOF:
            raise BadInput("The call has no request, or one that is cut short or wrongly compressed.")
        until_taken = ExitStack()
        context.add_done_callback(lambda _: until_taken.close())
        return await self._answer(message, context, until_taken)

    async def _read(self, context: Any) -> Any:
        if self._service.control:  # an operator may take until its own deadline
            return await context.read()
        return await self._owner.half_open.read(context, streamed=self._descriptor.client_streaming)

    async def _answer(self, message: bytes, context: Any, until_taken: ExitStack) -> bytes | None:
        owner, budgets = self._owner, self._service.budgets
        if owner.held >= owner.most_calls:
            raise Overloaded("The server has all the calls that it can hold. Send this one again.")
        try:
            work = _Work(self._request_type.FromString(message), context, Caller(context.time_remaining()))
        except DecodeError:
            raise BadInput(f"The request is not a {self._descriptor.input_type.full_name}.") from None
        owner.held += 1
        owner.admitted_at = time.monotonic()
        try:
            if budgets is None:
                return await self._run(work)
            until_taken.callback((account := budgets.open(work.request.game_token)).close)
            async with account.one_at_a_time:
                if rest := budgets.rest_left(account):
                    await asyncio.sleep(rest)
                try:
                    return await self._run(work)
                finally:
                    budgets.charge(account, work.cpu_seconds, len(message))
        finally:
            owner.held -= 1
            if work.began_at is not None:
                self._seconds.observe(time.perf_counter() - work.began_at)

    async def _run(self, work: _Work) -> bytes | None:
        """Calls the servicer. Gives its one reply, or writes each of a stream of them."""
        reply = None
        if self._is_async:
            work.began_at = time.perf_counter()
        if self._descriptor.client_streaming or not self._descriptor.server_streaming:
            arguments = work.request, work.caller
            answer = self._method(*arguments) if self._is_async else self._in_thread(work, self._method, *arguments)
            reply = (await answer).SerializeToString()
        elif self._is_async:
            async with aclosing(self._method(work.request, work.caller)) as replies:
                async for each in replies:
                    await work.context.write(each.SerializeToString())
        else:
            replies = await self._in_thread(work, self._method, work.request, work.caller)
            try:
                while (each := await self._in_thread(work, next, replies, None)) is not None:
                    await work.context.write(each.SerializeToString())
            finally:
                work.caller.leave()
                await self._in_thread(work, replies.close)
        self._answered.inc()
        log(logging.DEBUG, "answered", method=self._name, seconds=time.perf_counter() - (work.began_at or 0.0))
        return reply

    async def _in_thread(self, work: _Work, step: Callable[..., Any], *arguments: object) -> Any:
        """If the client leaves, a step that has begun is still waited for, so that it counts against the limits."""

        def run() -> Any:
            if work.began_at is None and work.caller.has_left():
                raise TimedOut("The call ended before it was answered.")
            work.began_at, cpu = work.began_at or time.perf_counter(), time.thread_time()
            try:
                return step(*arguments)
            except BaseException as error:  # a future cannot carry StopIteration, and SystemExit would end the loop
                raise self._safe_error(error) from None
            finally:
                work.cpu_seconds += time.thread_time() - cpu

        try:
            job = self._owner.threads.submit(run)
        except RuntimeError:
            raise Unavailable("The server has stopped.") from None
        try:
            return await asyncio.wrap_future(job)
        except asyncio.CancelledError:
            work.caller.leave()
            with suppress(PlanproofError):
                await asyncio.wrap_future(job)
            raise

    def _safe_error(self, error: BaseException) -> PlanproofError:
        """What the caller is told. An unexpected error's own text may quote a hidden number, so nobody gets it."""
        if isinstance(error, PlanproofError):
            error.__context__ = None
            return error.with_traceback(None)  # whose frames would keep a large request in memory
        frames = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        log(logging.ERROR, "failed", method=self._name, error=type(error).__name__, frames=frames)
        return Fault("The server failed unexpectedly. Its log says where.")

    def _count_refusal(self, error: PlanproofError) -> PlanproofError:
        """Each status is logged once a second at most, so that a flood of calls makes no flood of lines."""
        metrics.CALLS.labels(*self._labels, error.status).inc()
        if isinstance(error, Overloaded) and not isinstance(error, OverBudget):
            self._owner.busy_at = time.monotonic()
        if self._logged_at.get(error.status) != (second := int(time.monotonic())):
            self._logged_at[error.status] = second
            if isinstance(error, Unavailable | Overloaded | TimedOut):  # others' sentences may quote the request
                log(logging.WARNING, "refused", method=self._name, code=error.status, cause=str(error))
            else:
                level = logging.ERROR if isinstance(error, Fault) else logging.INFO
                log(level, "refused", method=self._name, code=error.status)
        return error
