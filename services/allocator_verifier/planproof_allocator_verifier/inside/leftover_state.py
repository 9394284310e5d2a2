"""Detects state that a call leaves behind in a sandbox, which a later call could read."""

import contextlib
import ctypes
import glob
import os
import time

if __package__:
    from planproof_allocator_verifier.inside.watchdog import private_memory

_TABLES = (
    *("/proc/sysvipc/*", "/proc/sys/kernel/shm*", "/proc/sys/kernel/msg*", "/proc/sys/kernel/sem*"),
    *("/proc/sys/kernel/*name", "/proc/sys/fs/mqueue/*", "/proc/net/unix", "/proc/net/netlink"),
    *("/proc/net/ip6_flowlabel", "/proc/self/limits"),
)
_SYSTEM_CALLS = {"x86_64": (252, 315), "aarch64": (31, 275)}  # ioprio_get and sched_getattr, which Python lacks
_TICK_SECONDS = 0.02  # a file's times are no finer than the kernel's tick


class Files:
    """Notices any change to some files and folders. It reads no name or content that it did not know at first."""

    def __init__(self, paths: list[str], contents: dict[str, bytes]) -> None:
        self._paths, self._contents = paths, contents
        self._stamps = self._read_stamps()
        time.sleep(_TICK_SECONDS)

    def changed(self) -> bool:
        """A write through a mapping leaves a file's times as they were, so `contents` are compared too."""
        try:
            return self._read_stamps() != self._stamps or self._any_content_differs()
        except OSError:
            return True

    def _read_stamps(self) -> list[tuple[int, int, int]]:
        return [(status.st_ino, status.st_size, status.st_ctime_ns) for status in map(os.lstat, self._paths)]

    def _any_content_differs(self) -> bool:
        with private_memory(1 + max(map(len, self._contents.values()), default=0)) as found:
            for path, content in self._contents.items():
                with open(path, "rb", 0) as file:
                    if file.readinto(found) != len(content) or found.find(content, 0, len(content)):
                        return True
        return False


class LeftoverState:
    """Notices a change to the scratch folders, devices, IPC, keys or sockets, or to what this process hands down."""

    def __init__(self, uid: int) -> None:
        self._tables = [path for pattern in _TABLES for path in glob.glob(pattern)]
        # Of these tables, other lines change by themselves. A connection that is closing shows in Tcp's counters.
        self._lines = {"/proc/key-users": b"%5d:" % uid, "/proc/net/snmp": b"Tcp:"}
        self._files = Files(["/tmp", *glob.glob("/dev/*"), *glob.glob("/dev/pts/*")], {})
        self._libc = ctypes.CDLL(None)
        self._state = self._read_state()

    def changed(self) -> bool:
        return self._files.changed() or self._read_state() != self._state

    def _read_state(self) -> list[object]:
        state = _scheduling(self._libc)
        for path in (*self._tables, *self._lines):
            with contextlib.suppress(OSError), open(path, "rb", 0) as table:
                state += [line for line in table.read().splitlines() if line.startswith(self._lines.get(path, b""))]
        return state


def _scheduling(libc: ctypes.CDLL) -> list[object]:
    """This process's, which any other of its user may change."""
    state: list[object] = [os.getpriority(os.PRIO_PROCESS, 0), os.sched_getaffinity(0), os.sched_getscheduler(0)]
    if numbers := _SYSTEM_CALLS.get(os.uname().machine):
        call, attributes = libc.syscall, ctypes.create_string_buffer(56)
        state += [call(numbers[0], 1, 0), call(numbers[1], 0, attributes, len(attributes), 0), attributes.raw]
    return state
