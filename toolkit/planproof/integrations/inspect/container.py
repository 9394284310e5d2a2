"""An Inspect sandbox in Docker, made from the verifier's image. Unlike Inspect's own, it also works outside an eval."""

import subprocess
from functools import cache
from secrets import token_hex

from inspect_ai.util import sandboxenv

from planproof.integrations.inspect.shell import STARTED, Shell
from planproof.integrations.inspect.workspace import HOME
from planproof_allocator_verifier.api import open_sandbox
from planproof_core.errors import Fault, NotReady
from planproof_core.text import printable

NAME = "planproof-docker"
_OPTIONS = [
    *("--interactive", "--rm", "--read-only", "--network=none", "--cap-drop=ALL", "--security-opt=no-new-privileges"),
    *("--memory=4g", "--pids-limit=256", "--label=planproof.shell", "--env=HOME=/tmp"),
    "--user=0",  # which owns the volumes, whoever the image would run as
    *(f"--volume={folder}" for folder in (HOME, "/tmp", "/usr/local/sbin")),  # the last is on the PATH
]
# The first process, which nothing inside can signal. It ends when our pipe closes, even if we are killed.
_KEEPER = """
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print("ready", flush=True)
sys.stdin.read()
"""


@sandboxenv(name=NAME)
class ContainerShell(Shell):
    """One container for all of a trial's commands."""

    def __init__(self) -> None:
        super().__init__()
        self._name = f"planproof-shell-{token_hex(8)}"
        command = ["docker", "run", f"--name={self._name}", *_OPTIONS, "--entrypoint=python3", _image(), "-c", _KEEPER]
        pipe = subprocess.PIPE
        try:
            self._keeper = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)
        except FileNotFoundError:
            raise NotReady("A model's sandbox in Docker needs the docker command, which is not on the PATH.") from None
        if not (self._keeper.stdout and self._keeper.stdout.readline()):
            said = printable(self._keeper.communicate()[1].decode(errors="replace")).strip().rstrip(".")
            raise Fault(f"The model's sandbox did not start: {said}.")

    def command_line(self, command: list[str], folder: str, seconds: int | None) -> list[str]:
        limit = ["timeout", "--signal=KILL", str(seconds + 1)] if seconds else []  # `docker exec` passes on no signal
        script = f'printf "{STARTED}" >&2; cd "$0" && exec "$@"'
        return ["docker", "exec", "--interactive", self._name, "/bin/sh", "-c", script, folder, *limit, *command]

    def close(self) -> None:
        self._keeper.communicate()


@cache
def _image() -> str:
    return str(vars(open_sandbox("docker"))["image"])
