"""An Inspect sandbox for machines without Docker: the verifier's namespaces, plus a shell and a workspace."""

import os
import sys
import tempfile
from functools import cache
from pathlib import Path

from inspect_ai.util import sandboxenv

from planproof.integrations.inspect.shell import STARTED, Shell
from planproof.integrations.inspect.workspace import HOME
from planproof_allocator_verifier.api import LIBRARY_FOLDER, interface, libraries, namespaces, system, working_program

NAME = "planproof-bubblewrap"
_PYTHON = os.path.realpath(sys.executable)
_PROGRAMS = ("/usr/bin", "/bin", "/etc/alternatives")
_PYTHON_FOLDER = "/programs"
_OWN_PROGRAMS = "/opt/bin"  # on the PATH, and open to writing
# Inside: on the host, where they last from one command to the next.
_FOLDERS = {HOME: "workspace", "/tmp": "tmp", _OWN_PROGRAMS: "bin"}
# A bubblewrap that dies while it is still starting leaves the sandbox running. Inspect ends a command with SIGTERM, and
# two seconds later with SIGKILL, so the first is ignored. Until asyncio has connected the pipes, SIGKILL comes at once,
# so bubblewrap starts only when a first line has come through them.
_DEAF = ("sh", "-c", 'trap "" TERM; read -r go && exec "$@"', "sh")
# The sandbox's first process. It keeps its user, since a change of user would stop it from dying with its parent.
# It imports next to nothing, since it starts before every command.
_LAUNCHER = f"""
import _signal as signal, posix as os, resource, sys
uid, folder, *command = sys.argv[1:]
os.write(2, {STARTED.encode()!r})
if child := os.fork():
    while (ended := os.wait())[0] != child:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    os._exit(status if status >= 0 else 128 - status)
try:
    os.chdir(folder)
    if uid:
        os.setgroups([]); os.setgid(int(uid)); os.setuid(int(uid))
    for limit, most in (("AS", 4 << 30), ("FSIZE", 256 << 20), ("NPROC", 256), ("CORE", 0)):
        limit = getattr(resource, "RLIMIT_" + limit)
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, 2 * (most if hard < 0 else min(most, hard),))
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGTERM):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv("/usr/bin/env", ["env", "--", *command])
except OSError as error:
    print(error, file=sys.stderr)
    sys.exit(127)
"""


@sandboxenv(name=NAME)
class BubblewrapShell(Shell):
    """Each command gets new namespaces, so its processes end with it."""

    first_input = b"\n"

    def __init__(self) -> None:
        super().__init__()
        self._scratch = tempfile.TemporaryDirectory(prefix="planproof-shell-", ignore_cleanup_errors=True)
        self._uid = interface.spare_uid() if os.geteuid() == 0 else None
        self._binds = ["--dir", os.path.dirname(_OWN_PROGRAMS)]
        for inside, name in _FOLDERS.items():
            (folder := Path(self._scratch.name, name)).mkdir()
            if self._uid is not None:
                os.chown(folder, self._uid, self._uid)
            self._binds += ["--bind", str(folder), inside]

    def command_line(self, command: list[str], folder: str, seconds: int | None) -> list[str]:
        launcher = [_PYTHON, "-I", "-S", "-c", _LAUNCHER, str(self._uid or ""), folder, *command]
        return [*_confinement(), *self._binds, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", *launcher]

    def close(self) -> None:
        self._scratch.cleanup()


@cache
def _confinement() -> list[str]:
    """Inspect passes on our whole environment, with the providers' keys, so `env -i` comes before bubblewrap."""
    environment = interface.ENVIRONMENT | {
        "HOME": "/tmp",
        "PATH": f"{_PYTHON_FOLDER}:{_OWN_PROGRAMS}:/usr/bin:/bin",
        "PYTHONPATH": LIBRARY_FOLDER,
        "LD_LIBRARY_PATH": f"{Path(sys.base_prefix).resolve()}/lib",
    }
    command = [*_DEAF, "env", "-i", *(f"{key}={value}" for key, value in environment.items()), working_program()]
    command += [*namespaces(), "--proc", "/proc", "--dev", "/dev", "--dir", "/usr", "--dir", "/etc"]
    command += ["--perms", "1777", "--size", str(interface.SCRATCH_BYTES), "--tmpfs", "/dev/shm"]
    for path in _PROGRAMS:
        command += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind-try", path, path]
    command += [*system(_PYTHON, ()), *libraries(), "--dir", _PYTHON_FOLDER]
    for name in ("python", "python3"):
        command += ["--symlink", _PYTHON, f"{_PYTHON_FOLDER}/{name}"]
    return command
