"""Writes that really fail, because the disk is full or the system limits the size of the writer's files."""

import os
import subprocess
import sys

import psutil
import pytest

from planproof import connect
from planproof.benchmarks.gauntlet.local_game import open_game
from planproof_core.clients.operator import RemoteControl
from planproof_core.errors import Unavailable
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import new_token
from tests.core.rpc.gate import is_healthy
from tests.services.sim.places import PostgresPlace
from tests.services.sim.replicas import CONTROL_TOKEN, Replica


def limit_files(processes, size):
    """As their own user, since root in a container may not set another's limits. Any but the first may have ended."""
    first = processes[0]
    owner = {"user": first.uids().real, "group": first.gids().real} if os.geteuid() == 0 else {}
    for process in processes:
        subprocess.run(["prlimit", f"--pid={process.pid}", f"--fsize={size}:"], check=process is first, **owner)


def test_on_a_full_disk_a_turn_fails_whole_and_the_clients_retry_makes_it_once(place, setup, request):
    with Replica(*place.flags) as server, Client(server.addresses["control"], CONTROL_TOKEN, patience=120) as peer:
        control, undisturbed = RemoteControl(peer), open_game(setup.instance.name, clock_seconds=0)
        game_id = control.create(setup, token := new_token())
        writer = psutil.Process(server.process.pid)
        if isinstance(place, PostgresPlace):
            writer = psutil.Process(request.getfixturevalue("postgres").process.pid)
        with connect(server.addresses["chat"], token, patience=0) as hasty:
            assert hasty.send("@chat step").text == undisturbed.send("@chat step").text
            limit_files([writer, *writer.children()], 4_096)
            try:
                with pytest.raises(Unavailable) as refusal:
                    hasty.send("@chat step 2", "id")
                assert refusal.value.retryable and not is_healthy(server.addresses["chat"])
            finally:
                make_room(writer, place, request)
        with connect(server.addresses["chat"], token, patience=120) as patient:
            assert patient.send("@chat step 2", "id").text == undisturbed.send("@chat step 2").text
        assert [turn.message.text for turn in control.log(game_id).turns] == ["@chat step", "@chat step 2"]


def make_room(writer, place, request):
    """PostgreSQL stops when it cannot write its log, as it does on a full disk, and has to be started again."""
    if isinstance(place, PostgresPlace):
        postgres = request.getfixturevalue("postgres")
        postgres.stop(crash=True)
        postgres.start()
    else:
        limit_files([writer], "unlimited")


FILL_AND_PRUNE = """
import sys
from contextlib import suppress
from pathlib import Path
from planproof_core.errors import Unavailable
from planproof_sim.sqlite import SqliteStore
from planproof_sim.store import GameRow, TurnRow

def fill(game_id, turns):
    store.create(GameRow(game_id, "task", 0, 0, b""))
    for number in range(turns):
        store.append(game_id, TurnRow(number, None, 0, False, b"link", bytes(1_500)), b"link")

store = SqliteStore(Path(sys.argv[1], "games"), reserve_bytes=10**9)
with suppress(Unavailable):
    for number in range(1_000):
        fill(str(number), 1_000)
with suppress(OSError), Path(sys.argv[1], "filler").open("wb", buffering=0) as filler:
    while filler.write(bytes(4_096)):
        pass
games = list(store.summaries())
print(1 < len(games) < 1_000, all([store.delete(game.game_id, game.turns) for game in games]), list(store.summaries()))
fill("new", 1_000)
"""


def test_games_can_be_pruned_from_a_full_disk_and_play_goes_on(tmp_path):
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(32 * 2**20), "--tmpfs", tmp_path]
    done = subprocess.run([*small_disk, sys.executable, "-c", FILL_AND_PRUNE, tmp_path], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("True True []\n", "")
