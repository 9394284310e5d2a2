"""One client's HTTP/2 connection: its frames, its pace and its age."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

import ngh2

from planproof_core.rpc.http2 import pace
from planproof_core.rpc.http2.call import Call
from planproof_core.rpc.http2.lobby import Lobby

GREETING_SECONDS = 10.0
_FAREWELL_SECONDS = 1.0  # for calls that were on their way when their client was asked to leave
_LINGER_SECONDS = 10.0  # for the last replies to arrive
_PIECE = 512  # bytes that are read between two looks at the allowance
_WINDOW = 2**20
# Cancelled calls at once, and then a second. One connection may carry many games.
_CONFIGURATION = ngh2.Configuration(stream_reset_rate_limit=(10_000, 1_000))


@dataclass
class Port:
    """What the connections to one port share."""

    begin: Callable[[Call, dict[bytes, bytes]], None]  # takes the headers too
    largest_request: int  # bytes
    most_calls: int  # open on one connection
    age: float  # seconds until a client is asked to connect again; 0 is never
    grace: float  # and then until it is cut off
    lobby: Lobby = field(default_factory=Lobby)
    slow_lane: pace.SlowLane = field(default_factory=pace.SlowLane)
    connections: set["Connection"] = field(default_factory=set)
    closed: bool = False


class Connection(asyncio.Protocol):
    def __init__(self, port: Port) -> None:
        self._port = port
        self.lobby, self.largest_request = port.lobby, port.largest_request
        self.http2 = ngh2.Connection(ngh2.Role.SERVER, _CONFIGURATION)
        self.sending: set[Call] = set()
        self._calls: dict[int, Call] = {}
        self._unread = bytearray()
        self._allowance = pace.FIRST_ALLOWANCE
        self._fees = 0.0  # for the calls that the present reading has begun
        self._writable = True
        self._greeted = self._behind = self._handling = self._asked_to_leave = self._ended = False
        self._timers: list[asyncio.TimerHandle] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        if self._port.closed:  # during its handshake
            self.abort()
            return
        self._port.connections.add(self)
        self.http2.initiate_connection(
            {
                ngh2.Setting.MAX_CONCURRENT_STREAMS: self._port.most_calls,
                ngh2.Setting.MAX_HEADER_LIST_SIZE: _CONFIGURATION.max_inbound_header_list_size,
                ngh2.Setting.INITIAL_WINDOW_SIZE: _WINDOW,
            }
        )
        self.http2.set_local_window_size(_WINDOW)
        self.flush()
        self._after(GREETING_SECONDS, self._end_if_silent)
        if self._port.age:
            self._after(self._port.age * random.uniform(0.9, 1.0), self._ask_to_leave)  # so not all at once

    def data_received(self, data: bytes) -> None:
        if not self._ended:
            self._unread += data
            self._read()

    def pause_writing(self) -> None:
        self._writable = False

    def resume_writing(self) -> None:
        self._writable = True
        asyncio.get_running_loop().call_soon(self._read)

    def connection_lost(self, _: Exception | None) -> None:
        self._end()
        self._port.connections.discard(self)
        for timer in self._timers:
            timer.cancel()

    def flush(self) -> None:
        """Write what flow control lets through."""
        if self._handling or self._ended or self._transport.is_closing() or not self._writable:
            return
        if data := self.http2.data_to_send():
            self._transport.write(data)
        self._handle_events()
        for call in self.sending:
            call.on_sent()

    def earn(self) -> None:
        if self._allowance < pace.LARGEST_ALLOWANCE:
            self._allowance += pace.EARNED
        if self._behind:
            asyncio.get_running_loop().call_soon(self._read)

    def trust(self) -> None:
        self._allowance = math.inf

    def drain(self) -> None:
        """Close once the calls under way are answered."""
        for call in self._calls.values():
            call.want_no_more()
        self._ask_to_leave()

    def abort(self) -> None:
        self._end()
        self._transport.abort()

    def _read(self, granted: float = 0.0) -> float:
        """Take in bytes for the allowance and `granted` seconds more. Gives what that cost."""
        began, spent, self._fees = time.thread_time(), 0.0, 0.0
        while self._unread and self._writable and not self._ended and spent < self._allowance + granted:
            size = len(self._unread) if self._allowance == math.inf else _PIECE
            try:
                self.http2.receive_data(self._unread[:size])
            except ngh2.NGH2Error:
                self.abort()
            del self._unread[:size]
            self._handle_events()
            spent = time.thread_time() - began + self._fees
        self.flush()
        if self._ended:
            return spent
        self._allowance = max(0.0, self._allowance - spent)
        if bool(self._unread) != self._behind:
            self._behind = not self._behind
            (self._transport.pause_reading if self._behind else self._transport.resume_reading)()
        if self._behind and self._writable:  # a client that takes nothing is not read either
            self._port.slow_lane.join(self._read)
        return spent

    def _handle_events(self) -> None:
        self._handling = True
        try:
            for event in self.http2.events():
                if not self._ended:
                    self._handle(event)
        finally:
            self._handling = False

    def _handle(self, event: ngh2.Event) -> None:
        match event:
            case ngh2.DataReceived(stream_id, data, last) if stream_id in self._calls:
                self._calls[stream_id].on_data(data, last)
            case ngh2.RequestReceived(stream_id, headers, last):
                self._fees += pace.CALL_FEE
                self._calls[stream_id] = call = Call(self, stream_id, named := dict(headers))
                self._port.begin(call, named)
                if last:
                    call.on_data(b"", last)
            case ngh2.StreamClosed(stream_id) if stream_id in self._calls:
                self._calls.pop(stream_id).on_end()
            case ngh2.SettingsReceived():
                self._greeted = True
            case ngh2.ConnectionClosed():
                self._linger()

    def _linger(self) -> None:
        """Let the client close. Its next frame to a closed socket would make the system discard unsent replies."""
        self._end()
        if self._transport.is_closing():
            return
        self._transport.resume_reading()
        if self._transport.can_write_eof():
            self._transport.write_eof()
        if not self._transport.get_write_buffer_size():
            self._port.connections.discard(self)  # so that a drain does not wait for an idle client
        self._after(_LINGER_SECONDS, self.abort)

    def _end(self) -> None:
        self._ended = True
        self._port.slow_lane.leave(self._read)
        while self._calls:
            self._calls.popitem()[1].on_end()

    def _end_if_silent(self) -> None:
        if not self._greeted:
            self.abort()

    def _ask_to_leave(self) -> None:
        if self._asked_to_leave:
            return
        self._asked_to_leave = True
        self._say(self.http2.send_shutdown_notice)
        self._after(_FAREWELL_SECONDS, lambda: self._say(self.http2.send_goaway))  # it closes after its last call
        if self._port.grace:
            self._after(self._port.grace, self.abort)

    def _say(self, submit: Callable[[], None]) -> None:
        if not self._ended:
            submit()
            self.flush()

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        self._timers.append(asyncio.get_running_loop().call_later(seconds, action))
