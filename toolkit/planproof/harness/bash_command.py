"""Runs a model's bash command in its sandbox, and gives the text that the model reads."""

from planproof.harness.bash_tool import COMMAND_SECONDS
from planproof_core.sandbox.output import Output, as_text
from planproof_core.sandbox.session import Sandbox

OUTPUT_BYTES = 16 << 10
# The command comes on standard input, since an argument can hold only 128 KiB.
_BASH = ("bash", "-c", 'exec 2>&1; read -rN 999999999; eval "$REPLY"')


class BashCommand:
    """Starts at once. Of a long output, the beginning and the end are kept."""

    def __init__(self, sandbox: Sandbox, command: str, most_bytes: int = OUTPUT_BYTES) -> None:
        self._output = Output(most_bytes)
        self.process = sandbox.start(_BASH, input=command.encode(errors="replace"), log=self._output.write)

    def text(self, seconds: float = COMMAND_SECONDS) -> str:
        """Waits for the command's end, and kills it after `seconds`."""
        status = self.process.wait(seconds).status
        note = f"timed out after {seconds:g} seconds" if status is None else f"exit status {status}"
        printed = as_text(bytes(self._output)).rstrip("\n")
        if status == 0:
            return printed or "[no output]"  # some servers refuse an empty message
        return f"{printed}\n[{note}]" if printed else f"[{note}]"
