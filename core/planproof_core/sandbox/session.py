"""A running sandbox, which lasts as long as its trial. This is the host's side of supervisor.py."""

import io
import itertools
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO, Any, Self

from planproof_core.errors import Fault
from planproof_core.sandbox import bubblewrap, docker, supervisor, tree
from planproof_core.sandbox.spec import HOME, TOOLS, WORKSPACE, Spec
from planproof_core.text import printable

BACKENDS = {"bubblewrap": bubblewrap, "docker": docker}
SOCKET = f"{TOOLS}/socket"
_PATIENCE = 120.0  # seconds for the supervisor to do what takes it milliseconds on an idle machine
_LARGEST_FRAME = 64 << 20
_QUOTED = 400  # characters of a failure's output

Write = Callable[[bytes], object]


def as_text(printed: bytes) -> str:
    """A command may print any bytes, and a cut may split a character, so what is not UTF-8 is replaced."""
    return printed.decode(errors="replace")


class Output:
    """Keeps all of it, or else its beginning and its end, with a line between them that says how much is missing."""

    def __init__(self, most_bytes: int) -> None:
        self.head, self.left_out = bytearray(), 0
        self._tail = bytearray()
        self._tail_bytes = most_bytes // 2
        self._head_bytes = most_bytes - self._tail_bytes

    def write(self, data: bytes) -> None:
        room = self._head_bytes - len(self.head)
        self.head += data[:room]
        self._tail += data[room:]
        excess = max(0, len(self._tail) - self._tail_bytes)
        del self._tail[:excess]
        self.left_out += excess

    def __bytes__(self) -> bytes:
        gap = f"\n[planproof left out {self.left_out:,} bytes here]\n" if self.left_out else ""
        return bytes(self.head + gap.encode() + self._tail)


@dataclass(frozen=True)
class Result:
    status: int | None  # None if the command ran out of time
    stdout: bytes
    stderr: bytes


class Process:
    """A command in a sandbox. It has ended when its first process has: jobs in the background run on."""

    def __init__(self, done: Future[Any], stdout: Output, stderr: Output, kill: Callable[[], None]) -> None:
        self.kill = kill  # the command with all of its session, if it has not ended
        self._done, self._stdout, self._stderr = done, stdout, stderr

    def poll(self, seconds: float | None) -> int | None:
        """The exit status, if the command ends within `seconds`."""
        return int(self._done.result()[0]) if wait([self._done], seconds).done else None

    def wait(self, seconds: float | None = None) -> Result:
        """Kills the command if it has not ended within `seconds`."""
        if (status := self.poll(seconds)) is None:
            self.kill()
            _answer(self._done)
        return Result(status, bytes(self._stdout), bytes(self._stderr))


class Sandbox:
    """Safe to use from any thread. It raises Fault if the sandbox itself fails, so that no agent is blamed for that.

    With the kind `none` nothing is confined, but still no process or scratch file outlives it.
    """

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self._temporary = "" if spec.confined else tempfile.mkdtemp(prefix="planproof-")
        self.workspace, self.tools = self._temporary + WORKSPACE, self._temporary + TOOLS
        self._numbers = itertools.count(1)
        self._waiting: dict[int, tuple[Future[Any], Sequence[Write]]] = {0: (ready := Future[Any](), ())}
        self._error: BaseException | None = None
        self._state, self._sending = threading.Lock(), threading.Lock()
        self._input: IO[bytes] = io.BytesIO()
        self._handler: Callable[[bytes], bytes] = lambda request: b""
        self._calls = ThreadPoolExecutor(1, thread_name_prefix="sandbox-calls")
        self._reader = threading.Thread(target=self._live, name="sandbox", daemon=True)
        self._reader.start()
        found = _answer(ready)[0]
        self.python: str = found["python"]
        mounted = [f"{mount}/bin" for mount in spec.mounts if (mount / "bin").is_dir()]
        folders = [f"{TOOLS}/bin", os.path.dirname(self.python), *mounted]
        path = ":".join(dict.fromkeys([*folders, *found["environment"].get("PATH", os.defpath).split(":")]))
        self.environment = found["environment"] | {"PATH": path, "HOME": HOME} if spec.confined else {}

    def run(
        self,
        argv: Sequence[str],
        *,
        input: bytes = b"",
        cwd: str = "",
        env: Mapping[str, str] | None = None,
        seconds: float | None = None,
    ) -> Result:
        return self.start(argv, input=input, cwd=cwd, env=env).wait(seconds)

    def start(
        self,
        argv: Sequence[str],
        *,
        input: bytes = b"",
        cwd: str = "",
        env: Mapping[str, str] | None = None,
        most_bytes: int = 10 << 20,
        log: Write | None = None,
    ) -> Process:
        """`cwd` is relative to the workspace. Of each stream `most_bytes` are kept, unless both go to `log`."""
        stdout, stderr = Output(most_bytes), Output(most_bytes)
        details = [list(argv), os.path.join(self.workspace, cwd), self.environment | dict(env or {})]
        number, done = self._ask("start", details, input, [log or stdout.write, log or stderr.write])
        return Process(done, stdout, stderr, lambda: self._send(["kill", number]))

    def write(self, files: Mapping[str, bytes]) -> None:
        """Makes files, by absolute path or relative to the workspace. One that starts with #! can be run."""
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as archive:
            for path, content in files.items():
                member = tarfile.TarInfo(os.path.relpath(os.path.join(self.workspace, path), self._temporary or "/"))
                member.size, member.mtime = len(content), int(time.time())
                member.mode = 0o755 if content.startswith(b"#!") else 0o644
                archive.addfile(member, io.BytesIO(content))
        done = self.run(["tar", "-xf", "-"], input=packed.getvalue(), cwd=self._temporary or "/", seconds=_PATIENCE)
        if done.status != 0:
            raise Fault(f"The task's files could not be put in the sandbox: {_last_words(done.stderr)}.")

    def read_tree(self, top: str, most_files: int, most_bytes: int, longest_name: int) -> list[tuple[str, bytes, str]]:
        """As `tree.read_tree`, for a folder of the workspace."""
        details = [os.path.join(self.workspace, top), most_files, most_bytes, longest_name]
        listing, data = _answer(self._ask("read", details)[1])
        contents = io.BytesIO(data)
        return [(path, contents.read(size), kind) for path, size, kind in listing]

    def serve(self, handler: Callable[[bytes], bytes]) -> None:
        """Answers each request to SOCKET, one at a time. If the handler raises, so does all use of the sandbox."""
        self._handler = handler
        _answer(self._ask("listen", [SOCKET])[1])

    def stop_serving(self) -> None:
        """Once this returns, the handler has ended and is not called again."""
        self._calls.shutdown(cancel_futures=True)

    def check(self) -> None:
        """Raises what has broken the sandbox, if anything has."""
        if self._error:
            raise self._error

    def close(self) -> None:
        """Returns when every process has ended."""
        self._fail(Fault("The sandbox is closed."))
        self._send(["quit", 0])
        self._reader.join(_PATIENCE)
        self.stop_serving()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _ask(
        self, verb: str, details: Sequence[object], data: bytes = b"", writes: Sequence[Write] = ()
    ) -> tuple[int, Future[Any]]:
        with self._state:
            self.check()
            self._waiting[number := next(self._numbers)] = (done := Future[Any](), writes)
        self._send([verb, number, *details], data)
        return number, done

    def _send(self, fields: list[object], data: bytes = b"") -> None:
        with self._sending, suppress(OSError, ValueError):  # the reader reports a sandbox that has gone
            self._input.write(supervisor.frame(fields, data))
            self._input.flush()

    def _live(self) -> None:
        """One thread starts the sandbox, reads from it and ends it, since bubblewrap dies with that thread."""
        try:
            with self._started() as process:
                assert process.stdin and process.stdout and process.stderr
                self._input = process.stdin
                while self._dispatch(process.stdout):
                    pass
                with self._sending:
                    said = _last_words(process.communicate(timeout=_PATIENCE)[1]) or f"exit status {process.returncode}"
                self._fail(Fault(f"The sandbox {'did not start' if 0 in self._waiting else 'failed'}: {said}."))
        except Exception as error:
            self._fail(Fault(f"The sandbox failed: {str(error).rstrip('.')}."))

    def _dispatch(self, stream: IO[bytes]) -> bool:
        sizes = stream.read(8)
        text_size, data_size = int.from_bytes(sizes[:4]), int.from_bytes(sizes[4:])
        if not 0 < text_size + data_size < _LARGEST_FRAME:
            return False
        (verb, number, detail), data = json.loads(stream.read(text_size)), stream.read(data_size)
        with self._state:
            if self._error:
                pass
            elif verb == "output":
                self._waiting[number][1][detail](data)
            elif verb == "done":
                self._waiting.pop(number)[0].set_result((detail, data))
            else:
                with suppress(RuntimeError):  # it has stopped serving
                    self._calls.submit(self._handle, data)
        return True

    def _handle(self, request: bytes) -> None:
        try:
            self._send(["answer", 0], self._handler(request))
        except Exception as error:
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        with self._state:
            self._error = self._error or error
            while self._waiting:
                self._waiting.popitem()[1][0].set_exception(self._error)

    def _started(self) -> AbstractContextManager["subprocess.Popen[bytes]"]:
        spec = self.spec
        settings = {
            "memory": spec.memory_mib << 20 if spec.confined else 0,
            "processes": spec.processes if spec.kind == "bubblewrap" else 0,  # Docker counts them itself
            "reading_all": spec.has_private_mount,
            "temporary": self._temporary,
        }
        arguments, pipe = ["-I", "-S", "-c", _supervisor_text(), json.dumps(settings)], subprocess.PIPE
        if spec.confined:
            started: AbstractContextManager[subprocess.Popen[bytes]] = BACKENDS[spec.kind].started(spec, arguments)
            return started
        command = [sys.executable, *arguments]
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)


def _answer(done: Future[Any]) -> Any:
    if not wait([done], _PATIENCE).done:
        raise Fault(f"The sandbox did not answer for {_PATIENCE:g} seconds.")
    return done.result()


def _last_words(printed: bytes) -> str:
    return printable(" ".join(as_text(printed).split())[-_QUOTED:]).rstrip(".")


@cache
def _supervisor_text() -> str:
    return "".join(Path(str(module.__file__)).read_text(encoding="utf-8") for module in (tree, supervisor))
