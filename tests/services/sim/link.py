"""A stretch of network on loopback that a test can cut."""

import socket
import threading
from contextlib import suppress

from tests.services.sim.replicas import free_port


class Link:
    """Passes connections on to a port. While it is cut, they stay open and nothing gets through."""

    def __init__(self, target_port):
        self._target = "127.0.0.1", target_port
        self.port = free_port()
        self._listener = socket.create_server(("127.0.0.1", self.port))
        self._sockets, self._whole = set(), threading.Event()
        self._whole.set()
        self.holding = threading.Event()  # set once the cut has stopped something
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        self.holding.clear()
        self._whole.clear()

    def mend(self, lose=False):
        """With `lose`, the connections end and what was under way never arrives."""
        for end in list(self._sockets) if lose else ():
            _shut(end)
        self._whole.set()

    def close(self):
        _shut(self._listener)
        self._listener.close()
        self.mend(lose=True)

    def _wait_until_whole(self):
        if not self._whole.is_set():
            self.holding.set()
            self._whole.wait()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._join, args=(self._listener.accept()[0],), daemon=True).start()

    def _join(self, near):
        with suppress(OSError), near:
            self._wait_until_whole()
            with socket.create_connection(self._target) as far:
                self._sockets |= {near, far}
                (back := threading.Thread(target=self._pump, args=(far, near), daemon=True)).start()
                self._pump(near, far)
                back.join()
                self._sockets -= {near, far}

    def _pump(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                self._wait_until_whole()
                sink.sendall(data)
        self._whole.wait()
        _shut(sink)


def _shut(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
