"""What our two Inspect sandboxes share: how a command is run, and how files go in and out."""

import base64
import os
from abc import abstractmethod
from typing import Literal, Self, overload

import anyio
from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUserUnsupportedError,
    subprocess,
)

from planproof.integrations.inspect.workspace import HOME
from planproof_core.errors import Fault
from planproof_core.text import printable

STARTED = "\x02"  # a sandbox prints this on stderr before it runs a command, which can then print what it likes
_LONGEST_COMPLAINT = 4096  # Inspect keeps only the end of a flood, which has lost the mark


class Shell(SandboxEnvironment):
    """A place for a model's commands. Files too go in and out by commands, so no link can lead to the host's."""

    first_input = b""  # for the command line itself to read

    @abstractmethod
    def command_line(self, command: list[str], folder: str, seconds: int | None) -> list[str]:
        """What to run on the host, so that `command` runs inside, in `folder`."""

    @abstractmethod
    def close(self) -> None:
        """Removes the sandbox with all its files."""

    @classmethod
    async def start(cls) -> Self:
        return await anyio.to_thread.run_sync(cls)

    async def stop(self) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(self.close)

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        return {"default": await cls.start()}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            await environment.as_type(cls).stop()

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
        """Raises Fault if the sandbox itself does not start, so that the model is not blamed for it."""
        if user is not None:
            raise SandboxUserUnsupportedError("This sandbox has one user.")
        # `env` is set last, so that it cannot steer what confines the command.
        inner = ["env", "--", *(f"{key}={value}" for key, value in env.items()), *cmd] if env else cmd
        try:
            done = await subprocess(
                self.command_line(inner, os.path.join(HOME, cwd or ""), timeout),
                input=self.first_input + (input.encode() if isinstance(input, str) else input or b""),
                timeout=timeout,
                output_limit=SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE,
                concurrency=concurrency,
            )
        except TimeoutError:
            raise SandboxTimeoutError(f"The command timed out after {timeout} seconds.", reason="command") from None
        if STARTED not in done.stderr and len(done.stderr) < _LONGEST_COMPLAINT:
            said = printable(done.stderr or done.stdout).strip().rstrip(".") or f"exit status {done.returncode}"
            raise Fault(f"The model's sandbox did not start: {said}.")
        return ExecResult(done.success, done.returncode, done.stdout, done.stderr.replace(STARTED, "", 1))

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
    errors = {"No such file": FileNotFoundError, "Is a directory": IsADirectoryError}
    kind = next((kind for words, kind in errors.items() if words in result.stderr), PermissionError)
    raise kind(f"{file}: {result.stderr.strip()}")
