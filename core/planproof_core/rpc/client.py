"""Calls to another service, with a deadline, retries and planproof's own errors."""

import random
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import grpc

from planproof_core.errors import OverBudget, Overloaded, PlanproofError, TimedOut, Unavailable
from planproof_core.rpc.tls import open_channel
from planproof_core.rpc.tokens import bearer

R = TypeVar("R")

LARGEST_MESSAGE = 64 * 2**20  # bytes
_KEEPALIVE_MS = 20_000  # finds a server that vanished in the middle of a long call
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0  # seconds
_OPTIONS = (
    ("grpc.enable_channelz", 0),  # this and the next are bookkeeping that nothing here reads
    ("grpc.census", 0),
    ("grpc.enable_http_proxy", 0),  # a proxy variable would capture calls to localhost
    ("grpc.service_config", '{"loadBalancingConfig": [{"round_robin": {}}]}'),
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.max_receive_message_length", LARGEST_MESSAGE),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    ("grpc.use_local_subchannel_pool", 1),  # a new Client does not inherit an old one's back-off
    ("grpc.keepalive_time_ms", _KEEPALIVE_MS),
    ("grpc.http2.max_pings_without_data", 0),
)


class Client(AbstractContextManager["Client"]):
    """A connection to one address. Every call made through it must be safe to repeat.

    `patience` is how many seconds a call goes on retrying errors that are marked retryable.
    """

    options: tuple[tuple[str, object], ...] = _OPTIONS

    def __init__(self, address: str, control_token: str = "", *, patience: float = 3.0) -> None:
        self.address = address
        self._metadata = bearer(control_token) if control_token else None
        self._patience = patience
        self.outages = 0  # attempts that found the server, or what it needs, busy or out of reach
        self.channel: grpc.Channel = open_channel(address, list(self.options))

    def call(self, method: Callable[..., R], request: Any, seconds: float = 30.0) -> R:
        """`method` belongs to a stub made on `channel`, and `seconds` is each attempt's deadline."""
        pauses = self._pauses()
        while True:
            try:
                return method(request, timeout=seconds, metadata=self._metadata)
            except grpc.RpcError as failure:
                self._wait_or_raise(failure, pauses)

    def stream(self, method: Callable[..., Iterator[R]], request: Any, seconds: float = 120.0) -> Iterator[R]:
        """As `call`, but it retries only until the first reply has arrived. Closing the iterator cancels the call."""
        pauses = self._pauses()
        while True:
            replies: Any = method(request, timeout=seconds, metadata=self._metadata)
            try:
                for reply in replies:
                    pauses = iter(())
                    yield reply
                return
            except grpc.RpcError as failure:
                self._wait_or_raise(failure, pauses)
            finally:
                replies.cancel()

    def close(self) -> None:
        self.channel.close()

    def __exit__(self, *_: object) -> None:
        self.close()

    def _pauses(self) -> Iterator[float]:
        give_up, pause = time.monotonic() + self._patience, _FIRST_PAUSE
        while time.monotonic() < give_up:
            yield pause * random.uniform(0.5, 1.0)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _retries(self, error: PlanproofError) -> bool:
        return error.retryable

    def _wait_or_raise(self, failure: grpc.RpcError, pauses: Iterator[float]) -> None:
        from planproof_core.rpc.status import from_rpc_error  # slow to import, for a client that makes one call

        error = from_rpc_error(failure, self.address)
        if isinstance(error, Unavailable | Overloaded | TimedOut) and not isinstance(error, OverBudget):
            self.outages += 1
        pause = next(pauses, None) if self._retries(error) else None
        if pause is None:
            raise error from None
        time.sleep(pause)


class ServiceClient(Client):
    """A server's connection for calls that it makes on a caller's behalf.

    It rides out a replica's restart, but hands a refusal straight back: a worker that waited could serve nobody else.
    """

    options = (*_OPTIONS, ("grpc.enable_retries", 0))  # it retries for itself, and gRPC's layer slows every call

    def _retries(self, error: PlanproofError) -> bool:
        return isinstance(error, Unavailable)
