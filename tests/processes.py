"""`planproof serve` as a process that a test can kill."""

import os
import re
import select
import subprocess
import sys
from contextlib import suppress

from planproof.testing import Services

CONTROL_TOKEN = "a-control-token-for-tests"


class ServerProcess:
    def __init__(self, data):
        self._data = data
        self._ports = ("0", "0")

    def start(self):
        """A restart takes the same ports."""
        chat, control = self._ports
        command = ["-m", "planproof", "serve", "--port", chat, "--control-port", control, "--data", str(self._data)]
        env = os.environ | {"PLANPROOF_CONTROL_TOKEN": CONTROL_TOKEN}
        self.process = subprocess.Popen([sys.executable, *command], stdout=subprocess.PIPE, text=True, env=env)
        addresses = dict(re.findall(r"(\w+) at ([0-9.:]+)", self.process.stdout.readline()))
        self._ports = tuple(addresses[name].rpartition(":")[2] for name in ("chat", "control"))
        self.services = Services(addresses["chat"], addresses["control"], CONTROL_TOKEN)
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    __enter__ = start

    def __exit__(self, *_):
        self.kill()


def wait_until_gone(pid):
    """For a process that is not our child. One that has died and is yet to be reaped counts as gone."""
    with suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb") as process:
        assert select.select([process], [], [], 60)[0], f"Process {pid} still runs."
