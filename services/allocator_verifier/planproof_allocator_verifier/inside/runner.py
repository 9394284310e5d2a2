"""A sandbox's first process. It forks a process for each call of one submission, and never loads that itself.

    python runner.py [UID]

With UID, a runner that is root runs the submission as that user. Standard input brings frames: the job, and then one
request at a time. For each request the runner prints STARTED, a line of JSON, the end of the call's prints and its
answer. None of that is a verdict, and none is trusted further than the submission could have returned it anyway.

Calls inherit the runner's memory, so no request, answer or print ever touches its heap. If a call leaves anything
else that the next could find, the runner says that it is not `reusable`, and ends.
"""

import base64
import contextlib
import gc
import importlib
import json
import marshal
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.machinery import PathFinder
from typing import Any, NoReturn

if __package__:
    from planproof_allocator_verifier.inside.call import (
        OUT_OF_MEMORY,
        PR_SET_CHILD_SUBREAPER,
        PR_SET_DUMPABLE,
        Compiled,
        answer,
        compile_all,
        confine,
        end_workers,
        prctl,
    )
    from planproof_allocator_verifier.inside.leftover_state import Files, LeftoverState
    from planproof_allocator_verifier.inside.watchdog import Watchdog

STARTED = b"planproof-runner 2\n"
_LOG_BYTES = 2000
_BYTECODE_BYTES = 16 << 20

Work = Callable[[], bytes]


def frame(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def _receive(size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        data += os.read(0, size - len(data)) or sys.exit()
    return bytes(data)


def _send(*parts: bytes | memoryview) -> None:
    for part in parts:
        while part:
            part = part[os.write(1, part) :]


class Runner:
    def __init__(self, job: dict[str, Any], home: str, uid: int | None) -> None:
        self._limits, self._home, self._uid = job["limits"], home, uid
        self._files = {f"{home}/allocator/{name}": base64.b64decode(text) for name, text in job["files"].items()}
        self._preload = job["preload"]
        self._compiled: Compiled = {}
        self._head_start = 0.0  # the seconds of importing and compiling that a call is spared
        self._unpack()
        if self._preload:
            self._warm_up(
                self._preload["modules"], {name.partition("/")[0].removesuffix(".py") for name in job["files"]}
            )
            self._note_state()

    def serve(self) -> None:
        reusable = True
        while reusable:
            size = int.from_bytes(_receive(4))
            with self._fork(partial(self._prepare_call, size), self._limits) as watchdog:
                _send(STARTED)
                report = watchdog.outcome()
                log = memoryview(watchdog.prints)[: watchdog.prints.tell()][-_LOG_BYTES:]
                with log, memoryview(watchdog.answer)[: watchdog.answer.tell()] as answered:
                    reusable = bool(self._preload) and not (self._leftovers and self._leftovers.changed())
                    report |= {"reusable": reusable, "head_start": self._head_start, "sizes": [len(log), len(answered)]}
                    _send(json.dumps(report).encode() + b"\n", log, answered)
            if reusable and self._unpacked.changed():
                self._unpack_anew()

    def _prepare_call(self, size: int) -> Work:
        """In the call's own process, which alone reads the request."""
        return partial(answer, _receive(size), self._compiled, self._preload["left_out"] if self._preload else [])

    def _unpack(self) -> None:
        for path, content in self._files.items():
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(content)
        if self._uid is not None:
            for path in self._paths():
                os.chown(path, self._uid, self._uid)

    def _paths(self) -> list[str]:
        return [*(folder for folder, _, _ in os.walk(self._home)), *self._files]

    def _unpack_anew(self) -> None:
        """In a process of its own, since the submission chose the names of what is removed."""
        if not (child := os.fork()):
            try:
                shutil.rmtree(self._home)
                os.mkdir(self._home, 0o700)
                self._unpack()
                os._exit(0)
            finally:
                os._exit(1)
        if os.waitpid(child, 0)[1]:
            sys.exit()
        self._note_state()

    def _note_state(self) -> None:
        self._unpacked = Files(self._paths(), self._files)
        # Outside a sandbox, other programs leave traces all the time, and a submission could hide its own anywhere.
        self._leftovers = LeftoverState(os.getuid() if self._uid is None else self._uid) if os.getpid() == 1 else None

    def _warm_up(self, modules: list[str], own_modules: set[str]) -> None:
        with self._fork(
            lambda: partial(compile_all, self._files), self._limits | {"output_bytes": _BYTECODE_BYTES}
        ) as watchdog:
            if (compiled := watchdog.outcome()).get("status") == 0:
                self._compiled = marshal.loads(watchdog.answer)
        importlib.import_module("resource")  # for `confine`
        PathFinder.find_spec("", [folder for folder, _, _ in os.walk(self._home)])  # lists them, and loads nothing
        gc.disable()
        began, loaded = time.process_time(), set(sys.modules)
        for module in modules:
            importlib.import_module(module)
        if own_modules & (set(sys.modules) - loaded):
            sys.exit("A module of the submission's has the name of one that is loaded now.")
        self._head_start = compiled["seconds"] + time.process_time() - began
        gc.freeze()  # or a collection in a call would copy every page of the heap
        gc.enable()

    @contextlib.contextmanager
    def _fork(self, prepare: Callable[[], Work], limits: dict[str, Any]) -> Iterator[Watchdog]:
        """A child that prepares its work, is confined, and has begun on it."""
        readers, writers = zip(os.pipe(), os.pipe(), os.pipe(), strict=True)
        if self._uid is not None:  # so that it can open /dev/stdout and /dev/stderr
            os.fchown(writers[0], self._uid, self._uid)
        if not (child := os.fork()):
            self._be_child(prepare, readers, *writers)
        for writer in writers:
            os.close(writer)
        prints, answered, ready = readers
        if not os.read(ready, 1):
            sys.exit(1)
        watchdog = Watchdog(child, prints, answered, limits, self._uid)
        with watchdog.prints, watchdog.answer:
            yield watchdog
        for reader in readers:
            os.close(reader)

    def _be_child(
        self, prepare: Callable[[], Work], readers: tuple[int, ...], prints: int, answered: int, ready: int
    ) -> NoReturn:
        try:
            work = prepare()
            confine(self._limits, self._home, self._uid)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(prints, 1)
            os.dup2(prints, 2)
            os.write(ready, b"1")
            for descriptor in (*readers, ready):
                os.close(descriptor)
        except BaseException as error:
            os.write(2, f"The runner could not confine the submission: {error!r}\n".encode())
            os._exit(1)
        try:
            me, result = os.getpid(), work()
            if os.getpid() == me:
                with open(answered, "wb") as pipe:
                    pipe.write(result)
                end_workers()
        except MemoryError:
            os._exit(OUT_OF_MEMORY)
        finally:
            os._exit(0)


def main(user: str | None = None) -> None:
    # As process 1 with no handlers, and not dumpable, the runner cannot be signalled or opened from inside.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prctl(PR_SET_DUMPABLE, 0)
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    os.umask(0o022)
    home = tempfile.mkdtemp(prefix="submission-")
    try:
        job = json.loads(_receive(int.from_bytes(_receive(4))))
        Runner(job, home, None if user is None else int(user)).serve()
    finally:
        with contextlib.suppress(RecursionError):
            shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
