"""A model's one tool, `bash`, and the choice of the sandbox that it runs in."""

from inspect_ai.tool import Tool, ToolDef
from inspect_ai.util import SandboxEnvironment, SandboxUnavailableError

from planproof.integrations.inspect import bubblewrap, container
from planproof.integrations.inspect.shell import Shell
from planproof_allocator_verifier.api import AUTO, Sandbox
from planproof_core.errors import BadInput, Fault

COMMAND_SECONDS = 300
SANDBOXES = (AUTO, "bubblewrap", "docker")
SURROUNDINGS = (
    "You have Python with numpy, scipy and OR-Tools, and no network. "
    f"A command may take {COMMAND_SECONDS} seconds; do not count on a process outliving it."
)
_SHELLS: dict[str, tuple[str, type[Shell]]] = {
    "bubblewrap": (bubblewrap.NAME, bubblewrap.BubblewrapShell),
    "docker": (container.NAME, container.ContainerShell),
}


def check_sandbox_name(name: str) -> str:
    if name not in SANDBOXES:
        raise BadInput(f"sandbox is one of {', '.join(SANDBOXES)}, not {name!r}.")
    return name


def shell_like(verifying: Sandbox) -> tuple[str, type[Shell]]:
    """A shell of the verifier's kind, which has the same Python and libraries: its name in Inspect, and its class."""
    return _SHELLS[verifying.name]


def bash(sandbox: SandboxEnvironment) -> Tool:
    """Like Inspect's own, which needs an eval around it, and makes a game wait on its clock for a free core."""

    async def execute(command: str) -> str:
        try:  # on stdin, since an argument can hold only 128 KiB
            script = command.encode(errors="replace")
            done = await sandbox.exec(
                ["bash", "-c", 'eval "$(cat)"'], script, timeout=COMMAND_SECONDS, concurrency=False
            )
        except SandboxUnavailableError as error:
            raise Fault(f"The model's sandbox failed: {error}") from None
        status = f"[exit status {done.returncode}]" if done.returncode else ""
        parts = (part.rstrip("\n") for part in (done.stdout, done.stderr, status))
        return "\n".join(filter(None, parts)) or "[no output]"  # some servers refuse an empty message

    description = "Runs a bash command in your sandbox, and returns what it printed. Files last between commands."
    return ToolDef(execute, "bash", description, {"command": "The command."}, parallel=False).as_tool()
