"""How a server answers one service's calls: within its limits, counted and logged.

A call goes through four stages, and what it holds in one never keeps other calls from the rest:

1. It waits in the lobby for its request. A call with the control token is trusted, and waits outside.
2. It takes one of its service's places, and one of its game's open calls, or is refused.
3. It is worked on, when its game and one of its service's threads are free.
4. It gives up its place. It stays one of its game's open calls until the client has taken the reply.
"""

import inspect
import logging
import random
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any, cast

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from planproof_core.errors import BadInput, Denied, Fault, Overloaded, PlanproofError, TimedOut, Unavailable
from planproof_core.rpc import metrics
from planproof_core.rpc.budgets import Account, Budgets, rest_after
from planproof_core.rpc.http2.call import Call
from planproof_core.rpc.logs import log
from planproof_core.rpc.loop import run_on_loop, spawn
from planproof_core.rpc.status import to_status
from planproof_core.rpc.tokens import check_control
from planproof_core.rpc.work import Work

THREADS = 32
_STALLED_SECONDS = 10.0  # for which a full service has finished no call
_PROMPT_REFUSALS = 20  # a second, of each kind
_LATE_REFUSAL_SECONDS = 0.5


@dataclass(frozen=True)
class Service:
    """A contract and the object that has a method for each RPC that it offers, taking `(request, caller)`.

    A method runs in a thread, and raises a PlanproofError to refuse a call. One that streams its replies is a
    generator. Where requests are streamed, each gets one reply, as if it were a call of its own. An `async` method runs
    on the event loop, and takes `(request, work)`.
    """

    descriptor: ServiceDescriptor
    servicer: object
    control: bool  # whether calls need the control token
    threads: int = THREADS  # calls that are worked on at once
    most_calls: int | None = None  # if fewer than its server allows
    budgets: Budgets | None = None  # for a contract whose every request has a `game_token`
    works: Callable[[], bool] | None = None  # whether what it depends on can serve a call now
    faces_agents: bool = False  # a flood of refused calls is then slowed down, which between services would spread it
    earns: bool = True  # whether an answer keeps its connection out of the slow lane


class Answerer:
    """One service's methods, places and threads."""

    def __init__(self, service: Service, control_hash: str, most_calls: int) -> None:
        self.service = service
        self.most_calls = min(most_calls, service.most_calls or most_calls)
        self.threads = ThreadPoolExecutor(service.threads, service.descriptor.name)
        self._held = 0
        self._moved_at = time.monotonic()
        self.methods = {
            f"/{service.descriptor.full_name}/{method.name}".encode(): Method(self, method, control_hash)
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
        if self._held >= self.most_calls:
            raise Overloaded("The server has all the calls that it can hold. Send this one again.")
        self._held += 1
        self._moved_at = time.monotonic()

    def leave_place(self) -> None:
        self._held -= 1


class Method:
    def __init__(self, answerer: Answerer, descriptor: MethodDescriptor, control_hash: str) -> None:
        self._answerer, self._service = answerer, answerer.service
        self._descriptor = descriptor
        self._servicer_method: Callable[..., Any] = getattr(self._service.servicer, descriptor.name)
        self._on_loop = inspect.iscoroutinefunction(self._servicer_method)
        self._streams_replies = descriptor.server_streaming and not descriptor.client_streaming
        self._control_hash = control_hash
        self._read = GetMessageClass(descriptor.input_type).FromString
        self._labels = self._service.descriptor.name, descriptor.name
        self._name = "/".join(self._labels)
        self._answered = metrics.CALLS.labels(*self._labels, "OK")
        self._seconds = metrics.CALL_SECONDS.labels(*self._labels)
        self._refusals: dict[str, tuple[int, int]] = {}  # by status: the latest second with any, and how many

    def begin(self, call: Call, authorization: bytes) -> None:
        """The token comes first, so a stranger's request is never read."""
        try:
            if self._service.control:
                check_control(authorization.decode("latin-1"), self._control_hash)
        except Denied as error:
            spawn(self._refuse(call, error))
        else:
            streamed, trusted = self._descriptor.client_streaming, self._service.control
            call.expect(self._parse, lambda: spawn(self._serve(call)), streamed=streamed, trusted=trusted)

    def _parse(self, encoded: bytes) -> Any:
        try:
            return self._read(encoded)
        except DecodeError:
            raise BadInput(f"The request is not a {self._descriptor.input_type.full_name}.") from None

    async def _serve(self, call: Call) -> None:
        try:
            while await self._serve_request(call):
                pass
            return
        except Exception as error:
            refusal = self._refusal(error)
        await self._refuse(call, refusal)

    async def _serve_request(self, call: Call) -> bool:
        """Gives whether another request may follow."""
        more = self._descriptor.client_streaming
        if (request := await call.receive()) is None:
            if not more:
                raise BadInput("The call has no request.")
            call.finish()
            return False
        work, account, answered = Work(self._answerer.threads), None, False
        try:
            self._answerer.take_place()
            try:
                if (budgets := self._service.budgets) is None:
                    reply = await self._answer(request, call, work)
                else:
                    account = budgets.open(request.game_token)
                    reply = await self._answer_within(budgets, account, request, call, work)
            finally:
                self._answerer.leave_place()
                work.end()
            del request  # it may be large, and the client slow
            if self._service.earns:
                call.wire.earn()
            if self._streams_replies:
                call.finish()
            else:
                await call.send(reply.SerializeToString(), last=not more)
            answered = True
        finally:
            if account:
                account.close()
            self._count(work, answered)  # last, so that no caller waits for it
        return bool(more)

    async def _answer_within(self, budgets: Budgets, account: Account, request: Any, call: Call, work: Work) -> Any:
        async with account.one_at_a_time:
            if rest := budgets.rest_left(account):
                await call.pause(rest)
            try:
                return await self._answer(request, call, work)
            finally:
                budgets.charge(account, work.cpu_seconds, call.request_bytes)

    def _answer(self, request: Any, call: Call, work: Work) -> Awaitable[Any]:
        """A call whose caller has left in the meantime is dropped, so that a backlog drains quickly."""
        if not self._on_loop:
            return work.in_thread(self._answer_in_thread, request, call, work)
        call.check_active()
        work.begin()
        return cast("Awaitable[Any]", self._servicer_method(request, work))

    def _answer_in_thread(self, request: Any, call: Call, work: Work) -> Any:
        call.check_active()
        work.begin()
        if not self._streams_replies:
            return self._servicer_method(request, call)
        with closing(self._servicer_method(request, call)) as replies:
            for reply in replies:
                run_on_loop(call.send(reply.SerializeToString()))
        return None

    def _count(self, work: Work, answered: bool) -> None:
        if work.seconds is not None:
            self._seconds.observe(work.seconds)
        if answered:
            self._answered.inc()
            log(logging.DEBUG, "answered", method=self._name, seconds=work.seconds)

    def _refusal(self, error: Exception) -> PlanproofError:
        """What the caller is told. It has no traceback, whose frames would keep a large request in memory."""
        if isinstance(error, PlanproofError):
            error.__context__ = None
            return error.with_traceback(None)
        # Its own text may quote a hidden number, so neither the caller nor the log gets it.
        frames = [f"{f.filename}:{f.lineno} in {f.name}" for f in traceback.extract_tb(error.__traceback__)]
        log(logging.ERROR, "failed", method=self._name, error=type(error).__name__, frames=frames)
        return Fault("The server failed unexpectedly. Its log says where.")

    async def _refuse(self, call: Call, error: PlanproofError) -> None:
        """A flood of calls makes no flood of log lines, and a client that calls again at once is kept waiting.

        So is one whose request was large.
        """
        metrics.CALLS.labels(*self._labels, error.status).inc()
        second = int(time.monotonic())
        latest, count = self._refusals.get(error.status, (0, 0))
        count = count + 1 if latest == second else 1
        self._refusals[error.status] = second, count
        if count == 1:
            self._log_refusal(error)
        if self._service.faces_agents:
            late = max(rest_after(0.0, call.request_bytes), _LATE_REFUSAL_SECONDS * (count > _PROMPT_REFUSALS))
            await call.pause(late * random.uniform(1.0, 1.5))  # or a flood would come back all at once
        call.finish(to_status(error))

    def _log_refusal(self, error: PlanproofError) -> None:
        if isinstance(error, Unavailable | Overloaded | TimedOut):  # others' sentences may quote the request
            log(logging.WARNING, "refused", method=self._name, code=error.status, cause=str(error))
        else:
            level = logging.ERROR if isinstance(error, Fault) else logging.INFO
            log(level, "refused", method=self._name, code=error.status)
