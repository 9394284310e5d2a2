import socket
import struct
import threading
import time
from contextlib import contextmanager

import pytest

from planproof import connect
from planproof_core.errors import Conflict, OverBudget, Overloaded, Stale, TimedOut, Unavailable
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.rpc.client import Client, ServiceClient
from planproof_core.stubs.chat.v1.chat_pb2 import SendResponse
from tests.core.rpc.gate import Gate, begin, behind, send


@contextmanager
def name_server(hosts):
    """A DNS server on loopback that answers any A query with `hosts`, as they are then. Gives its port."""

    def answer():
        while (received := listener.recvfrom(512))[0]:
            query, sender = received
            question = query[12 : query.index(b"\0", 12) + 5]
            found = list(hosts) if question[-4:-2] == b"\0\1" else []
            records = (struct.pack(">HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(host) for host in found)
            header = query[:2] + struct.pack(">5H", 0x8180, 1, len(found), 0, 0)
            listener.sendto(header + question + b"".join(records), sender)

    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        (thread := threading.Thread(target=answer)).start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.sendto(b"", listener.getsockname())
            thread.join()


def test_calls_spread_to_a_replica_that_joins_the_name_later_and_none_fails():
    hosts, old = ["127.0.0.1"], Gate("old")
    with (
        name_server(hosts) as dns,
        behind(old, connection_age=0.3) as server,
        behind(Gate("new"), "127.0.0.2", server.port),
        Client(f"dns://127.0.0.1:{dns}/sim.test.:{server.port}", patience=0) as peer,
    ):
        assert send(peer) == "old"
        long_call = begin(peer)
        assert old.arrived.acquire() and old.arrived.acquire()
        hosts.append("127.0.0.2")
        give_up = time.monotonic() + 60
        while {send(peer) for _ in range(4)} != {"old", "new"}:
            assert time.monotonic() < give_up
            time.sleep(0.05)
        old.opened.set()
        assert long_call.result().text == "old"


def test_a_replica_that_leaves_the_name_gets_no_more_calls_unless_none_is_left():
    hosts = ["127.0.0.1", "127.0.0.2"]
    with (
        name_server(hosts) as dns,
        behind(Gate("unready"), connection_age=0.2) as server,
        behind(Gate("ready"), "127.0.0.2", server.port, connection_age=0.2),
        Client(f"dns://127.0.0.1:{dns}/sim.test.:{server.port}", patience=0) as peer,
    ):
        send(peer)
        for _ in range(2):
            hosts.pop(0)
            steady_since, give_up = time.monotonic(), time.monotonic() + 60
            while time.monotonic() < steady_since + 1.5:  # a name is looked up once a second at most
                steady_since = steady_since if send(peer) == "ready" else time.monotonic()
                assert time.monotonic() < give_up
                time.sleep(0.05)


def test_retryable_errors_are_retried_and_others_are_not():
    gate = Gate(errors=[Unavailable("."), Overloaded("."), Stale("."), Conflict("Used."), Conflict("Not reached.")])
    with behind(gate) as server, Client(server.address, patience=120) as peer, pytest.raises(Conflict, match="Used"):
        send(peer)


def test_a_busy_server_counts_as_an_outage_and_a_games_own_budget_does_not():
    gate = Gate(errors=[Unavailable("."), Overloaded("."), TimedOut("."), OverBudget("."), Stale(".")])
    with behind(gate) as server, Client(server.address, patience=120) as peer:
        assert (send(peer), peer.outages) == ("gate", 3)


def test_a_relay_rides_out_an_outage_and_hands_a_refusal_back():
    gate = Gate(errors=[Unavailable("."), Overloaded("Slow down.")])
    with (
        behind(gate) as server,
        ServiceClient(server.address, patience=120) as relay,
        pytest.raises(Overloaded, match="Slow"),
    ):
        send(relay)


def test_an_agents_client_ignores_the_effects_and_enum_values_of_a_later_release():
    class Later(Gate):
        def Send(self, request, caller):
            effects = [{}, {"advice": {"status": "ADVICE_STATUS_UNAVAILABLE"}}]
            reply = SendResponse(text="over", outcome={"effects": effects, "ending": {"npv": 7, "ended_by": 99}})
            reply.outcome.effects[0].MergeFromString(b"\xfa\x7f\x00")  # an empty message as field 2047
            return reply

    with behind(Later()) as server, connect(server.address, "token") as chat:
        outcome = chat.send("@chat finish").outcome
    assert outcome.effects == (Advice(AdviceStatus.UNAVAILABLE),)
    assert (outcome.ending.npv, outcome.ending.ended_by) == (7, None)
