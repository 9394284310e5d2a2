import threading
import time
from dataclasses import replace
from random import Random
from types import SimpleNamespace

import grpc
import pytest

import planproof
from planproof.testing import services
from planproof_core import clock
from planproof_core.clients.operator import Operator
from planproof_core.errors import Conflict, Denied, Fault, NotReady, Unavailable
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game
from planproof_core.rpc.tokens import game_id_of
from planproof_core.stubs.chat.v1 import chat_pb2, chat_pb2_grpc
from tests.playing import random_messages, timeless
from tests.processes import ServerProcess

TASK = "gauntlet-6x6-s6003"


def test_any_messages_get_the_same_replies_in_process_over_grpc_and_after_a_restart(tmp_path):
    games = [GameFile(draw_game("g", str(seed), 3 + seed % 4)) for seed in range(8)]
    odd = ["@planner set ada cash 50k", "@planner plan", "", "\0 é \ud800", "@planner beliefs"]
    scripts = [
        [*random_messages(g.instance, n, 6), *odd, *random_messages(g.instance, -n, 16)] for n, g in enumerate(games)
    ]
    local = [planproof.open_game(game, planner=n % 2 == 0, clock_seconds=0) for n, game in enumerate(games)]
    tokens = []
    for start in range(0, 27, 9):
        with services(tmp_path) as running:
            tokens = tokens or [running.new_game(g, planner=n % 2 == 0, clock_seconds=0) for n, g in enumerate(games)]
            for token, script, game in zip(tokens, scripts, local, strict=True):
                with running.connect(token) as remote:
                    for message in script[start : start + 9]:
                        assert remote.send(message) == game.send(message)
    with services(tmp_path) as running:
        for token, game in zip(tokens, local, strict=True):
            running.finish(token)
            game.finish()
            assert replace(running.result(token), agent=None) == replace(game.result(), agent=None)


def test_kill_9_at_any_turn_loses_no_acknowledged_message_and_a_retry_steps_once(tmp_path):
    local, random = planproof.open_game(TASK), Random(9)
    script = [text for _ in range(6) for text in ("@chat ask ada cash", "@chat step", "@chat board")]
    with ServerProcess(tmp_path) as server:
        token = server.services.new_game(TASK)
        for turn, message in enumerate(script):
            first = None
            if turn % 4 == 1:  # the kill lands before, during or just after this turn
                killer = threading.Timer(random.uniform(0, 0.008), server.kill)
                with planproof.connect(server.services.chat_address, token, patience=0) as doomed:
                    killer.start()
                    try:
                        first = doomed.send(message, f"id-{turn}")
                    except Unavailable:
                        first = None
                killer.join()
                server.start()
            with server.services.connect(token) as game:
                reply = game.send(message, f"id-{turn}")
            assert first in (None, reply)
            assert timeless(reply.text) == timeless(local.send(message).text)


def test_a_wrong_token_learns_nothing(running):
    token = running.new_game(TASK)
    stub = chat_pb2_grpc.ChatServiceStub(grpc.insecure_channel(running.chat_address))
    answers = set()
    for wrong in ("", token[:-1], token.upper(), game_id_of(token), running.control_token, "x" * 5000):
        for text in ("@chat board", "drop adda"):
            with pytest.raises(grpc.RpcError) as caught:
                stub.Send(chat_pb2.SendRequest(game_token=wrong, text=text))
            answers.add((caught.value.code(), caught.value.details()))
    assert answers == {(grpc.StatusCode.UNAUTHENTICATED, "This game token opens no game on this server.")}


def test_a_game_token_is_no_control_token_and_the_chat_port_has_no_control_calls(running):
    token = running.new_game(TASK)
    with pytest.raises(Denied):
        replace(running, control_token=token).finish(token)
    with pytest.raises(planproof.PlanproofError, match="does not offer"):
        replace(running, control_address=running.chat_address).finish(token)
    with pytest.raises(NotReady, match="has not ended"):
        running.result(token)


def test_a_request_id_with_other_text_is_an_error_even_after_the_end(running):
    with running.connect(running.new_game(TASK)) as game:
        first = game.send("step", "once")
        game.send("finish")
        assert game.send("step", "once") == first
        with pytest.raises(Conflict):
            game.send("step 2", "once")


def test_a_huge_message_is_refused_and_the_game_goes_on(running):
    with running.connect(running.new_game(TASK)) as game:
        assert "100,000 characters" in game.send("step " * 5_000_000).text
        assert game.send("step 999999999").game_over


def test_any_later_access_enforces_the_deadline(running, monkeypatch):
    token = running.new_game(TASK, clock_seconds=1)
    with running.connect(token) as game:
        game.send("drop ada")
        monkeypatch.setattr(clock, "time", SimpleNamespace(time_ns=lambda: time.time_ns() + 10**9))
        result = running.result(token)
        assert result.ended_by == "clock"
        assert f"NPV: {result.npv} dollars" in game.send("drop bo").text


def test_a_served_game_answers_a_long_message_as_a_local_one_does(running):
    task, text = "gauntlet-6x6-s6003", "Let me think about Zoë first. \ud800\n" * 200 + "@chat step 2"
    with running.connect(running.new_game(task, clock_seconds=0)) as served:
        reply = served.send(text)
    assert reply == planproof.open_game(task, clock_seconds=0).send(text) and reply.outcome.week == 2


def test_the_grade_call_gives_no_score_for_a_game_whose_planner_was_down(running, monkeypatch):
    monkeypatch.setattr("planproof_planner.server.plan", lambda *_, **__: 1 / 0)
    with running.connect(token := running.new_game("gauntlet-6x6-s6003", planner=True)) as served:
        served.send("@planner plan")
        served.send("@chat finish")
    with Operator(running.control_address, running.control_token) as operator, pytest.raises(Fault, match="planner"):
        operator.grader.grade(game_id_of(token))
