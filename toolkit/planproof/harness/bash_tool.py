"""A model's one tool, `bash`: what the model is told of it, and how its commands are run."""

from planproof_core.sandbox.session import Output, Sandbox, as_text

NAME = "bash"
DESCRIPTION = "Runs a bash command in your sandbox, and returns what it printed. Files last between commands."
PARAMETERS = {"command": "The command."}
COMMAND_SECONDS = 300
SURROUNDINGS = (
    "You have Python with numpy, scipy and OR-Tools, and no network. "
    f"A command may take {COMMAND_SECONDS} seconds; a job that you start in the background runs on after it."
)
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
