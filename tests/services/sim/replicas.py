"""One service as a process that keeps its ports from start to start. It is forked from one that has warmed up."""

import json
import multiprocessing
import os
import re
import socket
import sys
import tempfile
from contextlib import suppress
from random import SystemRandom

from planproof.cli import main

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


def _serve(arguments, env, stdout, stderr_path):
    os.environ.update(env)
    os.dup2(stdout.fileno(), 1)
    os.dup2(os.open(stderr_path, os.O_WRONLY | os.O_APPEND), 2)
    sys.argv = ["planproof", *arguments]
    main()


class Replica:
    def __init__(self, *arguments, env=None):
        ports = ["--port", free_port(), "--control-port", free_port()]
        self._arguments = ["serve", *map(str, [*arguments, *ports])]
        self._env = os.environ | {"PLANPROOF_CONTROL_TOKEN": CONTROL_TOKEN} | (env or {})
        self._stderr = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        self.process = None

    def launch(self):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tests.services.sim.warmed_up"])
        self._stdout, stdout = context.Pipe(duplex=False)
        with stdout:
            self.process = context.Process(target=_serve, args=(self._arguments, self._env, stdout, self._stderr.name))
            self.process.start()

    def wait_until_up(self):
        with self._stdout, open(self._stdout.fileno(), closefd=False) as stdout:
            self.addresses = dict(re.findall(r"(\w[\w ]*) at ([0-9.:]+)", stdout.readline().partition(":")[2]))
        assert self.addresses, self.stderr()

    def wait(self):
        """Its exit status, once it has ended."""
        self.process.join()
        return self.process.exitcode

    def start(self):
        self.launch()
        self.wait_until_up()
        return self

    def stop(self):
        self.process.terminate()
        assert self.wait() == 0, self.stderr()

    def kill(self):
        self.process.kill()
        self.wait()

    def stderr(self):
        self._stderr.seek(0)
        return self._stderr.read()

    def events(self):
        return [json.loads(line) for line in self.stderr().splitlines()]

    __enter__ = start

    def __exit__(self, *_):
        self.kill()
        self._stderr.close()
