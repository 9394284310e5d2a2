"""One gRPC call on the event loop: waiting for its requests, and for its client to take the replies."""

import asyncio
import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

import ngh2
from google.rpc.status_pb2 import Status

from planproof_core.errors import BadInput, PlanproofError, TimedOut
from planproof_core.rpc.http2 import framing
from planproof_core.rpc.http2.lobby import Lobby

_AWAITED = object()


class Caller(Protocol):
    """What a servicer may ask about its call, from any thread."""

    def is_active(self) -> bool:
        """Whether the caller still waits for an answer."""

    def time_remaining(self) -> float: ...

    def when_ended(self, action: Callable[[], object]) -> None: ...


class Wire(Protocol):
    """A call's connection."""

    http2: ngh2.Connection
    sending: set["Call"]  # those with a reply that the client has not made room for
    lobby: Lobby
    largest_request: int

    def flush(self) -> None: ...

    def earn(self) -> None: ...

    def trust(self) -> None: ...


class Call:
    """It is a `Caller`. Its other methods belong to the event loop."""

    def __init__(self, wire: Wire, stream_id: int, headers: dict[bytes, bytes]) -> None:
        self.wire = wire
        self.request_bytes = 0  # of the latest request
        self._stream_id = stream_id
        self._loop = asyncio.get_running_loop()
        self._deadline = time.monotonic() + framing.timeout_seconds(headers.get(b"grpc-timeout", b""))
        self._inbox = framing.Inbox(headers.get(b"grpc-encoding", b""), wire.largest_request)
        self._parse: Callable[[bytes], Any] | None = None  # None while no more requests are wanted
        self._serve: Callable[[], None] | None = None  # None once it has been called
        self._request: Any = _AWAITED  # or what `receive` will give or raise
        self._streamed = self._trusted = False
        self._all_received = self._replied = self._finished = self._ended = False  # in the usual order
        self._woken: asyncio.Future[None] | None = None
        self._at_end: list[Callable[[], object]] = []

    def is_active(self) -> bool:
        return not self._ended and time.monotonic() < self._deadline

    def time_remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def when_ended(self, action: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(lambda: action() if self._ended else self._at_end.append(action))

    def expect(
        self, parse: Callable[[bytes], Any], serve: Callable[[], None], *, streamed: bool, trusted: bool
    ) -> None:
        """Read one request, or a stream of them, with `parse`. A trusted client may take until its own deadline.

        `serve` is called once there is something to receive, so until then a call costs next to nothing.
        """
        self._parse, self._serve, self._streamed, self._trusted = parse, serve, streamed, trusted
        if not trusted:
            self.wire.lobby.hold(self)
            return
        self.wire.trust()
        if self._deadline < math.inf:
            self._at_end.append(self._loop.call_later(self.time_remaining() + 1.0, self.cancel).cancel)

    async def receive(self) -> Any:
        """The next request, or None if there is no more."""
        self._read_request()
        while self._request is _AWAITED and not self._ended:
            await self._wait_for_client(len(self._inbox.unread))
        self.wire.lobby.leave(self)
        if self._ended and self._replied:
            return None
        self.check_active()
        request, self._request = self._request, _AWAITED
        if isinstance(request, PlanproofError):
            raise request
        return request

    async def send(self, reply: bytes, *, last: bool = False) -> None:
        """Returns once the client has made room for all of it, or has left."""
        self.check_active()
        http2 = self.wire.http2
        if not self._replied:
            http2.send_response(self._stream_id, framing.OPENING)
            self._replied = True
        http2.send_data(self._stream_id, framing.framed(reply))
        if last:
            self.finish()
        else:
            self.wire.flush()
        while not self._ended and http2.queued_body_size(self._stream_id):
            self.wire.sending.add(self)
            await self._wait_for_client(len(reply))
            self.wire.sending.remove(self)
        if not last:
            self.wire.lobby.leave(self)

    async def pause(self, seconds: float) -> None:
        """Wait so long, unless the call ends first."""
        until = time.monotonic() + seconds
        while not self._ended and (left := until - time.monotonic()) > 0:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._next_event(), left)

    def check_active(self) -> None:
        if not self.is_active():
            raise TimedOut("The call ended before it was answered.")

    def finish(self, refusal: Status | None = None) -> None:
        if self._ended or self._finished:
            return
        self._finished, self._parse = True, None
        trailers = framing.trailers(refusal)
        if self._replied:
            self.wire.http2.send_trailers(self._stream_id, trailers)
        else:
            self.wire.http2.send_response(self._stream_id, (*framing.OPENING, *trailers), end_stream=True)
        self.wire.flush()
        if not (self._ended or self._trusted):  # the client has yet to take the end, or to close its own side
            self.wire.lobby.hold(self)

    def cancel(self) -> None:
        if not self._ended:
            self.wire.http2.reset_stream(self._stream_id, ngh2.ErrorCode.CANCEL)
            self.on_end()
            self.wire.flush()

    def want_no_more(self) -> None:
        """End a stream of requests after the one that is being answered."""
        if self._streamed and self._replied:
            self._deliver(None)

    def on_data(self, data: bytes, last: bool) -> None:
        if self._parse is None:
            return
        self._inbox.unread += data
        self._all_received = last
        self._read_request()
        if self._inbox.overflows():
            self.cancel()
        elif self._inbox.unread and not self._trusted:
            self.wire.lobby.hold(self, len(self._inbox.unread))

    def on_sent(self) -> None:
        if not self.wire.http2.queued_body_size(self._stream_id):
            self._wake()

    def on_end(self) -> None:
        self._ended, self._parse, self._serve = True, None, None
        self._inbox.unread.clear()
        self.wire.lobby.leave(self)
        self._wake()
        while self._at_end:
            self._at_end.pop()()

    def _read_request(self) -> None:
        """It is parsed as soon as it is whole, so that its connection pays for that."""
        if self._parse is None or self._request is not _AWAITED:
            return
        try:
            if (message := self._inbox.take()) is not None:
                self.request_bytes = len(message)
                self._deliver(self._parse(message), more=self._streamed)
            elif self._all_received:
                self._deliver(BadInput("The request was cut short.") if self._inbox.unread else None)
        except PlanproofError as error:
            error.__context__ = None
            self._deliver(error.with_traceback(None))

    def _deliver(self, request: Any, *, more: bool = False) -> None:
        self._request = request
        if not more:
            self._parse = None
            self._inbox.unread.clear()
        serve, self._serve = self._serve, None
        (serve or self._wake)()

    async def _wait_for_client(self, message_bytes: int) -> None:
        event = self._next_event()
        if not self._trusted:
            self.wire.lobby.hold(self, message_bytes)
        await event

    def _next_event(self) -> "asyncio.Future[None]":
        self._woken = self._loop.create_future()
        return self._woken

    def _wake(self) -> None:
        if self._woken and not self._woken.done():
            self._woken.set_result(None)
