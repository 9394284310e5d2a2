"""Process 1 of a sandbox pod. Standard library only: its text is passed to `python -c`.

    python podloop.py RUNNER_TEXT

Each line of standard input is a job in base64. After the runner's output comes CLEAN or SOILED, on a line of its own.
Nothing is ever tidied. If a call left a trace that a later call could read, the pod ends. If it left none, this
process replaces itself, so that the next submission process is not forked from memory that held the last request.

Some network plugins apply a policy only after the pod has started, so the first job waits until the network is closed.
"""

import base64
import contextlib
import ctypes
import os
import select
import socket
import struct
import sys
import time

CLEAN, SOILED = "planproof-pod clean", "planproof-pod soiled"
WAIT_VARIABLE = "SECONDS_FOR_NETWORK_POLICY"  # set while the network is still to be checked
OPEN_NETWORK = "planproof-pod open network"
_KNOCK_SECONDS = 0.5
_PATIENCE_SECONDS = 600  # for a verifier that died before it attached
# With a read-only root, these are the places in which something outlives the process that made it.
_FOLDERS = ("/tmp", "/dev/shm", "/dev/mqueue")
_TABLES = ("sysvipc/shm", "sysvipc/sem", "sysvipc/msg", "net/tcp", "net/tcp6", "self/limits")
_TERMINATION_LOG = "/dev/termination-log"


def _traces() -> list[object]:
    found: list[object] = [sorted(filter(str.isdigit, os.listdir("/proc")))]
    for folder in _FOLDERS:
        with contextlib.suppress(OSError):
            found.append(os.listdir(folder))
            found.append(os.listxattr(folder))
    for table in _TABLES:
        with contextlib.suppress(OSError), open(f"/proc/{table}", "rb") as file:
            found.append(file.read())
    with contextlib.suppress(OSError):
        found.append(os.stat(_TERMINATION_LOG).st_ctime_ns)
    return found


def _reaches_cluster() -> bool:
    """Whether the cluster's API server, whose address every pod is given, takes a connection."""
    address = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
    with contextlib.suppress(OSError), socket.create_connection(address, _KNOCK_SECONDS) as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))  # leaves no trace
        return True
    return False


def _network_closes(seconds: float) -> bool:
    """It counts as closed after three failures in a row, since one may be a lost packet."""
    give_up = time.monotonic() + seconds
    while any(_reaches_cluster() for _ in range(3)):
        if time.monotonic() >= give_up:
            return False
        time.sleep(_KNOCK_SECONDS)
    return True


def main(runner_text: str) -> None:
    if not select.select([0], [], [], _PATIENCE_SECONDS)[0]:
        return
    line = sys.stdin.buffer.readline()
    if not line.endswith(b"\n"):
        return
    if (seconds := os.environ.pop(WAIT_VARIABLE, "")) and not _network_closes(float(seconds)):
        print(f"\n{OPEN_NETWORK}", flush=True)
        return
    before = _traces()
    # In memory, so that it takes none of the submission's scratch space. Some builds of Python lack os.memfd_create.
    with open(ctypes.CDLL(None).memfd_create(b"job", 0), "wb") as job:
        job.write(base64.b64decode(line))
        job.flush()
        del line  # it would count against the submission's memory
        sys.argv[1:] = [f"/proc/self/fd/{job.fileno()}"]
        exec(runner_text, {"__name__": "__main__"})
    clean = _traces() == before
    print(f"\n{CLEAN if clean else SOILED}", flush=True)
    if clean:
        os.execv(sys.executable, sys.orig_argv)


if __name__ == "__main__":
    main(sys.argv[1])
