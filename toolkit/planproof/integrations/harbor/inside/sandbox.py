"""The sandbox inside a verifier's container, where bubblewrap is refused: a user who owns nothing.

The container gives the rest: no network, a small /tmp, and nothing of the host but the verifier's logs.
"""

import os
import stat
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from planproof_allocator_verifier.api import Connection, start_process
from planproof_core.allocbench.task import Limits
from planproof_core.errors import NotReady
from planproof_core.sandbox.spec import spare_uid

_OPEN_TO_ALL = tuple(map(Path, ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")))
_ROUTES = Path("/proc/net/route")
_IPC = tuple(Path("/proc/sysvipc", kind) for kind in ("shm", "sem", "msg"))


class UnprivilegedUser:
    name = "unprivileged-user"
    isolated = True
    warm_runners = 0  # they would share the container's scratch space

    def __init__(self, hidden: Iterable[Path]) -> None:
        """Refuses unless every `hidden` folder is closed to all but root, and there is no route out."""
        for folder in hidden:
            status = folder.stat()
            if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO) or status.st_uid != 0:
                raise NotReady(f"A submission could read {folder}. It must belong to root, with mode 700.")
        if os.geteuid() != 0:
            raise NotReady("The verifier must run as root, to hand a submission to another user.")
        if _has_rows(_ROUTES):
            raise NotReady("The verifier's container has a network, over which a submission could send its cases out.")
        self._alone = threading.Lock()

    @contextmanager
    def start(self, limits: Limits) -> Iterator[Connection]:
        """One call at a time, and cleared up after, so that no call learns of another."""
        uid = spare_uid()
        with self._alone:
            try:
                with start_process(uid) as runner:
                    yield runner
            finally:
                _clear_up(uid)


def _clear_up(uid: int) -> None:
    folders = [folder for folder in _OPEN_TO_ALL if folder.is_dir()]
    if any(path.lstat().st_uid == uid for folder in folders for path in folder.iterdir()):
        owned = ["-mindepth", "1", "-maxdepth", "1", "-uid", str(uid)]
        subprocess.run(["find", *folders, *owned, "-exec", "rm", "-rf", "{}", "+"], check=True)
    if any(map(_has_rows, _IPC)):
        subprocess.run(["ipcrm", "--all"], user=uid, stderr=subprocess.DEVNULL)  # a container's root may not


def _has_rows(table: Path) -> bool:
    return table.exists() and len(table.read_text().splitlines()) > 1
