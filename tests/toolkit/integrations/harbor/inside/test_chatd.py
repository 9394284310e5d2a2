import json

import grpc
import pytest

from planproof import open_game
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.integrations.harbor.inside import chatd, game_verifier
from planproof_core.errors import Fault, NotReady
from planproof_core.rpc.tokens import bearer, token_hash

END_TRIAL = "/planproof.harbor.v1.TrialService/EndTrial"


def refusal(address, method, token=""):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        with pytest.raises(grpc.RpcError) as refused:
            channel.unary_unary(method)(b"", timeout=30, metadata=bearer(token))
        return refused.value.code().name


def test_the_replies_are_those_of_any_other_way_to_play(game, sidecar):
    local = open_game(game)
    with sidecar() as address:
        for message in ("@chat briefing", "@planner plan", "step 2", "nonsense", "@chat finish"):
            assert sidecar.send(address, message).text == local.send(message).text


def test_the_planner_advises_in_a_game_that_has_it(sidecar):
    with sidecar(planner=True) as address:
        assert "@chat queue" in sidecar.send(address, "@planner plan").text


def test_the_game_outlives_the_server(game, sidecar):
    local = open_game(game)
    for message in ("@chat step 2", "@chat step 1", "@chat finish"):
        with sidecar() as address:
            assert sidecar.send(address, message).text == local.send(message).text


@pytest.mark.parametrize(
    "method", [END_TRIAL, "/planproof.sim.v1.ControlService/GetLog", "/planproof.grader.v1.GraderService/Grade"]
)
def test_by_default_the_port_offers_no_way_to_a_result(sidecar, method):
    with sidecar() as address:
        assert refusal(address, method) == "UNIMPLEMENTED"


@pytest.mark.parametrize("offered", ["", "wrong", token_hash("right")])
def test_without_the_control_token_a_game_is_neither_ended_nor_told(sidecar, offered):
    with sidecar(control_hash=token_hash("right")) as address:
        assert refusal(address, END_TRIAL, offered) == "UNAUTHENTICATED"
        assert not sidecar.send(address, "@chat board").game_over


def test_an_abandoned_game_is_played_out_on_its_standing_orders_into_an_ordinary_trial(game, sidecar, tmp_path):
    local, order = open_game(game), f"@chat drop {game.instance.founders[0].name}"
    local.send(order)
    local.finish()
    with sidecar() as address:
        sidecar.send(address, order)
        chatd.end(sidecar.store, tmp_path / "log")
        assert sidecar.send(address, "@chat board").game_over
    game_verifier.verify(tmp_path / "log", game.instance.digest, tmp_path / "logs")
    result, changed = Gauntlet().regrade(tmp_path / "logs/trial")
    assert (result.details["npv"], result.details["ended_by"], changed) == (local.result().npv, "operator", False)
    assert (result.agent.kind, result.agent.isolated) == ("harbor", True)
    reward = json.loads((tmp_path / "logs/reward.json").read_text())
    assert reward == {"reward": 0, "score_vs_naive": local.result().score_vs_naive}


def test_a_missing_damaged_or_foreign_log_is_an_error_and_not_a_fail(game, sidecar, tmp_path):
    log, logs = tmp_path / "log", tmp_path / "logs"
    with pytest.raises(NotReady, match="handed over no"):
        game_verifier.verify(log, game.instance.digest, logs)
    with sidecar():
        chatd.end(sidecar.store, log)
    with pytest.raises(Fault, match="not a log of this task's game"):
        game_verifier.verify(log, "another digest", logs)
    log.write_bytes(log.read_bytes()[:-5])
    with pytest.raises(Fault, match="damaged"):
        game_verifier.verify(log, game.instance.digest, logs)
    assert not logs.exists()
