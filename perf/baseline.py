"""The least that a turn could cost: two bare gRPC hops, in two processes, and one durable SQLite commit."""

import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import grpc

PAYLOAD = b"x" * 100
_METHOD = "/bare.Hop/Call"


def hop_to(address: str) -> Callable[[bytes], bytes]:
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]).unary_unary(_METHOD)


@contextmanager
def process(*arguments: str, env: dict[str, str] | None = None) -> Iterator[str]:
    """Run Python with these arguments for the block, and give the first line that it prints."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True, env=env) as child:
        try:
            assert child.stdout is not None
            yield child.stdout.readline().strip()
        finally:
            child.terminate()


@contextmanager
def bare_hops(folder: Path) -> Iterator[str]:
    """The address of a server that passes each call to a second one, which commits it. Call it with `hop_to`."""
    with ExitStack() as stack:
        back = stack.enter_context(process(__file__, "commit", str(folder / "bare.sqlite")))
        yield stack.enter_context(process(__file__, "forward", back))


def _committer(path: str) -> Callable[[bytes], bytes]:
    db, lock = sqlite3.connect(path, isolation_level=None, check_same_thread=False), threading.Lock()
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS log (body BLOB)")

    def commit(body: bytes) -> bytes:
        with lock:
            db.execute("INSERT INTO log VALUES (?)", (body,))
        return body

    return commit


def _serve(role: str, target: str) -> None:
    answer = _committer(target) if role == "commit" else hop_to(target)
    handler = grpc.unary_unary_rpc_method_handler(lambda request, _: answer(request))
    server = grpc.server(ThreadPoolExecutor(32), [grpc.method_handlers_generic_handler("bare.Hop", {"Call": handler})])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(f"127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    _serve(*sys.argv[1:])
