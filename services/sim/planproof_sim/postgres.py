"""The store in PostgreSQL, which any number of replicas can share."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

from planproof_core.errors import BadInput, NotReady, Unavailable
from planproof_core.rpc.defaults import CONNECTIONS
from planproof_sim.store import Store

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool, PoolTimeout
except ImportError:
    raise NotReady('PostgreSQL needs an extra. In your clone of planproof, run: pip install ".[postgres]"') from None

_MIGRATION_LOCK = 0x504C5046  # "PLPF"
_POOL_SECONDS = 2.0  # that a call waits for a connection
_ANSWER_SECONDS = 4.5  # for a statement and its commit: just over the database's own limit for the statement
_DEFAULTS = {"application_name": "planproof", "client_encoding": "UTF8", "connect_timeout": "5"}
# A standby is passed over, and a host that vanishes without closing its sockets is given up within seconds.
PRIMARY = {"target_session_attrs": "read-write"}
_LIVENESS = {"connect_timeout": "2", "tcp_user_timeout": "3000", "keepalives_idle": "1", "keepalives_interval": "1"}
# With `off` a commit is not yet on disk, and with `local` not yet on a synchronous standby.
_SESSION = """
    SELECT set_config('statement_timeout', '4s', false),
        CASE WHEN current_setting('synchronous_commit') IN ('off', 'local')
            THEN set_config('synchronous_commit', 'on', false) END"""
_PROBE = "UPDATE planproof_store SET version = version"

# The store's version is how many of these it has had. Add to the end, and never edit one.
# Replicas of the release before go on running during an upgrade, so a migration may only add.
_MIGRATIONS = (
    (
        "CREATE TABLE planproof_store (version INTEGER NOT NULL)",
        "INSERT INTO planproof_store VALUES (0)",
        """CREATE TABLE games (
            id TEXT COLLATE "C" PRIMARY KEY, task TEXT NOT NULL, created_ms BIGINT NOT NULL,
            clock_seconds BIGINT NOT NULL, setup BYTEA NOT NULL)""",
        "CREATE INDEX games_by_age ON games (created_ms, id)",
        """CREATE TABLE turns (
            game TEXT COLLATE "C" NOT NULL REFERENCES games ON DELETE CASCADE, sequence INTEGER NOT NULL,
            request_id BYTEA, at_ms BIGINT NOT NULL, ends BOOLEAN NOT NULL, link BYTEA NOT NULL, body BYTEA NOT NULL,
            PRIMARY KEY (game, sequence), UNIQUE (game, request_id))""",
    ),
    # It is there already if a backup of version 1 was restored over the empty store that a sim had made.
    ("CREATE TABLE IF NOT EXISTS sim_uptime (first_ms BIGINT PRIMARY KEY, last_ms BIGINT NOT NULL)",),
)
TABLES = ("planproof_store", "games", "turns", "sim_uptime")


class Database:
    """Where a PostgreSQL database is. Nothing that this says or raises holds the password."""

    def __init__(self, url: str, defaults: Mapping[str, str] | None = None) -> None:
        try:
            given = conninfo_to_dict(url.strip()) if url.strip().startswith(("postgresql://", "postgres://")) else None
        except (psycopg.Error, UnicodeError):
            given = None
        if given is None or _is_misread(given):
            raise BadInput(
                "The database URL should read postgresql://USER:PASSWORD@HOST:PORT/NAME, "
                "with any @, / or % in the password percent-encoded."
            )
        self.settings: dict[str, Any] = {**_DEFAULTS, **(defaults or {}), **given}

    def _connect(self, wait_seconds: float) -> psycopg.Connection[Any]:
        give_up = time.monotonic() + wait_seconds
        while True:
            try:
                return psycopg.connect(autocommit=True, **self.settings)
            except psycopg.Error as error:
                if time.monotonic() >= give_up:
                    raise Unavailable(f"Cannot connect to the database: {self.cause(error)}.") from None
            time.sleep(0.25)

    @contextmanager
    def connected(self, wait_seconds: float = 0.0) -> Iterator[psycopg.Connection[Any]]:
        """A connection for the block, whose errors become ours."""
        with self._connect(wait_seconds) as connection:
            try:
                yield connection
            except psycopg.Error as error:
                raise Unavailable(f"Cannot use the database: {self.cause(error)}.") from None

    def cause(self, error: object) -> str:
        """Its first line only, since the detail that follows may quote a row."""
        line = str(error).strip().partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
        password = self.settings.get("password")
        return line.replace(password, "***") if password else line


class _ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a database that keeps its socket open and says nothing, which no setting of libpq's does.

    That is a frozen server, a proxy in front of a lost one, or a commit that waits for a standby that is gone.
    """

    made_at = 0.0  # on the monotonic clock

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or _ANSWER_SECONDS)
        except psycopg.Error:
            if self.info.transaction_status is psycopg.pq.TransactionStatus.ACTIVE:
                self.close()
            raise


class PostgresStore(Store):
    """`wait_seconds` is how long the database may take to come up."""

    def __init__(self, url: str, connections: int = CONNECTIONS, wait_seconds: float = 0.0) -> None:
        self._database = Database(url, PRIMARY | _LIVENESS)
        with self._database.connected(wait_seconds) as connection:
            _migrate(connection)
        self._drained_at = 0.0
        self._pool = ConnectionPool(
            connection_class=_ImpatientConnection,
            kwargs={"autocommit": True, "cursor_factory": psycopg.RawCursor, **self._database.settings},
            min_size=1,
            max_size=connections,
            timeout=_POOL_SECONDS,
            # The pool's pauses double without limit. It gives up early instead, and the next call starts it afresh.
            reconnect_timeout=1.0,
            configure=_configure,
            open=True,
        )

    def probe(self) -> None:
        self._write(_PROBE, ())

    def confirm(self) -> None:
        """A commit waits for the standby to have the log up to itself, and so everything before it."""
        self.probe()

    def close(self) -> None:
        self._pool.close()

    def _write(self, statement: str, values: Sequence[object]) -> bool:
        try:
            return self._execute(statement, values).rowcount == 1
        except psycopg.errors.ForeignKeyViolation:  # the game was pruned meanwhile
            return False
        except psycopg.Error as error:
            raise Unavailable(f"The store cannot be written ({self._cause(error)}).") from None

    def _read(self, query: str, values: Sequence[object]) -> list[Any]:
        if any(isinstance(value, str) and "\0" in value for value in values):  # no text in PostgreSQL holds one
            return []
        try:
            return self._execute(query, values).fetchall()
        except psycopg.Error as error:
            raise Unavailable(f"The store cannot be read ({self._cause(error)}).") from None

    def _execute(self, statement: str, values: Sequence[object]) -> psycopg.Cursor[Any]:
        connection = self._pool.getconn()
        try:
            return connection.execute(_dialect(statement), values, binary=True)
        except psycopg.errors.ReadOnlySqlTransaction:  # its server is no longer the primary
            connection.close()
            raise
        finally:
            # After a restart or a failover all are useless, and each would cost a call. The first to fail renews them.
            if connection.closed and connection.made_at >= self._drained_at:
                self._drained_at = time.monotonic()
                self._pool.drain()
            self._pool.putconn(connection)

    def _cause(self, error: psycopg.Error) -> str:
        return "no connection to the database" if isinstance(error, PoolTimeout) else self._database.cause(error)


def version_of(connection: psycopg.Connection[Any]) -> int:
    """0 for a database with no store. Raises for one that this release must leave alone."""
    # A query on the catalog sees tables that another replica has just made. A lookup by name may be cached.
    query = "SELECT relname FROM pg_class WHERE relname = ANY(%s) AND pg_table_is_visible(oid)"
    found = {name for (name,) in connection.execute(query, (list(TABLES),))}
    if not found:
        return 0
    if "planproof_store" not in found:
        raise BadInput(f"The database has another program's table called {min(found)}. Give planproof its own.")
    ((version,),) = connection.execute("SELECT coalesce(max(version), 0) FROM planproof_store").fetchall()
    if version > len(_MIGRATIONS):
        raise NotReady(f"The database has store version {version}, from a newer planproof. It was left untouched.")
    return int(version)


def _migrate(connection: psycopg.Connection[Any]) -> None:
    """Replicas that start together take turns, and all but the first find nothing to do."""
    connection.isolation_level = psycopg.IsolationLevel.READ_COMMITTED  # to see what the one before has done
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(%s)", (_MIGRATION_LOCK,))
        for version in range(version_of(connection), len(_MIGRATIONS)):
            for statement in _MIGRATIONS[version]:
                connection.execute(statement)
            connection.execute("UPDATE planproof_store SET version = %s", (version + 1,))


def _is_misread(given: dict[str, Any]) -> bool:
    """libpq takes what follows a bare @ or / in a password for the host, port or name, and quotes those in errors."""
    host, port, name = (given.get(key, "") for key in ("host", "port", "dbname"))
    return "@" in host + name or bool(port.strip("0123456789,"))


def _configure(connection: _ImpatientConnection) -> None:
    connection.made_at = time.monotonic()
    connection.execute(_SESSION)


@cache
def _dialect(statement: str) -> bytes:
    return statement.replace("?", "$").encode()
