"""One gRPC call, as a server sees it: https://github.com/grpc/grpc/blob/master/doc/PROTOCOL-HTTP2.md"""

import asyncio
import math
import re
import struct
import time
import zlib
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol
from urllib.parse import quote

import ngh2
from google.rpc.status_pb2 import Status

from planproof_core.errors import BadInput, PlanproofError, TimedOut
from planproof_core.rpc.http2.lobby import Lobby

_PREFIX = struct.Struct(">?I")  # of a message: whether it is compressed, and its length
_OPENING = ((b":status", b"200"), (b"content-type", b"application/grpc"))
_OK = ((b"grpc-status", b"0"),)
_TIMEOUT = re.compile(rb"(\d{1,8})([HMSmun])")
_SECONDS_IN = {b"H": 3600.0, b"M": 60.0, b"S": 1.0, b"m": 1e-3, b"u": 1e-6, b"n": 1e-9}
_ZLIB_FORMS = {b"gzip": 16 + zlib.MAX_WBITS, b"deflate": zlib.MAX_WBITS}
_AWAITED = object()


class TooLarge(PlanproofError):
    """A request is over a port's limit. Clients know this by gRPC's own words for it."""

    status = "RESOURCE_EXHAUSTED"

    def __init__(self, largest: int) -> None:
        super().__init__(f"Received a message larger than max ({largest} bytes).")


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
    """Any thread may use `is_active`, `time_remaining` and `when_ended`. The rest belongs to the event loop."""

    def __init__(self, wire: Wire, stream_id: int, headers: dict[bytes, bytes]) -> None:
        self.wire, self.headers = wire, headers
        self.request_bytes = 0  # of the latest request
        self._stream_id = stream_id
        self._loop = asyncio.get_running_loop()
        timeout = _TIMEOUT.fullmatch(headers.get(b"grpc-timeout", b""))
        self._deadline = time.monotonic() + int(timeout[1]) * _SECONDS_IN[timeout[2]] if timeout else math.inf
        self._parse: Callable[[bytes], Any] | None = None  # None while no more requests are wanted
        self._serve: Callable[[], None] | None = None
        self._streamed = self._trusted = self._opened = self._all_received = self._finished = self._ended = False
        self._unread = bytearray()
        self._request: Any = _AWAITED
        self._woken: asyncio.Future[None] | None = None
        self._at_end: list[Callable[[], object]] = []

    def is_active(self) -> bool:
        """Whether the caller still waits for an answer."""
        return not self._ended and time.monotonic() < self._deadline

    def time_remaining(self) -> float:
        return max(0.0, self._deadline - time.monotonic())

    def when_ended(self, action: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(lambda: action() if self._ended else self._at_end.append(action))

    def expect(
        self, parse: Callable[[bytes], Any], serve: Callable[[], None], *, streamed: bool, trusted: bool
    ) -> None:
        """Read one request, or a stream of them, with `parse`. A trusted client may take its time.

        `serve` is called once there is something to receive, so until then a call costs next to nothing.
        """
        self._parse, self._serve, self._streamed, self._trusted = parse, serve, streamed, trusted
        if trusted:
            self.wire.trust()
        else:
            self.wire.lobby.hold(self)

    async def receive(self) -> Any:
        """The next request, or None if there is no more."""
        self._read_request()
        while self._request is _AWAITED and not self._ended:
            await self._wait_for_client(len(self._unread))
        self.wire.lobby.leave(self)
        if self._ended and self._opened:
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
        if not self._opened:
            http2.send_response(self._stream_id, _OPENING)
            self._opened = True
        http2.send_data(self._stream_id, _PREFIX.pack(False, len(reply)) + reply)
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

    def finish(self, status: Status | None = None) -> None:
        """None is OK."""
        if self._ended or self._finished:
            return
        self._finished, self._parse = True, None
        trailers = _OK if status is None else _trailers(status)
        if self._opened:
            self.wire.http2.send_trailers(self._stream_id, trailers)
        else:
            self.wire.http2.send_response(self._stream_id, (*_OPENING, *trailers), end_stream=True)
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
        if self._streamed and self._opened:
            self._deliver(None)

    def on_data(self, data: bytes, last: bool) -> None:
        if self._parse is None:
            return
        self._unread += data
        self._all_received = last
        self._read_request()
        if len(self._unread) > _PREFIX.size + self.wire.largest_request:
            self.cancel()
        elif self._unread and not self._trusted:
            self.wire.lobby.hold(self, len(self._unread))

    def on_sent(self) -> None:
        if not self.wire.http2.queued_body_size(self._stream_id):
            self._wake()

    def on_end(self) -> None:
        self._ended, self._parse, self._serve, self._unread = True, None, None, bytearray()
        self.wire.lobby.leave(self)
        self._wake()
        while self._at_end:
            self._at_end.pop()()

    def _read_request(self) -> None:
        """It is parsed as soon as it is whole, so that its connection pays for that."""
        if self._parse is None or self._request is not _AWAITED:
            return
        try:
            if (message := self._take_message()) is not None:
                self.request_bytes = len(message)
                self._deliver(self._parse(message), more=self._streamed)
            elif self._all_received:
                self._deliver(BadInput("The request was cut short.") if self._unread else None)
        except PlanproofError as error:
            error.__context__ = None
            self._deliver(error.with_traceback(None))

    def _take_message(self) -> bytes | None:
        if len(self._unread) < _PREFIX.size:
            return None
        compressed, length = _PREFIX.unpack_from(self._unread)
        if length > self.wire.largest_request:
            raise TooLarge(self.wire.largest_request)
        if len(self._unread) < (end := _PREFIX.size + length):
            return None
        message = bytes(memoryview(self._unread)[_PREFIX.size : end])
        del self._unread[:end]
        encoding = self.headers.get(b"grpc-encoding", b"")
        return _inflated(message, encoding, self.wire.largest_request) if compressed else message

    def _deliver(self, request: Any, *, more: bool = False) -> None:
        self._request = request
        if not more:
            self._parse, self._unread = None, bytearray()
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


def _inflated(message: bytes, encoding: bytes, largest: int) -> bytes:
    try:
        inflater = zlib.decompressobj(_ZLIB_FORMS[encoding])
        message = inflater.decompress(message, largest + 1)
    except (KeyError, zlib.error):
        raise BadInput("A compressed request should be gzip or deflate, as its grpc-encoding says.") from None
    if len(message) > largest:
        raise TooLarge(largest)
    if not inflater.eof:
        raise BadInput("The compressed request was cut short.")
    return message


def _trailers(status: Status) -> tuple[tuple[bytes, bytes], ...]:
    told = (b"grpc-status", b"%d" % status.code), (b"grpc-message", quote(status.message, " ,:'`()@/").encode())
    if not status.details:
        return told
    return *told, (b"grpc-status-details-bin", b64encode(status.SerializeToString()).rstrip(b"="))
