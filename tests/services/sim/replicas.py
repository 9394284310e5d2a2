"""One service as a process that keeps its ports from start to start."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from random import SystemRandom

CONTROL_TOKEN = "a-control-token-for-replicas"

_handed_out = set()


def free_port():
    """From below the system's own range, so that no outgoing connection takes it while its server is down."""
    while True:
        port = SystemRandom().randrange(20_000, 30_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _handed_out:
                _handed_out.add(port)
                return port


def spread_over(replicas, port_name):
    return "ipv4:" + ",".join(replica.addresses[port_name] for replica in replicas)


class Replica:
    def __init__(self, *arguments, env=None):
        ports = ["--port", free_port(), "--control-port", free_port()]
        self._command = [sys.executable, "-m", "planproof", "serve", *map(str, [*arguments, *ports])]
        self._env = os.environ | {"PLANPROOF_CONTROL_TOKEN": CONTROL_TOKEN} | (env or {})
        self._stderr = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self.process = None

    def launch(self):
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=self._stderr, text=True, env=self._env
        )

    def wait_until_up(self):
        with self.process.stdout as stdout:
            self.addresses = dict(re.findall(r"(\w[\w ]*) at ([0-9.:]+)", stdout.readline().partition(":")[2]))
        assert self.addresses, self.stderr()

    def start(self):
        self.launch()
        self.wait_until_up()
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait() == 0, self.stderr()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read()

    def events(self):
        return [json.loads(line) for line in self.stderr().splitlines()]

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        self._stderr.close()
