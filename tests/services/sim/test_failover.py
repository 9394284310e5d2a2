"""The store on a real primary and standby."""

from contextlib import closing

import psycopg
import pytest

from planproof_core.errors import Unavailable
from planproof_core.rpc.tokens import game_id_of
from planproof_sim.games import Games
from planproof_sim.postgres import PostgresStore
from tests.services.sim.postgres_pair import postgres_pair
from tests.services.sim.test_games import opened, step


@pytest.fixture(scope="module")
def pair():
    with postgres_pair() as running:
        yield running


def patiently(action):
    """As a client does. The pool needs a moment to connect again."""
    for _ in range(50):
        try:
            return action()
        except Unavailable:
            continue
    return action()


def test_connections_to_a_server_that_has_become_read_only_are_given_up_at_once(pair, setup):
    with closing(PostgresStore(pair.url, connections=1)) as store:
        token = opened(games := Games(store), setup, step())
        store._read("SELECT set_config('default_transaction_read_only', 'on', false)", ())
        with pytest.raises(Unavailable, match="read-only"):
            games.take(token, step("a"))
        assert patiently(lambda: games.take(token, step("a"))).week == 2


def test_play_follows_the_primary_whichever_host_is_named_first(pair, setup):
    with closing(PostgresStore(pair.url)) as store:
        token = opened(games := Games(store), setup, step("a"))
        for week in (2, 3):
            pair.fail_over()
            assert patiently(lambda week=week: games.take(token, step(f"id-{week}"))).week == week
        assert Games(store).take(token, step("a")).week == 1


def test_a_turn_that_the_standby_lacks_is_not_acknowledged_even_as_a_repeat(pair, setup, monkeypatch):
    with closing(PostgresStore(pair.url)) as store:
        token = opened(games := Games(store), setup)
        pair.standby.stop(crash=True)
        with monkeypatch.context() as patch:
            patch.setattr("planproof_sim.postgres._ANSWER_SECONDS", 0.3)
            with pytest.raises(Unavailable):
                games.take(token, step("a"))
            with psycopg.connect(pair.primary.url(), autocommit=True) as admin:
                while not admin.execute("SELECT 1 FROM turns WHERE game = %s", (game_id_of(token),)).fetchone():
                    # As a restart does, this shows the commit that was waiting for the standby.
                    admin.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
            with pytest.raises(Unavailable, match="cannot be written"):
                games.take(token, step("a"))
        pair.standby.start()
        assert patiently(lambda: games.take(token, step("a"))).week == 1
