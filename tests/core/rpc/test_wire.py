"""gRPC's wire protocol, as any language's client may speak it."""

import gzip
import logging
import socket
import struct
from contextlib import suppress
from random import Random

import grpc
import pytest
from google.rpc import code_pb2

from planproof_core.errors import BadInput
from planproof_core.rpc.client import Peer
from planproof_core.rpc.server import Server, Service
from planproof_core.rpc.tokens import token_hash
from planproof_core.stubs.chat.v1.chat_pb2 import SendRequest, SendResponse
from tests.core.rpc.gate import CONTRACT, Gate, begin, behind, send, stub
from tests.core.rpc.wire import SEND, framed, wire_to

REQUEST = SendRequest(text="hello").SerializeToString()


class Echo(Gate):
    def Send(self, request, caller):
        return SendResponse(text=request.text)


@pytest.fixture(scope="module")
def server():
    with behind(Echo()) as server:
        yield server


@pytest.mark.parametrize("compression", list(grpc.Compression))
@pytest.mark.parametrize("length", [0, 20_000, 1_500_000])
def test_a_message_of_any_size_and_compression_arrives_whole(server, compression, length):
    text = "é" * length
    with Peer(server.address) as peer:
        assert stub(peer)(SendRequest(text=text), compression=compression, timeout=120).text == text


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_a_request_over_the_limit_is_refused_however_small_it_was_packed(server, compression):
    with Peer(server.address) as peer:
        call = begin(peer, "x" * 5_000_000, compression=compression)
        assert call.code() is grpc.StatusCode.RESOURCE_EXHAUSTED and "larger than max" in call.details()
        assert send(peer, "still here") == "still here"


@pytest.mark.parametrize(
    ("data", "headers", "cause"),
    [
        (b"", {}, "has no request"),
        (framed(REQUEST)[:-1], {}, "cut short"),
        (framed(b"\xff\xff"), {}, "not a planproof.chat.v1.SendRequest"),
        (framed(REQUEST, compressed=True), {"grpc_encoding": "gzip"}, "not compressed as"),
        (framed(gzip.compress(REQUEST)[:-4], compressed=True), {"grpc_encoding": "gzip"}, "cut short"),
    ],
    ids=["none", "short", "no message", "not packed", "packed short"],
)
def test_a_broken_request_is_refused_with_its_cause(server, data, headers, cause):
    with wire_to(server) as wire:
        assert wire.status(stream := wire.open(data, **headers)) == code_pb2.INVALID_ARGUMENT
        assert cause in wire.headers[stream][b"grpc-message"].decode()


def test_an_unknown_compression_is_answered_with_the_known_ones(server):
    with wire_to(server) as wire:
        stream = wire.open(framed(REQUEST, compressed=True), grpc_encoding="snappy")
        assert wire.status(stream) == code_pb2.UNIMPLEMENTED
        assert wire.headers[stream][b"grpc-accept-encoding"] == b"gzip,deflate"


def test_large_metadata_is_taken(server):
    with Peer(server.address) as peer:
        assert begin(peer, "hello", metadata=[("baggage", "x" * 20_000)]).result().text == "hello"


def test_a_request_may_come_a_byte_at_a_time(server):
    with wire_to(server) as wire:
        stream = wire.open(end=False)
        for byte in framed(REQUEST):
            wire.http2.send_data(stream, bytes([byte]))
            wire.flush()
        assert wire.status(stream) == code_pb2.OK
        assert wire.data[stream] == framed(SendResponse(text="hello").SerializeToString())


def test_an_unknown_method_is_unimplemented(server):
    with Peer(server.address) as peer:
        assert peer.channel.unary_unary(SEND + "More").future(b"").code() is grpc.StatusCode.UNIMPLEMENTED


def test_a_refusal_keeps_every_character_of_its_sentence():
    sentence = "100% of “Zoë”\nis\tunknown."
    with behind(Gate(errors=[BadInput(sentence)])) as server, Peer(server.address) as peer:
        assert begin(peer).details() == sentence


def test_a_call_whose_deadline_has_passed_is_not_worked_on():
    with behind(gate := Gate()) as server, wire_to(server) as wire:
        assert wire.status(wire.open(framed(REQUEST), grpc_timeout="1n")) == code_pb2.DEADLINE_EXCEEDED
    assert not gate.arrived.acquire(blocking=False)


def test_a_client_that_says_goodbye_still_gets_its_answer():
    with behind(gate := Gate()) as server, wire_to(server) as wire:
        stream = wire.open(framed(SendRequest(text="wait").SerializeToString()))
        wire.flush()
        gate.arrived.acquire()
        wire.socket.sendall(struct.pack(">I", 8)[1:] + bytes([7, 0]) + bytes(12))  # GOAWAY, as Node's client closes
        gate.opened.set()
        assert wire.status(stream) == code_pb2.OK


def test_an_old_connections_last_reply_arrives_whole_while_its_client_still_talks():
    with behind(gate := Gate("x" * 300_000), connection_age=0.01) as server, wire_to(server, window=2**20) as wire:
        stream = wire.open(framed(SendRequest(text="wait").SerializeToString()))
        wire.read_until(lambda: wire.last_stream == stream)
        gate.opened.set()
        server.stop()
        wire.http2.ping()
        assert wire.status(stream) == code_pb2.OK and len(wire.data[stream]) > 300_000


def test_an_operator_that_takes_no_reply_is_dropped_at_its_deadline():
    server = Server(control_hash=token_hash("token"), control=True)
    server.start([Service(CONTRACT, Gate("x" * 2**20), control=True)])
    with wire_to(server) as wire:
        stream = wire.open(framed(b""), authorization="Bearer token", grpc_timeout="300m")
        wire.flush()
        wire.flush = lambda: None  # so it never makes room
        assert wire.status(stream) in (None, code_pb2.DEADLINE_EXCEEDED)
    server.stop(0)


def test_a_client_that_says_nothing_is_cut_off(monkeypatch):
    monkeypatch.setattr("planproof_core.rpc.http2.connection.GREETING_SECONDS", 0.01)
    with behind(Gate()) as server, wire_to(server) as wire, suppress(ConnectionResetError):
        wire.read_to_the_end()
        assert wire.socket.recv(1) == b""


@pytest.mark.parametrize(("host", "names"), [("0.0.0.0", ["127.0.0.1", "localhost"]), ("localhost", ["localhost"])])
def test_a_host_is_reached_by_each_of_its_names(host, names):
    with behind(Gate(), host) as server:
        for name in names:
            with Peer(f"{name}:{server.port}") as peer:
                assert send(peer) == "gate"


def test_damaged_frames_end_only_their_own_connection(server, caplog):
    random = Random(0)
    with Peer(server.address, patience=0) as bystander:
        for _ in range(150):
            with wire_to(server) as wire, suppress(ConnectionError):
                streams = [wire.open(framed(REQUEST) * random.randrange(3), end=random.random() < 0.7) for _ in "abc"]
                data = bytearray(wire.http2.data_to_send())
                wire.http2.reset_stream(random.choice(streams))
                data += wire.http2.data_to_send()
                for _ in range(random.randrange(4)):
                    data[random.randrange(24, len(data))] = random.randrange(256)
                wire.socket.sendall(data)
                wire.socket.shutdown(socket.SHUT_WR)
                wire.read_to_the_end()
        assert send(bystander, "well") == "well"
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []
