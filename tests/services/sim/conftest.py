import pytest

from planproof.benchmarks.gauntlet.local_game import log_of, open_game
from tests.services.sim.places import PostgresPlace, SqlitePlace
from tests.services.sim.postgres_server import Postgres


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    postgres_server.release_databases()
    return postgres_server


@pytest.fixture(params=["sqlite", "postgres"])
def place(request, tmp_path):
    return SqlitePlace(tmp_path) if request.param == "sqlite" else PostgresPlace(request.getfixturevalue("postgres"))


@pytest.fixture
def store(place):
    with place.open() as opened:
        yield opened


@pytest.fixture(scope="session")
def setup():
    """A graded 6×6 game with no clock."""
    return log_of(open_game("gauntlet-6x6-s6003", clock_seconds=0)).setup
