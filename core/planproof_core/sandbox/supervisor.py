"""A sandbox's first process. Standard library only: its text follows that of tree.py after `python -c`.

    python supervisor.py SETTINGS [UID]

It runs the commands that the host sends to its standard input, and passes on what they print and any call to its
socket. When that input closes, however the host ended, it kills every process that it has led to. It needs no thread,
process or disk space of its own, so it still answers when the commands have used up theirs.
"""

import _socket  # `socket` and `subprocess` would double the time that a sandbox takes to start
import json
import os
import select
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

if __package__:
    from planproof_core.sandbox.tree import read_tree

_CHUNK = 1 << 20  # no pipe holds more
_WATCH_SECONDS = 0.25
_PR_SET_DUMPABLE, _PR_SET_KEEPCAPS, _PR_SET_CHILD_SUBREAPER, _PR_CAP_AMBIENT = 4, 8, 36, 47
_CAP_DAC_OVERRIDE, _CAP_VERSION_3, _RAISE = 1, 0x20080522, 2


def frame(fields: list[object], data: bytes = b"") -> bytes:
    """A message in either direction: two lengths, a JSON list and raw bytes."""
    text = json.dumps(fields).encode()
    return len(text).to_bytes(4) + len(data).to_bytes(4) + text + data


def _send(*fields: object, data: bytes = b"") -> None:
    sys.stdout.buffer.write(frame(list(fields), data))
    sys.stdout.buffer.flush()


def _receive(size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        data += os.read(0, min(size - len(data), _CHUNK)) or sys.exit()
    return bytes(data)


def _descendants() -> list[tuple[int, int, int]]:
    """The resident bytes, id and session of each. Orphans come to this process, so none is missed."""
    children: dict[int, list[tuple[int, int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb", 0) as file:
            fields = file.read().rpartition(b")")[2].split()
            resident = int(fields[21]) * os.sysconf("SC_PAGE_SIZE")
            children.setdefault(int(fields[1]), []).append((resident, int(name), int(fields[3])))
    found = children.pop(os.getpid(), [])
    for _, pid, _ in found:
        found += children.pop(pid, [])
    return found


def _share(pid: int, resident: int) -> int:
    """A process's bytes, with shared pages divided among their users. It is slower to find than `resident`."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/smaps_rollup", "rb") as file:
        return int(file.read().partition(b"\nPss:")[2].split()[0]) << 10
    return resident


def _kill(pid: int) -> None:
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)


class Supervisor:
    """A quota of 0 is none."""

    def __init__(self, memory: int, processes: int) -> None:
        self._memory, self._processes = memory, processes
        self._poll = select.poll()
        self._handlers: dict[int, Callable[[], object]] = {}
        self._commands: dict[int, tuple[int, list[int]]] = {}  # by process id: the host's number, and the pipes
        self._sessions: dict[int, int] = {}  # by the host's number
        self._listener = _socket.socket(_socket.AF_UNIX)
        self._caller = -1

    def serve(self) -> None:
        woken, waking = os.pipe()
        os.set_blocking(waking, False)
        signal.set_wakeup_fd(waking, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._when(woken, lambda: self._reap(woken))
        self._when(0, self._obey)
        _send("done", 0, {"python": sys.executable, "environment": dict(os.environ)})
        watched = time.monotonic()
        while True:
            for descriptor, _ in self._poll.poll(_WATCH_SECONDS * 1000):
                with suppress(BlockingIOError):
                    self._handlers.get(descriptor, lambda: None)()
            if self._memory and time.monotonic() > watched + _WATCH_SECONDS:
                self._keep_within_memory()
                watched = time.monotonic()

    def end_all(self) -> None:
        for session in self._sessions.values():
            _kill(-session)
        with suppress(ChildProcessError):
            while True:
                for _, pid, _ in _descendants():
                    _kill(pid)
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
                time.sleep(0.001)

    def _obey(self) -> None:
        sizes = _receive(8)
        verb, number, *details = json.loads(_receive(int.from_bytes(sizes[:4])))
        data = _receive(int.from_bytes(sizes[4:]))
        if verb == "start":
            self._start(number, data, *details)
        elif verb == "kill" and (session := self._sessions.get(number)):
            for pid in (session, -session, *(pid for _, pid, its in _descendants() if its == session)):
                _kill(pid)
        elif verb == "read":
            files = read_tree(*details)
            listing = [(path, len(content), kind) for path, content, kind in files]
            _send("done", number, listing, data=b"".join(content for _, content, _ in files))
        elif verb == "listen":
            self._listener.bind(details[0])
            self._listener.listen(1024)
            self._listener.setblocking(False)
            self._listen()
            _send("done", number, None)
        elif verb == "answer":
            self._feed(self._caller, data, self._listen)
        elif verb == "quit":
            sys.exit()

    def _start(self, number: int, data: bytes, argv: list[str], folder: str, environment: dict[str, str]) -> None:
        ends: list[int] = []
        try:
            for _ in range(3):
                ends += os.pipe()
            pid = os.fork()
        except OSError as error:
            for end in ends:
                os.close(end)
            _send("output", number, 1, data=f"The command could not be started: {error.strerror}.\n".encode())
            _send("done", number, 126)
            return
        stdin, to_stdin, from_stdout, stdout, from_stderr, stderr = ends
        if not pid:
            self._become(argv, folder, environment, (stdin, stdout, stderr))
        for end in stdin, stdout, stderr:
            os.close(end)
        self._commands[pid], self._sessions[number] = (number, [from_stdout, from_stderr]), pid
        self._feed(to_stdin, data, lambda: None)
        self._forward(pid, 0, from_stdout)
        self._forward(pid, 1, from_stderr)

    def _become(self, argv: list[str], folder: str, environment: dict[str, str], streams: tuple[int, ...]) -> None:
        try:
            for number, stream in enumerate(streams):
                os.dup2(stream, number)
            os.setsid()
            for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(ignored, signal.SIG_DFL)
            import resource  # Windows has none, and clients there import this module

            if self._processes:
                with suppress(ValueError):  # the user's own limit is lower
                    resource.setrlimit(resource.RLIMIT_NPROC, (self._processes,) * 2)
            if self._memory:
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                _prctl(_PR_SET_DUMPABLE, 1)
                with suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
                    score.write(b"1000")
            os.chdir(folder)
            os.execvpe(argv[0], argv, environment)
        except BaseException as error:
            os.write(2, f"{argv[0]} could not be started in {folder}: {error}\n".encode(errors="replace"))
            os._exit(126 if isinstance(error, PermissionError) else 127)

    def _forward(self, pid: int, stream: int, pipe: int) -> None:
        """What a background job prints after its command has ended is dropped."""
        number, open_pipes = self._commands[pid]

        def read() -> None:
            if not (data := os.read(pipe, _CHUNK)):
                open_pipes.remove(pipe)
                self._close(pipe)
            elif number in self._sessions:
                _send("output", number, stream, data=data)

        os.set_blocking(pipe, False)
        self._when(pipe, read)

    def _feed(self, descriptor: int, data: bytes, then: Callable[[], object]) -> None:
        rest = memoryview(data)

        def write() -> None:
            nonlocal rest
            try:
                rest = rest[os.write(descriptor, rest) :]
            except ConnectionError:
                rest = rest[:0]
            if not rest:
                self._close(descriptor)
                then()

        os.set_blocking(descriptor, False)
        self._when(descriptor, write, writing=True)

    def _reap(self, woken: int) -> None:
        os.read(woken, _CHUNK)
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self._commands:
                    number, open_pipes = self._commands.pop(ended[0])
                    for pipe in open_pipes[:]:
                        with suppress(BlockingIOError):
                            self._handlers[pipe]()
                    del self._sessions[number]
                    if sys.platform != "linux":  # where its background jobs could not be found later
                        _kill(-ended[0])
                    status = os.waitstatus_to_exitcode(ended[1])
                    _send("done", number, status if status >= 0 else 128 - status)

    def _listen(self) -> None:
        """One caller at a time: the next is accepted once this one has its answer."""
        request = bytearray()

        def accept() -> None:
            self._caller = self._listener._accept()[0]  # type: ignore[attr-defined]
            self._forget(self._listener.fileno())
            os.set_blocking(self._caller, False)
            self._when(self._caller, read)

        def read() -> None:
            if data := os.read(self._caller, _CHUNK):
                request.extend(data[: _CHUNK - len(request)])
            else:
                self._forget(self._caller)
                _send("call", 0, None, data=bytes(request))

        self._when(self._listener.fileno(), accept)

    def _keep_within_memory(self) -> None:
        """As the kernel would for a cgroup, which an ordinary user cannot make, it kills the largest process."""
        processes = _descendants()
        if sum(resident for resident, _, _ in processes) > self._memory:
            processes = sorted((_share(pid, resident), pid, session) for resident, pid, session in processes)
        while sum(resident for resident, _, _ in processes) > self._memory:
            _, pid, session = processes.pop()
            _kill(pid)
            if session in self._commands:
                notice = f"A process was killed: the sandbox has {self._memory >> 20} MiB of memory.\n"
                _send("output", self._commands[session][0], 1, data=notice.encode())

    def _when(self, descriptor: int, handler: Callable[[], object], *, writing: bool = False) -> None:
        self._handlers[descriptor] = handler
        self._poll.register(descriptor, select.POLLOUT if writing else select.POLLIN)

    def _forget(self, descriptor: int) -> None:
        del self._handlers[descriptor]
        self._poll.unregister(descriptor)

    def _close(self, descriptor: int) -> None:
        self._forget(descriptor)
        os.close(descriptor)


def _prctl(*words: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (*words, 0, 0, 0)[:5]))


def _leave_root(uid: int, *, reading_all: bool) -> None:
    """`reading_all` keeps the power to ignore files' modes, for a mount that only its owner could read."""
    import ctypes

    _prctl(_PR_SET_KEEPCAPS, reading_all)
    os.setgroups([])
    os.setgid(uid)
    os.setuid(uid)
    if reading_all:
        powers = (ctypes.c_uint32 * 6)(*[1 << _CAP_DAC_OVERRIDE] * 3)  # effective, permitted and inheritable
        ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(_CAP_VERSION_3, 0), powers)
        _prctl(_PR_CAP_AMBIENT, _RAISE, _CAP_DAC_OVERRIDE)


def main(settings_text: str, uid: str = "") -> None:
    settings = json.loads(settings_text)
    if uid:
        _leave_root(int(uid), reading_all=settings["reading_all"])
    # As process 1 with no handlers, and not dumpable, it cannot be signalled or opened from inside.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _prctl(_PR_SET_DUMPABLE, 0)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    supervisor = Supervisor(settings["memory"], settings["processes"])
    try:
        supervisor.serve()
    except Exception:
        sys.excepthook(*sys.exc_info())
    finally:
        supervisor.end_all()
        if folder := settings["temporary"]:  # shutil.rmtree cannot remove folders that are nested very deep
            os.execl("/bin/sh", "sh", "-c", 'chmod -R u+rwx "$0"; rm -rf "$0"', folder)
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
