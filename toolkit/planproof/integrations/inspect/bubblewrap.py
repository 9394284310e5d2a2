"""An Inspect sandbox for machines without Docker: the verifier's namespaces, plus a shell and a workspace."""

import base64
import os
import shutil
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
    subprocess,
)

from planproof.integrations.inspect.workspace import HOME
from planproof_allocator_verifier.api import LIBRARY_FOLDER, interface, libraries, namespaces, system

NAME = "planproof-bubblewrap"
_PYTHON = os.path.realpath(sys.executable)
_PROGRAMS = ("/usr/bin", "/bin", "/etc/alternatives")
_OWN_PROGRAMS = "/programs"
_FOLDERS = {HOME: "workspace", "/tmp": "tmp"}  # inside: on the host, where they last from one command to the next
# The sandbox's first process. It keeps its user, since a change of user would stop it from dying with its parent.
_LAUNCHER = """
import os, resource, subprocess, sys
uid, folder, *command = sys.argv[1:]
def confine():
    if uid:
        os.setgroups([]); os.setgid(int(uid)); os.setuid(int(uid))
    for limit, most in (("AS", 4 << 30), ("FSIZE", 256 << 20), ("NPROC", 256), ("CORE", 0)):
        limit = getattr(resource, "RLIMIT_" + limit)
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, 2 * (most if hard < 0 else min(most, hard),))
try:
    status = subprocess.call(command, cwd=folder, preexec_fn=confine)
except OSError as error:
    print(error, file=sys.stderr)
    status = 127
sys.exit(status if status >= 0 else 128 - status)
"""


@sandboxenv(name=NAME)
class BubblewrapShell(SandboxEnvironment):
    """Each command gets new namespaces. Files too go in and out by commands, so no link can lead to the host's."""

    def __init__(self) -> None:
        super().__init__()
        self._scratch = tempfile.TemporaryDirectory(prefix="planproof-shell-", ignore_cleanup_errors=True)
        self._uid = interface.spare_uid() if os.geteuid() == 0 else None
        self._binds: list[str] = []
        for inside, name in _FOLDERS.items():
            (folder := Path(self._scratch.name, name)).mkdir()
            if self._uid is not None:
                os.chown(folder, self._uid, self._uid)
            self._binds += ["--bind", str(folder), inside]

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        return {"default": cls()}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            environment.as_type(cls)._scratch.cleanup()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        if user is not None:
            raise SandboxUserUnsupportedError("This sandbox has one user.")
        # `env` is set after the launcher has given up its powers, so that it cannot steer the launcher.
        inner = ["env", "--", *(f"{key}={value}" for key, value in env.items()), *cmd] if env else cmd
        launcher = [_PYTHON, "-I", "-S", "-c", _LAUNCHER, str(self._uid or ""), os.path.join(HOME, cwd or ""), *inner]
        command = [*_confinement(), *self._binds, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]
        try:
            return await subprocess(
                [*command, *launcher],
                input=input,
                timeout=timeout,
                output_limit=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
                concurrency=concurrency,
            )
        except TimeoutError:
            raise SandboxTimeoutError(f"The command timed out after {timeout} seconds.", reason="command") from None

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        script = 'mkdir -p -- "$(dirname -- "$1")" && cat > "$1"'
        _check(await self.exec(["sh", "-c", script, "sh", file], input=contents, user=user), file)

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        piece = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE // 2  # which leaves room for base64
        script = 'set -o pipefail; dd if="$1" bs="$2" skip="$3" count=1 iflag=fullblock status=none | base64'
        contents = b""
        while len(contents) <= SandboxEnvironmentLimits.MAX_READ_FILE_SIZE:
            command = ["bash", "-c", script, "bash", file, str(piece), str(len(contents) // piece)]
            read = base64.b64decode(_check(await self.exec(command, user=user, timeout=60), file))
            contents += read
            if len(read) < piece:
                return contents.decode() if text else contents
        raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)


def _check(result: ExecResult[str], file: str) -> str:
    if result.success:
        return result.stdout
    if result.stderr.startswith("bwrap:"):
        raise SandboxUnavailableError(result.stderr.strip())
    errors = {"No such file": FileNotFoundError, "Is a directory": IsADirectoryError}
    kind = next((kind for words, kind in errors.items() if words in result.stderr), PermissionError)
    raise kind(f"{file}: {result.stderr.strip()}")


@cache
def _confinement() -> list[str]:
    """Inspect passes on our whole environment, with the providers' keys, so `env -i` comes before bubblewrap."""
    environment = interface.ENVIRONMENT | {
        "HOME": "/tmp",
        "PATH": f"{_OWN_PROGRAMS}:/usr/bin:/bin",
        "PYTHONPATH": LIBRARY_FOLDER,
        "LD_LIBRARY_PATH": f"{Path(sys.base_prefix).resolve()}/lib",
    }
    command = ["env", "-i", *(f"{key}={value}" for key, value in environment.items()), shutil.which("bwrap") or "bwrap"]
    command += [*namespaces(), "--proc", "/proc", "--dev", "/dev", "--dir", "/usr", "--dir", "/etc"]
    command += ["--perms", "1777", "--size", str(interface.SCRATCH_BYTES), "--tmpfs", "/dev/shm"]
    for path in _PROGRAMS:
        command += ["--symlink", os.readlink(path), path] if os.path.islink(path) else ["--ro-bind-try", path, path]
    command += [*system(_PYTHON, ()), *libraries(), "--dir", _OWN_PROGRAMS]
    for name in ("python", "python3"):
        command += ["--symlink", _PYTHON, f"{_OWN_PROGRAMS}/{name}"]
    return command
