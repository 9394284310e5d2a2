"""Our sandbox as Inspect's, so that its bridge and other people's solvers work there, and the `bash` tool."""

from collections.abc import Callable
from typing import Any, TypeVar, TypeVarTuple

import anyio
from inspect_ai import util
from inspect_ai.model import get_model
from inspect_ai.tool import Tool, ToolDef
from pydantic import BaseModel

from planproof.harness.bash_tool import COMMAND_SECONDS, DESCRIPTION, NAME, OUTPUT_BYTES, PARAMETERS, BashCommand
from planproof_core.errors import NotReady
from planproof_core.sandbox.session import Sandbox, as_text
from planproof_core.sandbox.spec import Spec

T = TypeVar("T")
Args = TypeVarTuple("Args")

_NAME = "planproof"
_FILE_ERRORS = {"No such file": FileNotFoundError, "Is a directory": IsADirectoryError}


class Config(BaseModel, frozen=True):
    spec: Spec


def environment(spec: Spec) -> util.SandboxEnvironmentSpec:
    """For a Task's `sandbox`."""
    return util.SandboxEnvironmentSpec(_NAME, Config(spec=spec))


def current() -> Sandbox:
    """The sandbox of the sample that is being solved."""
    return current_environment().sandbox


def current_environment() -> "Environment":
    try:
        return util.sandbox().as_type(Environment)
    except TypeError:
        raise NotReady("Inspect's --sandbox could show the answers, so choose one with -T sandbox=NAME.") from None


async def in_thread(work: Callable[[*Args], T], *args: *Args, on_cancel: Callable[[], None] | None = None) -> T:
    """Takes none of the few threads that all other work shares. A cancellation waits for the work, or with
    `on_cancel` calls that to end it.
    """
    try:
        limiter = anyio.CapacityLimiter(1)
        return await anyio.to_thread.run_sync(work, *args, abandon_on_cancel=bool(on_cancel), limiter=limiter)
    except anyio.get_cancelled_exc_class():
        if on_cancel:
            on_cancel()
        raise


def bash() -> Tool:
    """Unlike Inspect's own, it gives the same text as in training, and makes no game wait for a free core."""

    async def execute(command: str) -> str:
        running = BashCommand(current(), command, get_model().config.max_tool_output or OUTPUT_BYTES)
        return await in_thread(running.text, on_cancel=running.process.kill)

    return ToolDef(execute, NAME, DESCRIPTION, dict(PARAMETERS), parallel=False, max_output=0).as_tool()


@util.sandboxenv(name=_NAME)
class Environment(util.SandboxEnvironment):
    """It has one user, who stands for any that is asked for. A failure of the sandbox itself is a Fault."""

    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__()
        self.sandbox = sandbox
        self.on_input: Callable[[bytes], None] = lambda data: None  # sees what each `exec` is given to read

    @classmethod
    def config_deserialize(cls, config: dict[str, Any]) -> BaseModel:
        return Config(**config)

    @classmethod
    async def sample_init(cls, task_name: str, config: Any, metadata: Any) -> dict[str, util.SandboxEnvironment]:
        with anyio.CancelScope(shield=True):
            started = cls(await anyio.to_thread.run_sync(Sandbox, config.spec))
        return {"default": started}

    @classmethod
    async def sample_cleanup(cls, task_name: str, config: Any, environments: Any, interrupted: bool) -> None:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(environments["default"].as_type(cls).sandbox.close)

    def default_polling_interval(self) -> float:
        return 0.2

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
    ) -> util.ExecResult[str]:
        data, most = _encoded(input or b""), util.SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        self.on_input(data)
        process = self.sandbox.start(cmd, input=data, cwd=cwd or "", env=env, most_bytes=most)
        done = await in_thread(process.wait, timeout, on_cancel=process.kill)
        stdout, stderr = as_text(done.stdout), as_text(done.stderr)
        if done.status is None:
            message = f"The command timed out after {timeout} seconds."
            raise util.SandboxTimeoutError(message, stdout + stderr, reason="command")
        return util.ExecResult(done.status == 0, done.status, stdout, stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await self._on_file('mkdir -p -- "$(dirname -- "$0")" && cat > "$0"', file, _encoded(contents))

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> Any:
        most = util.SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        if len(contents := await self._on_file(f'head -c {most + 1} -- "$0"', file)) > most:
            raise util.OutputLimitExceededError(util.SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None)
        return contents.decode() if text else contents

    async def _on_file(self, script: str, file: str, data: bytes = b"") -> bytes:
        """Files go in and out by commands, so no link can lead to the host's."""
        most = util.SandboxEnvironmentLimits.MAX_READ_FILE_SIZE + 1
        process = self.sandbox.start(["/bin/sh", "-c", script, file], input=data, most_bytes=most)
        if (done := await in_thread(process.wait, COMMAND_SECONDS, on_cancel=process.kill)).status == 0:
            return done.stdout
        said = as_text(done.stderr).strip()
        raise next((kind for words, kind in _FILE_ERRORS.items() if words in said), PermissionError)(f"{file}: {said}")


def _encoded(data: str | bytes) -> bytes:
    return data.encode(errors="replace") if isinstance(data, str) else data
