"""The chat's streams to the sim end at any moment, and no agent hears of it."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from types import SimpleNamespace

import pytest

import planproof
from planproof.deployment.process import ServeOptions, serving
from planproof_core.errors import Conflict
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.server import Server
from planproof_core.rpc.tokens import game_id_of, new_token
from planproof_sim.api import Games, open_store
from planproof_sim.server import play_service

TURNS = 25


@pytest.fixture
def games(tmp_path):
    with closing(open_store(tmp_path / "games.sqlite")) as store:
        yield Games(store)


@contextmanager
def sim(service):
    (server := Server()).start([service])
    try:
        yield server
    finally:
        server.stop(60)


@contextmanager
def agents(address, games, game, count):
    """Impatient ones, by their games' ids."""
    tokens = [new_token() for _ in range(count)]
    with serving("chat", ServeOptions("", port=0, sim=address)) as addresses, ExitStack() as stack:
        for token in tokens:
            games.create(Setup(game.instance, Settings(clock_seconds=0)), token)
        yield {game_id_of(t): stack.enter_context(planproof.connect(addresses["chat"], t, patience=0)) for t in tokens}


def play(agent):
    return [agent.send("@chat board").outcome.refusal for _ in range(TURNS)]


def test_a_sim_that_has_only_take_turn_serves_every_turn_once(games, small_game):
    service = play_service(games, Budgets())
    older = SimpleNamespace(GetRoster=service.servicer.GetRoster, TakeTurn=service.servicer.TakeTurn)
    with sim(replace(service, servicer=older)) as server, agents(server.address, games, small_game, 8) as players:
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(play, players.values())) == [[""] * TURNS] * 8
        assert {games.summary(game_id).turns for game_id in players} == {TURNS}


def test_turns_act_once_while_a_replica_drains(games, small_game):
    service = play_service(games, Budgets())
    with sim(service) as leaving, sim(service) as staying, ThreadPoolExecutor(8) as threads:
        with agents(f"ipv4:{leaving.address},{staying.address}", games, small_game, 8) as players:
            play(next(iter(players.values())))
            refusals = threads.map(play, players.values())
            leaving.stop(60)
            assert list(refusals) == [[""] * TURNS] * 8
        assert sum(games.summary(game_id).turns for game_id in players) == 9 * TURNS


def test_a_refusal_on_a_stream_is_its_own_games_alone(games, small_game):
    with sim(play_service(games, Budgets())) as server, agents(server.address, games, small_game, 2) as players:
        careless, other = players.values()
        careless.send("@chat board", "id")
        with pytest.raises(Conflict):
            careless.send("@chat step", "id")
        assert other.send("@chat step", "id").outcome.week == 1
