"""A port's sockets, and taking in new connections at a pace that leaves time for the old ones."""

import asyncio
import socket
from contextlib import suppress

from planproof_core.errors import BadInput
from planproof_core.rpc.http2.connection import GREETING_SECONDS, Connection, Port
from planproof_core.rpc.loop import spawn
from planproof_core.rpc.tls import Credentials

EVERY_ADDRESS = ("0.0.0.0", "::")
_BACKLOG = 4_096
_BATCH, _SECONDS_APART = 4, 0.001


def listen(host: str, port: int) -> list[socket.socket]:
    """A socket for each of the host's addresses that this machine has, all on one port."""
    try:
        if host in EVERY_ADDRESS and socket.has_dualstack_ipv6():
            return [socket.create_server(("::", port), family=socket.AF_INET6, backlog=_BACKLOG, dualstack_ipv6=True)]
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        (family, address), *others = sorted({(each[0], each[4][0]) for each in found})
        sockets = [socket.create_server((address, port), family=family, backlog=_BACKLOG)]
    except (OSError, OverflowError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).split(" (while")[0].rstrip(".")
        raise BadInput(f"Cannot listen on {host}:{port}: {cause}. Choose another port.") from None
    for family, address in others:
        with suppress(OSError):
            place = address, sockets[0].getsockname()[1]
            sockets.append(socket.create_server(place, family=family, backlog=_BACKLOG))
    return sockets


async def accept(listener: socket.socket, port: Port, credentials: Credentials | None) -> None:
    """Take in connections, a few at a time, until this task is cancelled."""
    listener.setblocking(False)
    while True:
        with suppress(OSError):  # no more are waiting, or too many files are open
            client, _ = await asyncio.get_running_loop().sock_accept(listener)
            spawn(_greet(client, port, credentials))
            for _ in range(_BATCH - 1):
                spawn(_greet(listener.accept()[0], port, credentials))
        await asyncio.sleep(_SECONDS_APART)


async def _greet(client: socket.socket, port: Port, credentials: Credentials | None) -> None:
    """Never cancel this: uvloop would close the socket without telling its `Connection`."""
    with suppress(Exception):  # the client has left, or its TLS handshake failed
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        await asyncio.get_running_loop().connect_accepted_socket(
            lambda: Connection(port),
            client,
            ssl=credentials.context() if credentials else None,
            ssl_handshake_timeout=GREETING_SECONDS if credentials else None,
        )
