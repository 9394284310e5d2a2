"""A real PostgreSQL on loopback, in a temporary folder, for tests and benchmarks."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from tests.services.sim.replicas import free_port

PASSWORD = "correct-horse-7"


def programs():
    """The folder of PostgreSQL's programs: Debian's newest, or else the one on PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    if not found:
        raise RuntimeError("These tests need PostgreSQL's server. Run `make tools`, or put its initdb on PATH.")
    return Path(found).resolve().parent


class Postgres:
    """As a context manager it is a new, running server. Otherwise `create` or `follow` gives it its data."""

    def __init__(self, folder=None):
        self.port = free_port()
        self.folder = Path(folder or tempfile.mkdtemp(prefix="planproof-postgres-"))
        self.process = None
        self._in_use = 0
        self._as = {"cwd": self.folder}
        (self.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)

    def create(self, *flags):
        account = ["-U", "planproof", "--pwfile=password", *(flags or ["--auth=scram-sha-256"])]
        self._run("initdb", *account, "--no-locale", "-E", "UTF8")

    def follow(self, primary):
        """Throw this server's data away, and start it as a standby of `primary`."""
        shutil.rmtree(self.folder / "data", ignore_errors=True)
        self._run("pg_basebackup", "-d", primary.url(), "--checkpoint=fast", "--write-recovery-conf", "--no-manifest")
        self.start()

    def _run(self, program, *flags):
        command = [programs() / program, "-D", "data", "--no-sync", *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)

    def url(self, name="postgres"):
        return f"postgresql://planproof:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The URL of an empty database."""
        name = f"games{self._in_use}"
        self._in_use += 1
        with psycopg.connect(self.url(), autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", (name,)).fetchone():
                connection.execute(f"CREATE DATABASE {name}")
            connection.execute(f"ALTER DATABASE {name} RESET ALL")
        with psycopg.connect(self.url(name)) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self.url(name)

    def release_databases(self):
        """Let them be used again. Each is hundreds of files, which every recovery from a crash would sync."""
        self._in_use = 0

    def start(self):
        flags = ["-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen([programs() / "postgres", *flags], stdout=log, stderr=log, **self._as)
        self.wait_until_up()

    def wait_until_up(self):
        give_up = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < give_up:
            try:
                psycopg.connect(self.url()).close()
                return
            except psycopg.OperationalError:
                time.sleep(0.02)
        raise RuntimeError("PostgreSQL did not start:\n" + (self.folder / "log").read_text()[-2000:])

    def stop(self, crash=False):
        """With `crash` nothing is flushed, and the next start recovers from the write-ahead log."""
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait()

    def __enter__(self):
        self.create()
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)
