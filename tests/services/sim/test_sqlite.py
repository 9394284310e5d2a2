import sqlite3
import stat
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Timer

import pytest

from planproof_core.errors import BadInput
from planproof_sim.sqlite import SqliteStore
from tests.services.sim.test_store import add_game, turn


def test_a_new_file_that_another_server_is_setting_up_is_waited_for(tmp_path):
    with closing(sqlite3.connect(tmp_path / "games", isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        (done := Timer(0.2, other.rollback)).start()
        try:
            SqliteStore(tmp_path / "games").close()
        finally:
            done.join()
        assert other.execute("PRAGMA user_version").fetchone() == (2,)


def test_only_the_owner_can_read_the_hidden_numbers(tmp_path):
    with closing(SqliteStore(tmp_path / "games")):
        assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_file_that_is_no_database_is_refused_untouched(tmp_path):
    (tmp_path / "games").write_text("notes" * 100)
    with pytest.raises(BadInput, match="not a database"):
        SqliteStore(tmp_path / "games")
    assert (tmp_path / "games").read_text() == "notes" * 100


def test_writes_that_wait_share_a_commit_and_each_gets_its_own_result(tmp_path):
    with closing(SqliteStore(tmp_path / "games")) as store, ThreadPoolExecutor(5) as threads:
        for game_id in "abcd":
            add_game(store, game_id)
        statements = []
        store._db.set_trace_callback(statements.append)
        with store._lock:
            appends = [threads.submit(store.append, game_id, turn(0), b"") for game_id in "abcdx"]
            while len(store._waiting) < len(appends):
                time.sleep(0)
            assert not any(append.done() for append in appends)
        assert [append.result() for append in appends] == [True, True, True, True, False]
        assert statements.count("COMMIT") == 1
