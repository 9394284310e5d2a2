"""Answering a contract by passing each call on, so that an operator needs only one address."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message_factory import GetMessageClass

from planproof_core.rpc.client import Peer
from planproof_core.rpc.server import Service

_LONGEST_CALL = 3600.0  # seconds, for a caller that set no deadline


def forwarded(descriptor: ServiceDescriptor, peer: Peer) -> Service:
    """The caller needs the control token here, and `peer` presents its own."""
    methods = {method.name: _forward(method, peer) for method in descriptor.methods}
    return Service(descriptor, SimpleNamespace(**methods), control=True)


def _forward(method: MethodDescriptor, peer: Peer) -> Callable[[Any, Any], Any]:
    channel: Any = peer.channel
    connect = channel.unary_stream if method.server_streaming else channel.unary_unary
    stub = connect(
        f"/{method.containing_service.full_name}/{method.name}",
        GetMessageClass(method.input_type).SerializeToString,
        GetMessageClass(method.output_type).FromString,
    )
    send: Callable[..., Any] = peer.stream if method.server_streaming else peer.call
    return lambda request, context: send(stub, request, min(context.time_remaining(), _LONGEST_CALL))
