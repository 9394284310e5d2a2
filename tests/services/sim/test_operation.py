"""A running server as its operator meets it: logs, metrics, limits, the drain and the guards."""

import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection

import psycopg
import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer import Typer
from typer.testing import CliRunner

from planproof import connect
from planproof.cli.serve import _control_token, serve
from planproof.deployment.launcher import PORTS, ServeOptions, serving
from planproof.testing import Services
from planproof_core.clients.operator import Operator
from planproof_core.clients.optimum import RemoteSchedules
from planproof_core.errors import BadInput, NotReady, Overloaded, PlanproofError
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import game_id_of, token_hash
from planproof_core.stubs.allocator_verifier.v1.verifier_pb2 import VerifyRequest
from planproof_core.stubs.allocator_verifier.v1.verifier_pb2_grpc import AllocatorVerifierServiceStub
from planproof_optimum.api import ScheduleSolver
from tests.core.rpc.gate import is_healthy
from tests.playing import random_messages
from tests.services.sim.places import PostgresPlace, served
from tests.services.sim.postgres_server import PASSWORD
from tests.services.sim.replicas import CONTROL_TOKEN, Replica

TASK = "gauntlet-6x6-s6003"


def scrape(address):
    connection = HTTPConnection(address)
    connection.request("GET", "/metrics")
    text = connection.getresponse().read().decode()
    connection.close()
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    return text, {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}


def wait_for(condition):
    give_up = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.01)


def test_logs_and_metrics_tell_what_happened_and_hold_no_secret(postgres):
    place, instance = PostgresPlace(postgres), public_task(TASK).instance
    with Replica(*place.flags, "--log-level=debug", "--metrics-port=0", "--health-port=0") as server:
        running = Services(server.addresses["chat"], server.addresses["control"], CONTROL_TOKEN)
        token = running.new_game(TASK)
        with connect(running.chat_address, token, patience=0) as chat:
            for text in ["my private reasoning", *random_messages(instance, 5, 6)]:
                chat.send(text)
            # PostgreSQL's complaint quotes the row that it refuses.
            place.execute("ALTER TABLE turns ADD CONSTRAINT broken CHECK (false) NOT VALID")
            with pytest.raises(PlanproofError):
                chat.send("@chat step")
            place.execute("ALTER TABLE turns DROP CONSTRAINT broken")
        running.finish(token)
        result = running.result(token)
        with pytest.raises(PlanproofError):
            running.connect("a-mistyped-game-token").send("@chat board")
        with pytest.raises(PlanproofError):
            replace(running, control_token="a-mistyped-control-token").finish(token)
        for name in ("", "live", "planproof.chat.v1.ChatService", "planproof.grader.v1.GraderService"):
            assert is_healthy(server.addresses["health"], name)
        exposed, metrics = scrape(server.addresses["metrics"])
        server.stop()
        events, written = server.events(), server.stderr()

    told = [event["event"] for event in events if event["level"] != "debug" and event["event"] != "refused"]
    assert told == ["listening", "game opened", "game ended", "draining", "stopped"]
    assert {event["game"] for event in events if "game" in event} == {game_id_of(token)}
    assert any('check constraint "broken"' in event.get("cause", "") for event in events)
    assert metrics["planproof_turns_total",] == 8
    assert metrics["planproof_games_ended_total", "operator"] == metrics["planproof_games_cached",] == 1
    assert metrics["planproof_calls_total", "ChatService", "OK", "Send"] == 7
    assert metrics["planproof_calls_total", "ChatService", "Send", "UNAUTHENTICATED"] == 1
    assert metrics["planproof_call_seconds_count", "ChatService", "Send"] == 9

    for secret in (token, CONTROL_TOKEN, PASSWORD, "mistyped", "private reasoning", TASK, "Failing row"):
        assert secret not in written + exposed
    hidden = {result.optimum, result.bar, *(n for f in instance.founders for n in (f.round, f.cash) if n > 65_535)}
    assert not hidden & set(map(int, re.findall(r"(?<![\w.])\d+", written)))
    fields = {"time", "level", "event", "method", "seconds", "code", "cause", "game", "by", "turns"}
    assert {key for event in events for key in event} == fields | {"service", "version", "addresses"}


def test_sigterm_lets_a_turn_under_way_finish(postgres):
    place = PostgresPlace(postgres)
    with Replica(*place.flags) as server, ThreadPoolExecutor(1) as thread:
        token = Services("", server.addresses["control"], CONTROL_TOKEN).new_game(TASK)
        with psycopg.connect(place.url) as blocker, connect(server.addresses["chat"], token, patience=0) as chat:
            blocker.execute("LOCK TABLE turns IN SHARE MODE")
            reply = thread.submit(chat.send, "@chat step")
            wait_for(lambda: place.execute("SELECT 1 FROM pg_locks WHERE NOT granted"))
            server.process.terminate()
            wait_for(lambda: not is_healthy(server.addresses["chat"], seconds=1))
            blocker.rollback()
            assert reply.result().outcome.week == 1
        assert server.wait() == 0


def test_a_game_over_its_rate_is_refused_at_once_and_a_patient_client_loses_nothing(tmp_path, monkeypatch):
    now = [0.0]
    monkeypatch.setattr("planproof.deployment.launcher.Budgets", partial(Budgets, now=lambda: now[0]))
    with served(data=tmp_path, game_rate=0.5) as running:
        token, weeks = running.new_game(TASK), []
        with connect(running.chat_address, token, patience=0) as hasty, pytest.raises(Overloaded, match="a second"):
            while True:
                weeks.append(hasty.send("@chat step").outcome.week)
        now[0] += 2
        with running.connect(token) as patient:
            assert patient.send("@chat step").outcome.week == len(weeks) + 1


def test_turns_go_on_while_plans_and_proofs_fill_their_services(tmp_path, monkeypatch, small_game):
    done, proofs, solve = threading.Event(), [], ScheduleSolver.solve
    advice = Advice(next(status for status in AdviceStatus if status is not AdviceStatus.UNAVAILABLE))

    def slow_proof(*arguments, **options):
        proofs.append(done.is_set())
        done.wait()
        return solve(*arguments, **options)

    monkeypatch.setattr("planproof_planner.server.plan", lambda *_, **__: done.wait() and advice)
    monkeypatch.setattr(ScheduleSolver, "solve", slow_proof)
    with served(data=tmp_path, max_calls=8) as running, ThreadPoolExecutor(20) as threads, ExitStack() as stack:
        stack.callback(done.set)
        tokens = [running.new_game(TASK, planner=True) for _ in range(7)]
        chats = [stack.enter_context(connect(running.chat_address, token, patience=0)) for token in tokens]
        plans = [threads.submit(chat.send, "@planner plan", "plan") for chat in chats[1:]]
        opened = [threads.submit(running.new_game, small_game) for _ in range(8)]
        wait_for(lambda: len(proofs) == 8 and sum(plan.done() for plan in plans) == 2)

        assert chats[0].send("@chat step").outcome.week == 1
        assert is_healthy(running.chat_address) and is_healthy(running.control_address)
        assert [type(plan.exception()) for plan in plans if plan.done()] == [Overloaded] * 2
        with Operator(running.control_address, CONTROL_TOKEN) as operator:
            assert sum(game.failed_turns for game in operator.control.summaries()) == 2
        done.set()
        assert all(future.result() for future in opened)
        for chat, plan in zip(chats[1:], plans, strict=True):
            plan.exception()
            assert chat.send("@planner plan", "plan").outcome.effects == (advice,)


def test_the_grader_is_the_operators_one_address(tmp_path, small_game):
    base = ServeOptions(token_hash(CONTROL_TOKEN), CONTROL_TOKEN, port=0, control_port=0, data=tmp_path)
    with ExitStack() as stack:
        at = stack.enter_context(serving("sim", base)) | stack.enter_context(serving("optimum", base))
        at |= stack.enter_context(
            serving("grader", replace(base, sim_control=at["sim control"], optimum=at["optimum"]))
        )
        operator = stack.enter_context(Operator(at["grader"], CONTROL_TOKEN))
        game_id = operator.open(small_game, Settings()).game_id
        operator.control.finish(game_id)
        solution = RemoteSchedules(stack.enter_context(Client(at["grader"], CONTROL_TOKEN))).solve(
            small_game.instance, 60
        )
        assert operator.grader.grade(game_id).optimum == solution.npv
        assert [game.game_id for game in operator.control.prune(0)] == [game_id]


def test_where_no_sandbox_works_the_server_starts_and_refuses_only_to_verify(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with served(data=tmp_path, sandbox="bubblewrap") as running, Client(running.control_address, CONTROL_TOKEN) as peer:
        assert running.new_game(TASK)
        with pytest.raises(NotReady, match="bubblewrap"):
            next(peer.stream(AllocatorVerifierServiceStub(peer.channel).Verify, VerifyRequest()))


def test_a_server_that_fails_to_start_gives_its_ports_back(tmp_path):
    (tmp_path / "file").touch()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        options = ServeOptions(token_hash(CONTROL_TOKEN), port=probe.getsockname()[1], control_port=0)
    with pytest.raises(BadInput) as failure, serving(None, replace(options, data=tmp_path / "file")):
        pass
    with serving(None, replace(options, data=tmp_path)) as addresses:
        assert is_healthy(addresses["chat"])
    failure.match("Cannot open the store")


@pytest.fixture
def refused(tmp_path, monkeypatch):
    """Runs the command in this process, as far as its refusal."""
    for name in ("planproof_core.rpc.logs.log_to_stderr", "sys.setswitchinterval", "signal.signal"):
        monkeypatch.setattr(name, lambda *_: None)
    monkeypatch.chdir(tmp_path)
    (app := Typer()).command()(serve)

    def run(*arguments, **env):
        with pytest.raises(BadInput) as refusal:
            env = {"PLANPROOF_CONTROL_TOKEN": None} | env
            CliRunner().invoke(app, [*arguments, "--port=0", "--control-port=0"], env=env, catch_exceptions=False)
        return str(refusal.value)

    return run


@pytest.mark.parametrize("service", [[], *([name] for name in PORTS)])
def test_no_service_listens_beyond_loopback_without_a_control_token(refused, service, tmp_path):
    assert "needs a control token" in refused(*service, "--host=0.0.0.0", PLANPROOF_CONTROL_TOKEN=" ")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "env", "cause"),
    [
        (["--data=d"], {"PLANPROOF_DATABASE": "postgresql://127.0.0.1:1/d"}, "not both"),
        (["--tls-cert=cert.pem"], {}, "both --tls-cert and --tls-key"),
        (["--tls-cert=cert.pem", "--tls-key=key.pem"], {}, "Cannot read cert.pem"),
        (["--log-level=loud"], {}, "debug, info"),
        (["--sandbox=jail"], {}, "no sandbox called 'jail'"),
        ([], {"PLANPROOF_CONTROL_TOKEN_SHA256": "abc"}, "64 hex digits"),
        ([], {"PLANPROOF_CONTROL_TOKEN_SHA256": token_hash("")}, "64 hex digits"),
        (["grader"], {"PLANPROOF_CONTROL_TOKEN_SHA256": token_hash("token")}, "needs the token itself"),
        (["allocator_verifier"], {"PLANPROOF_CONTROL_TOKEN_SHA256": token_hash("token")}, "needs the token itself"),
    ],
)
def test_a_bad_setting_is_named(refused, arguments, env, cause):
    assert cause in refused(*arguments, **env)


def test_a_grader_with_only_the_hash_takes_the_kept_token_if_that_matches(tmp_path, monkeypatch):
    (tmp_path / "control-token").write_text("kept\n")
    monkeypatch.delenv("PLANPROOF_CONTROL_TOKEN", raising=False)
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN_SHA256", token_hash("kept"))
    assert _control_token("grader", "127.0.0.1", tmp_path) == ("kept", token_hash("kept"))
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN_SHA256", token_hash("another"))
    with pytest.raises(BadInput, match="needs the token itself"):
        _control_token("grader", "127.0.0.1", tmp_path)
