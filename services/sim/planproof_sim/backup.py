"""Copies of a store that is in use, and stores made from such copies. Neither ever overwrites a game or a file."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from planproof_core.errors import BadInput, Conflict, NotFound, NotReady
from planproof_core.files import drafted
from planproof_sim import sqlite

if TYPE_CHECKING:
    from planproof_sim.postgres import Database

_SQLITE_START, _DUMP_START = b"SQLite format 3", b"PGDMP"
_NEWER_SETTING = b"SET transaction_timeout = 0;"


def back_up(store: Path, database: str, backup: Path) -> None:
    """Copies the PostgreSQL store at the URL `database`, or without one the SQLite file `store`."""
    if database:
        return _back_up_postgres(database, backup)
    if not store.is_file():
        raise NotFound(f"There is no store at {store}. Give the server's --data or --database.")
    return _copy_sqlite(store, backup)


def restore(backup: Path, store: Path, database: str) -> None:
    if database:
        return _restore_postgres(backup, database)
    _check_kind(backup, _SQLITE_START)
    if any(Path(f"{store}{suffix}").exists() for suffix in ("", "-wal")):
        raise Conflict(f"{store.parent} already holds a store. Restore into a new --data folder.")
    return _copy_sqlite(backup, store)


def _back_up_postgres(url: str, backup: Path) -> None:
    from planproof_sim import postgres

    database = postgres.Database(url)
    with database.connected() as connection:
        if not postgres.version_of(connection):
            raise NotFound("The database holds no planproof store.")
    with _new_file(backup) as draft:
        _run("pg_dump", database, "--format=custom", f"--file={draft}", *(f"--table={t}" for t in postgres.TABLES))


def _restore_postgres(backup: Path, url: str) -> None:
    """All or nothing. A store with no games, as a sim makes when it starts, is replaced."""
    from planproof_sim import postgres

    _check_kind(backup, _DUMP_START)
    database = postgres.Database(url, postgres.PRIMARY)
    with database.connected() as connection:
        if postgres.version_of(connection) and connection.execute("SELECT 1 FROM games LIMIT 1").fetchone():
            raise Conflict("The database already holds games. Restore into an empty one.")
    if " planproof_store " not in _run("pg_restore", None, "--list", str(backup.absolute())):
        raise BadInput(f"{backup} is a dump of another program's database.")
    with TemporaryDirectory(prefix="planproof-") as folder:
        script = Path(folder, "restore.sql")
        flags = ("--clean", "--if-exists", "--no-owner", "--no-privileges")
        _run("pg_restore", None, *flags, f"--file={script}", str(backup.absolute()))
        _drop_newer_setting(script)
        _run("psql", database, "--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", f"--file={script}")


def _drop_newer_setting(script: Path) -> None:
    """pg_restore 17 and later open with a setting that older servers refuse. It is blanked where it stands."""
    with script.open("r+b") as file:
        opening = file.read(4096).replace(_NEWER_SETTING, b" " * len(_NEWER_SETTING), 1)
        file.seek(0)
        file.write(opening)


def _copy_sqlite(source: Path, target: Path) -> None:
    """From one read transaction, which does not hold up the sim's writes."""
    try:
        with closing(sqlite3.connect(f"{source.absolute().as_uri()}?mode=ro", uri=True)) as db:
            if not sqlite.version_of(db, source):
                raise BadInput(f"{source} holds no planproof store.")
            with _new_file(target) as draft:
                db.execute("VACUUM INTO ?", (str(draft),))
    except sqlite3.Error as error:
        raise BadInput(f"Cannot copy {source} to {target}: {error}.") from None


def _check_kind(backup: Path, start: bytes) -> None:
    try:
        with backup.open("rb") as file:
            found = file.read(len(_SQLITE_START))
    except OSError as error:
        raise BadInput(f"Cannot read {backup}: {error.strerror}.") from None
    if not found.startswith((_SQLITE_START, _DUMP_START)):
        raise BadInput(f"{backup} is not a backup that `planproof games backup` made.")
    if not found.startswith(start):
        kind, flag = ("SQLite", "--data") if found == _SQLITE_START else ("PostgreSQL", "--database")
        raise BadInput(f"{backup} is a backup of a store in {kind}. Restore it with {flag}.")


@contextmanager
def _new_file(path: Path) -> Iterator[Path]:
    """A draft that only its owner can read, which becomes `path` once it is whole."""
    if path.exists():
        raise Conflict(f"{path} already exists. Choose another name.")
    with drafted(path, private=True) as draft:
        yield draft
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)  # a backup must outlast a power cut, name and all
    finally:
        os.close(folder)


def _run(program: str, database: "Database | None", *arguments: str) -> str:
    """Run one of PostgreSQL's programs, connected to `database` if there is one."""
    from psycopg.conninfo import make_conninfo

    if shutil.which(program) is None:
        raise NotReady(f"This needs {program}, from PostgreSQL's client programs (Debian: postgresql-client).")
    settings = dict(database.settings) if database else {}
    # Anyone on the machine can read a command line.
    environment = os.environ | ({"PGPASSWORD": settings.pop("password")} if "password" in settings else {})
    connection = ["--no-password", f"--dbname={make_conninfo(**settings)}"] if database else []
    command = [program, *connection, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = database.cause(done.stderr) if database else done.stderr.partition("\n")[0].rstrip(".")
        raise NotReady(f"{program} failed: {cause.removeprefix(f'{program}: error: ')}.")
    return done.stdout
