"""A time in which no sim was up is known afterwards, and a game that lost too much to it has no score."""

import json
import time
from dataclasses import replace

import pytest

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof_core.errors import Fault, Unavailable
from planproof_core.gauntlet.log import Log, Settings, Turn, TurnKind
from planproof_core.rpc.tokens import game_id_of
from planproof_sim import uptime
from planproof_sim.games import Games
from tests.services.sim.places import PostgresPlace, served
from tests.services.sim.test_backup import SAMPLES, games
from tests.services.sim.test_games import FINISH, Clock, opened, step

CLOCK = 200


def pass_time(clock, seconds, *sims):
    """These sims are up meanwhile."""
    for _ in range(seconds // 4):
        clock.seconds += 4
        for sim in sims:
            sim.heartbeat.beat()


def started(store, clock):
    (sim := Games(store, clock)).heartbeat.beat()
    return sim


def outage_seconds(sim, token):
    sim.summary(game_id := game_id_of(token))
    return sim.outage_ms(game_id) / 1000


def test_only_the_part_of_an_outage_in_which_a_games_clock_ran_counts(store, setup):
    sim = started(store, clock := Clock())
    tokens = {"runs out in it": opened(sim, setup, step(), clock_seconds=50)}
    tokens["spans it"] = opened(sim, setup, step(), clock_seconds=CLOCK)
    tokens["ends before it"] = opened(sim, setup, step(), FINISH, clock_seconds=CLOCK)
    tokens["has no clock"] = opened(sim, setup, step())
    tokens["begins after it"] = opened(sim, setup, clock_seconds=50)
    tokens["never begins"] = opened(sim, setup, clock_seconds=CLOCK)
    pass_time(clock, 20, sim)
    pass_time(clock, 100)
    (sim := started(store, clock)).take(tokens["begins after it"], step())
    sim.take(tokens["has no clock"], FINISH)
    pass_time(clock, 80, sim)
    pass_time(clock, 9000)
    lost = {name: seconds for name, token in tokens.items() if (seconds := outage_seconds(sim, token))}
    assert lost == {"runs out in it": 30, "spans it": 100}


def test_one_replica_that_is_up_is_enough_and_a_quick_restart_is_no_outage(store, setup):
    first = started(store, clock := Clock())
    token = opened(first, setup, step(), clock_seconds=CLOCK)
    pass_time(clock, 40, first)
    pass_time(clock, 40, first, second := started(store, clock))
    pass_time(clock, 40, second)
    pass_time(clock, 4)
    pass_time(clock, 100, started(store, clock))
    assert outage_seconds(first, token) == 0


@pytest.mark.parametrize("failing", ["append", "note_uptime"])
def test_a_sim_that_cannot_store_turns_is_not_up(store, setup, monkeypatch, failing):
    def fail(*_):
        raise Unavailable("The disk is full.")

    sim = started(store, clock := Clock())
    token = opened(sim, setup, step(), clock_seconds=CLOCK)
    with monkeypatch.context() as patch:
        patch.setattr(store, "append", fail)
        patch.setattr(store, failing, fail)
        for _ in range(10):
            if failing == "append":
                with pytest.raises(Unavailable):
                    sim.take(token, step())
            pass_time(clock, 4, sim)
    pass_time(clock, CLOCK, sim)
    assert outage_seconds(sim, token) == 44


def test_nothing_is_held_against_a_game_that_began_where_no_heartbeat_was_kept(store, setup):
    started(store, clock := Clock())
    pass_time(clock, 100)
    token = opened(Games(store, clock), setup, step(), clock_seconds=CLOCK)
    pass_time(clock, 100)
    pass_time(clock, CLOCK, sim := started(store, clock))
    assert outage_seconds(sim, token) == 0


def test_a_server_keeps_its_heartbeat(place, monkeypatch):
    monkeypatch.setattr(uptime, "_BEAT_SECONDS", 0.01)
    with served(**place.options):
        give_up = time.monotonic() + 60
        while not place.execute("SELECT 1 FROM sim_uptime WHERE last_ms > first_ms"):
            assert time.monotonic() < give_up


@pytest.mark.parametrize(
    ("seconds", "last", "has_score"),
    [
        (10, TurnKind.EXPIRY, True),
        (11, TurnKind.EXPIRY, False),
        (11, TurnKind.FINISH, False),
        (100, TurnKind.MESSAGE, True),
        (101, TurnKind.MESSAGE, False),
    ],
)
def test_an_outage_may_take_half_of_the_clock_or_a_twentieth_if_the_agent_did_not_finish(
    setup, seconds, last, has_score
):
    turn = Turn(0, last, 0, None, "")
    log = Log(replace(setup, settings=Settings(clock_seconds=CLOCK)), (turn,), outage_ms=1000 * seconds)
    assert bool(log.outage) != has_score


def test_a_game_that_ran_out_in_an_outage_is_an_error_to_every_reader(place, tmp_path):
    tokens = json.loads((SAMPLES / "version-2.json").read_text())
    games("restore", SAMPLES / f"version-2.{'dump' if isinstance(place, PostgresPlace) else 'sqlite'}", *place.flags)
    cause = "The server was down for 3000 of the clock's 3600 seconds."
    with served(**place.options) as running:
        assert running.result(tokens["ran out by itself"]).ended_by == "clock"
        with pytest.raises(Fault, match=cause):
            running.result(tokens["ran out in an outage"])
        exported = games("export", "--server", running.control_address, "--out", out := tmp_path / "out")
    assert exported.exit_code == 2 and "1 saved" in exported.output
    folder = out / game_id_of(tokens["ran out in an outage"])
    assert {path.name for path in folder.iterdir()} == {"error.json", "game.json", "log.jsonl", "transcript.jsonl"}
    assert Gauntlet().read(folder).error == Gauntlet().regrade(folder)[0].error == cause
