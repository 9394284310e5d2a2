"""deploy's HAProxy configuration, under this machine's HAProxy, on loopback."""

import queue
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import grpc
import pytest
from google.rpc import code_pb2

from planproof_core.errors import Conflict, Denied, Overloaded, Unavailable
from planproof_core.rpc.client import Client
from planproof_core.stubs.chat.v1.chat_pb2 import SendRequest
from tests.core.rpc.gate import Gate, behind, is_healthy, self_signed, send, stub
from tests.core.rpc.wire import framed, wire_to
from tests.deploy.tools import proxy_before


def serves_another_address(proxy):
    with wire_to(proxy, source="127.0.0.2") as wire:
        return wire.status(wire.open(framed(b""))) == code_pb2.OK


def test_replies_errors_and_health_pass_through_unchanged():
    gate = Gate("é" * 300_000, errors=[Conflict("“Used”.")])
    with behind(gate) as chat, proxy_before(chat.address) as proxy, Client(proxy.address, patience=0) as peer:
        with pytest.raises(Conflict, match="“Used”"):
            send(peer)
        assert send(peer, "x" * 3_000_000) == gate.name and is_healthy(proxy.address)
        chat.stop()
        with pytest.raises(Unavailable):
            send(peer)


def test_a_request_over_4_mb_is_refused_as_the_chat_would_refuse_it():
    with behind(Gate()) as chat, proxy_before(chat.address) as proxy, Client(proxy.address) as peer:
        with pytest.raises(grpc.RpcError, match="4 MB") as refused:
            stub(peer)(SendRequest(text="x" * 5_000_000))
        assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_no_call_fails_while_the_chat_retires_its_connections():
    with (
        behind(Gate(), connection_age=0.05) as chat,
        proxy_before(chat.address, ADDRESS_RATE=10**6) as proxy,
        Client(proxy.address, patience=0) as peer,
        ThreadPoolExecutor(4) as threads,
    ):
        assert set(threads.map(lambda _: send(peer), range(600))) == {"gate"}


@pytest.mark.parametrize(("allowed", "padding"), [(3, 0), (1, 600_000)], ids=["small", "large"])
def test_an_address_has_only_so_many_calls_open_and_those_go_on(allowed, padding):
    gate, ended = Gate(), queue.Queue()
    with behind(gate) as chat, proxy_before(chat.address, ADDRESS_CALLS=3) as proxy, Client(proxy.address) as peer:
        request = SendRequest(text="wait", request_id="x" * padding)
        calls = [stub(peer).future(request) for _ in range(allowed + 2)]
        for call in calls:
            call.add_done_callback(ended.put)
        assert [ended.get(timeout=120).code() for _ in range(2)] == [grpc.StatusCode.RESOURCE_EXHAUSTED] * 2
        assert serves_another_address(proxy)
        gate.opened.set()
        assert [call.code() for call in calls].count(grpc.StatusCode.OK) == allowed


@pytest.mark.parametrize("limit", [{"ADDRESS_RATE": 2}, {"ADDRESS_BYTES": 50_000}, {"ADDRESS_REFUSALS": 2}], ids=str)
def test_an_address_over_a_limit_is_told_to_wait_and_another_is_served(limit):
    gate = Gate(errors=[Denied(".")] * 1_000)
    with behind(gate) as chat, proxy_before(chat.address, **{"ADDRESS_REFUSALS": 10**6} | limit) as proxy:
        with Client(proxy.address, patience=0) as peer, pytest.raises(Overloaded, match="limit of the proxy"):
            for _ in range(100):
                with suppress(Denied):
                    send(peer, "x" * 20_000)
        gate.errors.clear()
        assert serves_another_address(proxy) and peer.outages == 1


def test_an_address_has_only_so_many_connections():
    with behind(Gate()) as chat, proxy_before(chat.address, ADDRESS_CONNECTIONS=5) as proxy, ExitStack() as stack:
        statuses = []
        for _ in range(7):
            with suppress(ConnectionError, AssertionError):  # the proxy closed it
                wire = stack.enter_context(wire_to(proxy))
                statuses.append(wire.status(wire.open(framed(b""))))
        assert statuses == [code_pb2.OK] * 5
        assert serves_another_address(proxy)


def test_with_tls_both_hops_are_encrypted(tmp_path, monkeypatch):
    identity = self_signed(tmp_path, "IP:127.0.0.1,DNS:chat")
    (tmp_path / "cert.pem.key").symlink_to(identity.key)
    monkeypatch.setenv("PLANPROOF_TLS_CA", str(identity.certificate))
    with (
        behind(Gate(), identity=identity) as chat,
        proxy_before(chat.address, TLS_CERT=identity.certificate, TLS_CA=identity.certificate) as proxy,
        Client(proxy.address) as peer,
    ):
        assert send(peer) == "gate"
