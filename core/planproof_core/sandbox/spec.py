"""The description of a sandbox, which bubblewrap and Docker both follow."""

import itertools
import os
import secrets
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from planproof_core.errors import BadInput

AUTO, UNCONFINED = "auto", "none"
KINDS = ("bubblewrap", "docker")  # in the order in which `auto` tries them
FOR_AGENTS = (AUTO, *KINDS)
FOR_SUBMISSIONS = (*FOR_AGENTS, "kubernetes", UNCONFINED)
WORKSPACE, HOME = "/workspace", "/home/agent"
TOOLS = "/sandbox"  # for what we give an agent besides its task, such as `chat`
LIBRARIES = ("numpy", "scipy", "ortools")
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    # Left alone, these reserve address space for every core of the machine, and a limit would depend on the host.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
}
# Debian reserves 60000 to 64999, and they fit the 65,536 ids of a rootless container. Agents take the upper half.
_FIRST_UID, _UIDS = 60000, 2500
_TURNS = {shell: itertools.count(secrets.randbelow(_UIDS)) for shell in (False, True)}


@dataclass(frozen=True)
class Spec:
    """What a sandbox shows, and its quotas. It always has Python and LIBRARIES, and runs code as an ordinary user."""

    kind: str
    mounts: tuple[Path, ...] = ()  # read-only, at the same path
    hidden: tuple[Path, ...] = ()  # masked, should they lie among the system's files
    network: bool = False  # the host's. Without it, the sandbox has a loopback of its own
    shell: bool = True  # the system's programs, a workspace and a home. A submission has none
    disk_mib: int = 512  # for each of `scratch`
    memory_mib: int = 4096
    processes: int = 512  # threads count too

    @property
    def confined(self) -> bool:
        return self.kind != UNCONFINED

    @property
    def scratch(self) -> tuple[str, ...]:
        """The only folders that can be written. They are held in memory, so they take none of the host's disk."""
        return ("/tmp", "/dev/shm", *(("/var/tmp", WORKSPACE, HOME, TOOLS) if self.shell else ()))

    @cached_property
    def has_private_mount(self) -> bool:
        """Whether anything in a mount can be read or run by its owner and not by others, as a temporary folder can."""
        paths = (path for mount in self.mounts for path in itertools.chain([mount], mount.rglob("*")))
        modes = (path.stat().st_mode for path in paths if os.path.exists(path))
        return any(mode >> 6 & ~mode & (stat.S_IROTH | stat.S_IXOTH) for mode in modes)


def check_sandbox_name(name: str, names: tuple[str, ...] = FOR_AGENTS) -> None:
    if name not in names:
        raise BadInput(f"There is no sandbox called {name!r}. Choose from {', '.join(names)}.")


def spare_uid(*, shell: bool = False) -> int:
    """A user that owns nothing. Process limits count by user, so sandboxes that overlap must not share one."""
    return _FIRST_UID + (_UIDS if shell else 0) + next(_TURNS[shell]) % _UIDS
