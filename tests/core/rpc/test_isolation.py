"""One client's misbehaviour is no other client's problem."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from types import SimpleNamespace

import grpc
import pytest
from google.rpc import code_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest

from planproof_core.errors import OverBudget, Overloaded
from planproof_core.rpc import half_open as limits
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Client
from planproof_core.rpc.defaults import CAPACITY, GAME_CALLS
from planproof_core.rpc.health import LIVE
from planproof_core.rpc.server import _AGENT_OPTIONS, Server, Service
from planproof_core.rpc.tokens import token_hash
from planproof_core.stubs.chat.v1 import chat_pb2
from tests.core.rpc.gate import CONTRACT, Gate, begin, behind, is_healthy, send, stub
from tests.core.rpc.wire import SEND, framed, wire_to

CHECK = "/grpc.health.v1.Health/Check"
REFLECT = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"


@contextmanager
def half_open(peer, method, count, ended):
    """Calls whose requests never come. Each that ends is put in the queue `ended`."""
    over = threading.Event()

    def nothing():
        over.wait()
        yield from ()

    calls = [peer.channel.stream_unary(method).future(nothing()) for _ in range(count)]
    for call in calls:
        call.add_done_callback(ended.put)
    try:
        yield
    finally:
        for call in calls:
            call.cancel()
        over.set()


@pytest.mark.parametrize("method", [SEND, CHECK, REFLECT])
def test_half_open_calls_are_ended_and_others_are_served_meanwhile(method, monkeypatch):
    monkeypatch.setattr(limits, "MOST_CALLS", 40)
    ended = queue.Queue()
    with behind(Gate(), threads=2, most_calls=4) as server, ExitStack() as stack:
        *careless, other = (stack.enter_context(Client(server.address, patience=0)) for _ in range(3))
        for peer in careless:
            stack.enter_context(half_open(peer, method, 30, ended))
        assert {ended.get(timeout=120).code() for _ in range(20)} == {grpc.StatusCode.CANCELLED}
        assert send(other) == "gate" and is_healthy(server.address)


def test_a_request_that_never_comes_is_given_up_and_an_idle_stream_is_not(monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_WAIT", 0.2)
    with behind(Gate()) as server, wire_to(server) as wire:
        idle = wire.open(method=REFLECT, end=False)
        assert [wire.status(wire.open(end=False)) for _ in range(2)] == [code_pb2.CANCELLED] * 2
        wire.http2.send_data(idle, framed(ServerReflectionRequest(list_services="").SerializeToString()), True)
        assert wire.status(idle) == code_pb2.OK and CONTRACT.full_name.encode() in wire.data[idle]


def test_a_call_without_the_control_token_is_refused_before_its_request_is_read():
    server = Server(control_hash=token_hash("token"), control=True)
    server.start([Service(CONTRACT, Gate(), control=True)])
    with Client(server.address) as peer, half_open(peer, SEND, 1, ended := queue.Queue()):
        assert ended.get(timeout=120).code() is grpc.StatusCode.UNAUTHENTICATED
    server.stop(0)


def test_one_games_calls_take_one_thread_and_only_its_share_of_the_places():
    gate, ended = Gate(), queue.Queue()
    with behind(gate, threads=2, budgets=Budgets()) as server, Client(server.address, patience=0) as peer:
        calls = [begin(peer) for _ in range(GAME_CALLS + 3)]
        for call in calls:
            call.add_done_callback(ended.put)
        assert {ended.get(timeout=120).code() for _ in range(3)} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
        assert stub(peer)(chat_pb2.SendRequest(game_token="another"), timeout=120).text == "gate"
        gate.opened.set()
        assert [call.code() for call in calls].count(grpc.StatusCode.OK) == GAME_CALLS


def test_a_request_that_waits_for_its_games_rest_is_dropped_when_its_caller_leaves():
    gate, budgets, waiting = Gate(), Budgets(), threading.Event()
    budgets.rest_left = lambda _: waiting.set() or 3600
    with behind(gate, budgets=budgets, most_calls=1) as server, Client(server.address, patience=120) as peer:
        call = begin(peer)
        assert waiting.wait(120) and call.cancel()
        budgets.rest_left = lambda _: 0
        assert send(peer) == "gate" and gate.arrived.acquire()
    assert not gate.arrived.acquire(blocking=False)


def test_replies_that_a_client_does_not_take_count_among_its_games_open_calls():
    gate, unread = Gate("x" * 2**20), [("grpc.enable_http_proxy", 0), ("grpc.http2.bdp_probe", 0)]
    with behind(gate, budgets=Budgets()) as server, grpc.insecure_channel(server.address, unread) as channel:
        # A stream's replies are read only when asked for.
        calls = [channel.unary_stream(SEND)(b"") for _ in range(GAME_CALLS)]
        assert all(gate.arrived.acquire(timeout=120) for _ in calls)
        with Client(server.address, patience=0) as peer, pytest.raises(Overloaded, match="calls open"):
            send(peer)
        for call in calls:
            call.cancel()
        with Client(server.address, patience=120) as peer:
            assert send(peer) == gate.name


def test_a_reply_that_is_never_taken_is_dropped_with_its_old_connection_and_frees_its_game(monkeypatch):
    monkeypatch.setitem(_AGENT_OPTIONS, "grpc.max_connection_age_grace_ms", 100)
    gate, budgets = Gate("x" * 2**20), Budgets()
    with behind(gate, budgets=budgets, connection_age=0.5) as server, wire_to(server) as wire:
        wire.open(framed(b""))
        wire.flush()
        gate.arrived.acquire()
        account = budgets.open("")
        with suppress(ConnectionResetError):
            wire.read_to_the_end()
        while account.open_calls > 1:
            assert is_healthy(server.address)


def test_a_call_whose_client_left_keeps_its_games_thread_until_its_work_ends():
    class Deaf(Gate):
        def Send(self, request, caller):
            return super().Send(request, SimpleNamespace(has_left=lambda: False))

    with behind(gate := Deaf(), budgets=Budgets()) as server, Client(server.address) as peer:
        call = begin(peer)
        assert gate.arrived.acquire() and call.cancel()
        assert begin(peer, timeout=0.3).code() is grpc.StatusCode.DEADLINE_EXCEEDED
        assert not gate.arrived.acquire(blocking=False)


def test_every_client_may_watch_health():
    with behind(gate := Gate()) as server, Client(server.address) as peer, ThreadPoolExecutor(1) as thread:
        under_way = begin(peer)  # or the server could close the connection over replies that are still unread
        gate.arrived.acquire()
        watches = [health_pb2_grpc.HealthStub(peer.channel).Watch(health_pb2.HealthCheckRequest()) for _ in range(80)]
        assert {next(watch).status for watch in watches} == {health_pb2.HealthCheckResponse.SERVING}
        thread.submit(server.stop, 120)
        told = [[reply.status for reply in watch] for watch in watches]
        gate.opened.set()
        assert (told, under_way.result().text) == ([[health_pb2.HealthCheckResponse.NOT_SERVING]] * 80, gate.name)


def test_health_follows_what_a_service_depends_on_and_liveness_does_not(monkeypatch):
    monkeypatch.setattr("planproof_core.rpc.health._FRESH_SECONDS", 0.0)
    works = threading.Event()
    with behind(Gate(), works=works.is_set) as server, Client(server.address) as peer:
        statuses = health_pb2_grpc.HealthStub(peer.channel).Watch(health_pb2.HealthCheckRequest())
        assert [is_healthy(server.address, name) for name in ("", CONTRACT.full_name, LIVE)] == [False, False, True]
        assert next(statuses).status == health_pb2.HealthCheckResponse.NOT_SERVING
        works.set()
        assert next(statuses).status == health_pb2.HealthCheckResponse.SERVING
        assert is_healthy(server.address) and not is_healthy(server.address, "unknown")
        statuses.cancel()


@pytest.mark.parametrize(("refusal", "has_room"), [(Overloaded, False), (OverBudget, True)])
def test_capacity_shows_that_a_busy_server_has_just_refused_someone(refusal, has_room, monkeypatch):
    monkeypatch.setattr("planproof_core.rpc.handlers._BUSY_SECONDS", 3600.0)
    with behind(Gate(errors=[refusal(".")])) as server, Client(server.address, patience=120) as peer:
        assert is_healthy(server.address, CAPACITY) and send(peer) == "gate"
        assert (is_healthy(server.address), is_healthy(server.address, CAPACITY)) == (True, has_room)
        monkeypatch.setattr("planproof_core.rpc.handlers._BUSY_SECONDS", 0.0)
        assert is_healthy(server.address, CAPACITY)


def test_a_full_service_that_finishes_no_call_is_not_healthy(monkeypatch):
    monkeypatch.setattr("planproof_core.rpc.handlers._STALLED_SECONDS", 0.0)
    monkeypatch.setattr("planproof_core.rpc.health._FRESH_SECONDS", 0.0)
    with behind(gate := Gate(), most_calls=1, works=lambda: True) as server, Client(server.address) as peer:
        call = begin(peer)
        gate.arrived.acquire()
        assert not is_healthy(server.address)
        gate.opened.set()
        assert call.result().text == "gate" and is_healthy(server.address)
