import queue
from dataclasses import replace

import pytest

from planproof_core.clients.optimum import RemoteSchedules
from planproof_core.errors import BadInput, Denied, Overloaded
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.proof import Status
from planproof_core.gauntlet.scheduling.problem import position_of
from planproof_core.gauntlet.simulation import Desk
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import encode
from planproof_core.rpc.server import Server
from planproof_core.rpc.tokens import bearer, token_hash
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.optimum.v1 import schedule_pb2 as pb
from planproof_core.stubs.optimum.v1.schedule_pb2_grpc import ScheduleServiceStub
from planproof_optimum.api import ScheduleSolver
from planproof_optimum.server import ScheduleServicer, optimum_services

TOKEN = "control"
GAME = draw_game("served", "rpc", 6)


class Watched(ScheduleSolver):
    def __init__(self):
        super().__init__()
        self.news = queue.Queue()

    def solve(self, *args, **kwargs):
        self.news.put("started")
        solution = super().solve(*args, **kwargs)
        self.news.put(solution.status)
        return solution


@pytest.fixture
def solver():
    return Watched()


@pytest.fixture
def peer(solver):
    server = Server(control_hash=token_hash(TOKEN), control=True)
    server.start([replace(optimum_services()[0], servicer=ScheduleServicer(solver), most_calls=1)])
    with Client(server.address, TOKEN, patience=0) as peer:
        yield peer
    server.stop(0)


def request(instance, seconds=0):
    return pb.SolveGameRequest(instance=encode(instance, truth_pb2.Instance), seconds=seconds)


def solve(peer, instance):
    return RemoteSchedules(peer).solve(instance, 0)


def test_a_game_is_solved_as_it_is_in_process(peer):
    assert solve(peer, GAME) == ScheduleSolver().solve(GAME)


def test_a_position_is_solved_as_it_is_in_process(peer):
    desk, opening = Desk(GAME), ScheduleSolver().solve(GAME)
    desk.step(5)
    best = RemoteSchedules(peer).solve_from(GAME, position_of(desk), 60, hint=opening.schedule, ceiling=opening.npv)
    assert best == ScheduleSolver().solve_from(GAME, position_of(desk), hint=opening.schedule, ceiling=opening.npv)
    assert best.npv < opening.npv


def test_an_instance_is_held_to_the_rules_of_a_game_file(peer):
    with pytest.raises(BadInput, match="founder ada: burn"):
        solve(peer, replace(GAME, founders=(replace(GAME.founders[0], burn=0),)))


def test_a_call_needs_the_control_token(peer):
    with Client(peer.address) as stranger, pytest.raises(Denied):
        solve(stranger, GAME)


def test_a_search_holds_its_place_until_its_caller_goes_away(peer, solver):
    endless = request(draw_game("large", "stop", 26), seconds=100)
    call = ScheduleServiceStub(peer.channel).SolveGame.future(endless, metadata=bearer(TOKEN))
    assert solver.news.get(timeout=30) == "started"
    with pytest.raises(Overloaded):
        solve(peer, GAME)
    call.cancel()
    assert solver.news.get(timeout=30) is Status.FEASIBLE
