"""The one event loop on which a process's servers read and write. Nothing that runs on it may block."""

import asyncio
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
_tasks: set["asyncio.Task[None]"] = set()  # the loop does not keep them alive


def run_on_loop(work: Coroutine[Any, Any, T]) -> T:
    """Wait in this thread for `work`."""
    global _loop
    with _starting:
        if _loop is None:
            _loop = _new_loop()
            threading.Thread(target=_loop.run_forever, name="rpc", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loop).result()


def spawn(work: Coroutine[Any, Any, None]) -> None:
    """On the loop, start `work` and do not wait for it."""
    _tasks.add(task := asyncio.create_task(work))
    task.add_done_callback(_tasks.discard)


def _new_loop() -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        return asyncio.new_event_loop()
    import uvloop  # asyncio's own loop fills 256 kB for every TLS connection, however idle

    return uvloop.new_event_loop()
