"""The `chat` command in a model's sandbox, and the relay that carries its messages to the model's game.

The sandbox is given no socket, address or token. `chat` leaves a message in a folder, and the relay, which runs out
here, fetches it with a command of its own and brings back the reply. So text is all that can cross, it reaches this
one game, and it works in any sandbox whose /tmp lasts between commands.
"""

from collections.abc import Awaitable, Callable
from typing import NoReturn

import anyio
from inspect_ai.util import SandboxEnvironment

from planproof_core.errors import NotReady
from planproof_core.gauntlet import limits

_MAILBOX = "/tmp/.chat"
_IDLE_SECONDS = 60  # after which a fetch comes back empty
_MOST_BYTES = 4 * (limits.MESSAGE_CHARACTERS + 1)  # enough for the game to see that a message is too long
_CHAT = f"""\
#!/usr/bin/env -S python3 -IS
import os, sys, time
words = sys.argv[1:]
if words in ([], ["-h"], ["--help"]):
    sys.exit("usage: chat 'MESSAGE', or chat - to read it from standard input. It prints the game's reply.")
message = sys.stdin.buffer.read() if words == ["-"] else os.fsencode(" ".join(words))
os.makedirs("{_MAILBOX}", exist_ok=True)
path = f"{_MAILBOX}/{{time.time_ns()}}-{{os.getpid()}}"
with open(path, "wb") as file:
    file.write(message)
os.rename(path, path + ".message")
while not os.path.exists(path + ".reply"):
    time.sleep(0.005)
with open(path + ".reply", "rb") as file:
    sys.stdout.buffer.write(file.read() + b"\\n")
os.remove(path + ".reply")
"""
# Leaves the reply to the last message, if there is one, and prints the next message's name and text.
_FETCH = f"""\
import os, sys, time
os.makedirs("{_MAILBOX}", exist_ok=True)
os.chdir("{_MAILBOX}")
name, _, reply = sys.stdin.buffer.read().partition(b"\\n")
if name:
    with open(name, "wb") as file:
        file.write(reply)
    os.rename(name, name + b".reply")
started = time.monotonic()
while (waited := time.monotonic() - started) < {_IDLE_SECONDS}:
    if waiting := sorted(name for name in os.listdir() if name.endswith(".message")):
        with open(waiting[0], "rb") as file:
            text = file.read({_MOST_BYTES}).decode(errors="replace")
        os.remove(waiting[0])
        sys.stdout.buffer.write((waiting[0].removesuffix(".message") + "\\n" + text).encode(errors="replace"))
        break
    time.sleep(0.005 if waited < 1 else 0.05)
"""
_INSTALL = """
program=$(cat); IFS=:
for folder in $PATH; do
  printf '%s\\n' "$program" 2>/dev/null > "$folder/chat" && exec chmod +x "$folder/chat"
done
exit 1
"""


async def install_chat(sandbox: SandboxEnvironment) -> None:
    if not (await sandbox.exec(["sh", "-c", _INSTALL], _CHAT, timeout=_IDLE_SECONDS, concurrency=False)).success:
        raise NotReady("The model's sandbox has no folder on its PATH in which to put the chat command.")


async def relay(sandbox: SandboxEnvironment, send: Callable[[str], Awaitable[str]]) -> NoReturn:
    """Carries messages until it is cancelled. A model that wrecks the folder cuts off only itself."""
    answer, command = "", ["python3", "-I", "-S", "-c", _FETCH]
    while True:
        try:
            fetched = await sandbox.exec(command, answer, cwd="/", timeout=2 * _IDLE_SECONDS, concurrency=False)
        except TimeoutError:
            fetched = None
        answer = ""
        if not (fetched and fetched.success):
            await anyio.sleep(1)
        elif fetched.stdout:
            name, _, message = fetched.stdout.partition("\n")
            answer = f"{name}\n{await send(message)}"
