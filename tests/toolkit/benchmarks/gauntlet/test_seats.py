"""What a seat on a server makes of outages and of a command's pace. The clock is the test's."""

import threading
from dataclasses import replace

import pytest

from planproof import connect
from planproof.benchmarks.gauntlet import seats
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import read_game, task_of
from planproof.harness.agents import AgentError
from planproof.harness.benchmark import Trial
from planproof.harness.records import REMOTE_AGENT
from planproof_core.clients.operator import Operator
from planproof_core.errors import Unavailable
from planproof_core.gauntlet.log import Settings
from planproof_core.rpc.client import ServiceClient
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec
from planproof_sim.sqlite import SqliteStore


@pytest.fixture
def gauntlet(running):
    with Operator(running.control_address, running.control_token) as operator:
        yield Gauntlet(Settings(False, 3600), operator=lambda: operator)


@pytest.fixture
def seat(gauntlet, tmp_path):
    return gauntlet.seat(Trial(task_of(read_game("gauntlet-6x6-s6003")), 1, tmp_path), threading.Event())


@pytest.fixture(params=["served", "local"])
def any_seat(request, seat):
    return seat if request.param == "served" else seats.LocalSeat(seat.trial, Settings(False, 3600), seat.stopping)


@pytest.fixture
def sandbox():
    with Sandbox(Spec("none", network=True)) as sandbox:
        yield sandbox


@pytest.fixture
def lose_a_turn(monkeypatch, running):
    """The disk is full for one message, which the agent does not send again, and which takes `seconds`."""
    now = [0.0]
    monkeypatch.setattr(seats, "monotonic", lambda: now[0])

    def full(*_):
        raise Unavailable("The store cannot be written (database or disk is full).")

    def lose(variables, seconds):
        now[0] += seconds
        with monkeypatch.context() as patch, pytest.raises(Unavailable):
            patch.setattr(SqliteStore, "append", full)
            patch.setattr(ServiceClient, "_retries", lambda *_: False)
            connect(running.chat_address, variables["PLANPROOF_GAME_TOKEN"], patience=0).send("@chat drop ada")

    return lose


def test_a_command_that_sends_nothing_for_the_length_of_the_clock_is_overdue(any_seat, sandbox):
    seat = any_seat
    with seat.hosting(sandbox):
        assert [seat.overdue(seconds) for seconds in (3600, 3601)] == ["", "sent no message in time"]
        seat.send("@chat step")
        assert not seat.overdue(3602)


def test_a_command_has_ten_seconds_to_exit_after_its_game(any_seat, sandbox):
    seat = any_seat
    with seat.hosting(sandbox):
        seat.send("@chat finish")
        assert [seat.overdue(seconds) for seconds in (5, 15, 16)] == ["", "", "still running after the game's end"]


@pytest.mark.parametrize(
    ("seconds", "then", "cause"),
    [(1, "@chat step", "why the agent stopped"), (60, "@chat finish", "may have been lost")],
)
def test_a_command_that_a_full_disk_may_have_harmed_is_not_scored(
    gauntlet, seat, sandbox, lose_a_turn, seconds, then, cause
):
    with seat.hosting(sandbox) as setting:
        lose_a_turn(setting.variables, seconds)
        seat.send(then)
    with pytest.raises(AgentError, match=cause):
        gauntlet.grade(seat, REMOTE_AGENT)
    assert not list(seat.folder.iterdir())


def test_a_command_that_rides_out_a_short_outage_is_scored(gauntlet, seat, sandbox, lose_a_turn):
    with seat.hosting(sandbox) as setting:
        lose_a_turn(setting.variables, 1)
        seat.send("@chat finish")
    assert gauntlet.grade(seat, replace(REMOTE_AGENT, seconds=2)).details["ended_by"] == "agent"
