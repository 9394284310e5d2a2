"""Running a submission on this machine: in bubblewrap, in Docker, or with no sandbox."""

import os
import selectors
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from planproof_allocator_verifier.inside import RUNNER, program
from planproof_core.allocbench.task import SCRATCH_BYTES, Limits
from planproof_core.sandbox.session import BACKENDS
from planproof_core.sandbox.spec import ENVIRONMENT, UNCONFINED, Spec

_EXIT_SECONDS = 5.0


class RunnerProcess:
    """A connection to a runner through the pipes of its process."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def exchange(self, data: bytes, seconds: float) -> Iterator[bytes]:
        process, unsent, give_up = self._process, memoryview(data), time.monotonic() + seconds
        assert process.stdin and process.stdout
        os.set_blocking(process.stdin.fileno(), False)
        with selectors.DefaultSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ)
            while ready := selector.select(give_up - time.monotonic()):
                pipe = ready[0][0]
                if pipe.fileobj is process.stdin:
                    try:
                        unsent = unsent[os.write(pipe.fd, unsent) :]
                    except BrokenPipeError:
                        unsent = unsent[:0]
                    if not unsent:
                        selector.unregister(process.stdin)
                elif printed := os.read(pipe.fd, 1 << 16):
                    yield printed
                else:
                    yield self.close()
                    return

    def failed_by_itself(self) -> bool:
        return True

    def close(self) -> bytes:
        """Ends the runner's input, on which it clears up and exits. Returns what it wrote to standard error."""
        with suppress(subprocess.TimeoutExpired, ValueError):  # the latter if it is closed already
            return self._process.communicate(timeout=_EXIT_SECONDS)[1]
        return b""


def _runner_arguments() -> list[str]:
    """The arguments with which Python starts a runner."""
    return ["-s", "-P", "-c", program(*RUNNER)]


@contextmanager
def start_process(uid: int | None = None) -> Iterator[RunnerProcess]:
    """A runner in no sandbox. If this process is root, `uid` is the user to hand the submission to."""
    command, pipe = [sys.executable, *_runner_arguments(), *([] if uid is None else [str(uid)])], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=ENVIRONMENT, cwd="/") as process:
        try:
            with closing(RunnerProcess(process)) as runner:
                yield runner
        finally:
            process.kill()


class LocalSandbox:
    isolated = True
    warm_runners = 2

    def __init__(self, name: str, hidden: Iterable[Path] = ()) -> None:
        self.name = name
        self._spec = Spec(name, hidden=tuple(hidden), shell=False, disk_mib=SCRATCH_BYTES >> 20)
        BACKENDS[name].check()

    @contextmanager
    def start(self, limits: Limits) -> Iterator[RunnerProcess]:
        spec = replace(self._spec, memory_mib=limits.memory_mib, processes=limits.threads + limits.processes)
        with (
            BACKENDS[self.name].started(spec, _runner_arguments()) as process,
            closing(RunnerProcess(process)) as runner,
        ):
            yield runner


class Unconfined:
    """No sandbox: the limits hold, but a submission can read and reach whatever its user can."""

    name = UNCONFINED
    isolated = False
    warm_runners = 2

    def start(self, limits: Limits) -> AbstractContextManager[RunnerProcess]:
        return start_process()
