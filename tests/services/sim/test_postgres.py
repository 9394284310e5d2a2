import subprocess
import sys
from contextlib import closing
from threading import Timer

import psycopg
import pytest

from planproof_core.errors import BadInput, PlanproofError, Unavailable
from planproof_sim import postgres as store_module
from planproof_sim.postgres import PostgresStore
from tests.services.sim.places import PostgresPlace
from tests.services.sim.postgres_server import PASSWORD
from tests.services.sim.replicas import free_port
from tests.services.sim.test_store import add_game, link, together, turn


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://planproof:hunter2@{server}/postgres",
        "postgresql://planproof:hunter2@127.0.0.1:{closed}/postgres",
        "postgresql://planproof@{server}/postgres?password=hunter2",
        "postgresql://planproof:hunter2@{server}/postgres?sslmode=hunter2",
        "postgresql://planproof:a@hunter2@{server}/postgres",
        "postgresql://planproof:hunter2/a@{server}/postgres",
        "postgresql://planproof:12/hunter2@{server}/postgres",
        "postgresql://planproof:%hunter2@{server}/postgres",
        "postgresql://planproof:hunter2@[::1/postgres",
        "mysql://planproof:hunter2@{server}/postgres",
        "password=hunter2 host",
    ],
)
def test_no_error_holds_the_password(postgres, url):
    with pytest.raises(PlanproofError, match="database") as refusal:
        PostgresStore(url.format(server=f"127.0.0.1:{postgres.port}", closed=free_port()))
    assert "hunter2" not in str(refusal.value) and "\n" not in str(refusal.value)
    assert refusal.value.__cause__ is None


def test_a_missing_database_is_named(postgres):
    with pytest.raises(Unavailable, match='"nowhere" does not exist'):
        PostgresStore(postgres.url("nowhere"))
    with pytest.raises(BadInput, match="postgresql://USER"):
        PostgresStore("games.sqlite")


def test_without_the_extra_the_error_gives_the_command():
    script = "import sys; sys.modules['psycopg'] = None; from planproof.cli import main; main()"
    flags = ["--port=0", "--control-port=0", f"--database=postgresql://u:{PASSWORD}@127.0.0.1:{free_port()}/d"]
    done = subprocess.run(
        [sys.executable, "-c", script, "serve", "sim", *flags],
        env={"PLANPROOF_CONTROL_TOKEN": "token"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and done.stderr.endswith('pip install ".[postgres]"\n')


def test_a_later_migration_runs_once_and_a_failed_one_leaves_nothing(postgres, monkeypatch):
    place, released = PostgresPlace(postgres), store_module._MIGRATIONS
    place.execute(
        f"ALTER DATABASE {place.url.rpartition('/')[2]} SET default_transaction_isolation = 'repeatable read'"
    )
    with place.open() as old:
        add_game(old)
        before = place.contents()
        monkeypatch.setattr(store_module, "_MIGRATIONS", (*released, ("CREATE TABLE notes ()", "SELECT 1 / 0")))
        with pytest.raises(Unavailable):
            place.open()
        assert place.contents() == before
        monkeypatch.setattr(store_module, "_MIGRATIONS", (*released, ("CREATE TABLE notes ()",)))
        together(6, lambda _: PostgresStore(place.url).close())
        assert place.execute("SELECT version FROM planproof_store") == [(len(released) + 1,)]
        assert old.append("g", turn(0), b"")


@pytest.mark.parametrize("setting", ["off", "local"])
def test_commits_are_durable_even_where_the_database_says_otherwise(postgres, setting):
    place = PostgresPlace(postgres)
    place.execute(f"ALTER DATABASE {place.url.rpartition('/')[2]} SET synchronous_commit = {setting}")
    with place.open() as store:
        assert store._read("SELECT current_setting('synchronous_commit')", ()) == [("on",)]


def test_a_database_that_is_down_is_a_retryable_error_and_is_waited_for_at_the_start(postgres):
    url = postgres.new_database()
    with closing(PostgresStore(url)) as store:
        add_game(store, turns=1)
        postgres.stop(crash=True)
        comeback = Timer(0.5, postgres.start)
        try:
            for _ in range(2):  # on a connection that has broken, and then with none
                with pytest.raises(Unavailable) as refusal:
                    store.append("g", turn(1), link(0))
                assert refusal.value.retryable
        finally:
            comeback.start()
        PostgresStore(url, wait_seconds=120).close()
        comeback.join()
        assert store.append("g", turn(1), link(0))
        assert len(list(store.turns("g"))) == 2


def test_a_write_that_waits_on_a_lock_gives_up_in_time_for_its_caller(postgres, monkeypatch):
    monkeypatch.setattr(store_module, "_SESSION", store_module._SESSION.replace("4s", "200ms"))
    place = PostgresPlace(postgres)
    with place.open() as store, psycopg.connect(place.url) as blocker:
        add_game(store)
        blocker.execute("LOCK TABLE turns")
        with pytest.raises(Unavailable, match="timeout"):
            store.append("g", turn(0), b"")
        blocker.rollback()
        assert list(store.turns("g")) == []
