"""Requests from the event loop, over streams that stay open. One costs a fraction of a call of its own."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from planproof_core.errors import Unavailable
from planproof_core.rpc.client import Peer
from planproof_core.rpc.loop import run_on_loop, spawn
from planproof_core.rpc.status import DETAILS, from_rpc_error
from planproof_core.rpc.tls import open_channel

_LIFETIME = 1.0  # seconds. Each new stream goes to the next replica
_MOST_STREAMS = 64  # a server lets 100 through on one connection


class Streams:
    """Streams of a method that gives one reply to each request. A stream carries one request at a time."""

    def __init__(self, peer: Peer, method: MethodDescriptor, seconds: float) -> None:
        """They go where `peer` does, and a reply may take `seconds`."""
        self._address, self._seconds = peer.address, seconds
        self._channel: Any = run_on_loop(self._connect(peer))
        self._start = self._channel.stream_stream(
            f"/{method.containing_service.full_name}/{method.name}",
            GetMessageClass(method.input_type).SerializeToString,
            GetMessageClass(method.output_type).FromString,
        )
        self._idle: deque[Any] = deque()
        self._young: set[Any] = set()
        self._busy = 0

    async def ask(self, request: Any) -> Any:
        """The reply, or None if no stream could bring one. The request may then have taken effect."""
        if self._busy >= _MOST_STREAMS:
            return None
        stream = self._idle.popleft() if self._idle else self._open()
        self._busy += 1
        try:
            with suppress(asyncio.InvalidStateError):  # it has ended, and reading says why
                await stream.write(request)
            reply = await stream.read()
        except grpc.aio.AioRpcError as failure:
            # A write that meets the stream's end makes its status INTERNAL, so only the server's own word counts.
            told = failure.code() is grpc.StatusCode.DEADLINE_EXCEEDED or DETAILS in failure.trailing_metadata()
            if told and not isinstance(error := from_rpc_error(failure, self._address), Unavailable):
                raise error from None
            return None
        finally:
            self._busy -= 1
        if reply is grpc.aio.EOF:
            return None
        if stream in self._young:
            self._idle.append(stream)
        else:
            spawn(_end(stream))
        return reply

    def close(self) -> None:
        run_on_loop(self._channel.close())

    async def _connect(self, peer: Peer) -> Any:
        return open_channel(peer.address, list(peer.options), grpc.aio)

    def _open(self) -> Any:
        self._young.add(stream := self._start(timeout=_LIFETIME + self._seconds))
        asyncio.get_running_loop().call_later(_LIFETIME, self._retire, stream)
        return stream

    def _retire(self, stream: Any) -> None:
        self._young.remove(stream)
        if stream in self._idle:
            self._idle.remove(stream)
            spawn(_end(stream))


async def _end(stream: Any) -> None:
    with suppress(grpc.aio.BaseError, grpc.RpcError):
        await stream.done_writing()
    await stream.code()
