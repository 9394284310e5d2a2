"""A real PostgreSQL primary and its synchronous standby, which clients reach over links that can be cut."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress

import psycopg

from tests.services.sim.link import Link
from tests.services.sim.postgres_server import PASSWORD, Postgres

DISK = "192m"
_SETTINGS = """
synchronous_standby_names = '*'
wal_retrieve_retry_interval = 100ms
wal_keep_size = 16MB
min_wal_size = 4MB
max_wal_size = 16MB
shared_buffers = 8MB
authentication_timeout = 3s  # a server that is stopping waits this long for a new connection whose link was cut
"""


class Pair:
    def __init__(self, primary, standby, links):
        self.primary, self.standby, self.links = primary, standby, links
        hosts = ",".join(f"127.0.0.1:{link.port}" for link in links.values())
        self.url = f"postgresql://planproof:{PASSWORD}@{hosts}/postgres"

    def fail_over(self):
        """The primary is lost with all its data. The standby is promoted, and gets a new standby in its place."""
        self.primary.stop(crash=True)
        with psycopg.connect(self.standby.url(), autocommit=True) as connection:
            assert connection.execute("SELECT pg_promote()").fetchone() == (True,)
        self.primary, self.standby = self.standby, self.primary
        self.standby.follow(self.primary)

    @contextmanager
    def disk_full(self):
        """The primary's disk has no byte free for the block. It is then started again, as it may have stopped."""
        filler = self.primary.folder / "filler"
        with filler.open("ab", buffering=0) as file, suppress(OSError):
            with suppress(OSError):
                os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler).free - 2**20)
            while file.write(bytes(2**16)):
                pass
        try:
            yield
        finally:
            filler.unlink()
            self.primary.stop(crash=True)
            self.primary.start()


@contextmanager
def postgres_pair(own_disks=False):
    """With `own_disks` each server has a small tmpfs, which only root may mount."""
    with ExitStack() as stack:
        primary, standby = (Postgres(stack.enter_context(_folder(own_disks))) for _ in range(2))
        primary.create("--wal-segsize=1", "--auth=trust")
        with (primary.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(_SETTINGS)
        primary.start()
        stack.callback(primary.stop, crash=True)
        standby.follow(primary)
        stack.callback(standby.stop, crash=True)
        links = {server: Link(server.port) for server in (primary, standby)}
        for link in links.values():
            stack.callback(link.close)
        yield Pair(primary, standby, links)


@contextmanager
def _folder(own_disk):
    with tempfile.TemporaryDirectory(prefix="planproof-postgres-") as folder, ExitStack() as stack:
        if own_disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK},mode=700", "tmpfs", folder], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
        yield folder
