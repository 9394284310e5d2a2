"""The `chat` command in a model's sandbox, and the relay that carries its messages to the model's game.

The sandbox is given no socket, address or token. `chat` leaves a message in a folder, and the relay, which runs out
here, fetches it with a command of its own and brings back the reply. So text is all that can cross, it reaches this
one game, and it works in any sandbox whose /tmp lasts between commands.
"""

import subprocess
from base64 import b64decode, b64encode
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NoReturn

import anyio
from anyio.streams.buffered import BufferedByteReceiveStream
from inspect_ai.util import SandboxEnvironment

from planproof.integrations.inspect.shell import Shell
from planproof_core.errors import NotReady
from planproof_core.gauntlet import limits

Send = Callable[[str], Awaitable[str]]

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
# For each line that it reads, which holds the reply to the last message if there is one, it prints the next message.
# A line is the message's name and a text, in base64. An empty one says that nothing came.
_FETCH = f"""\
import binascii, os, sys, time
def next_message():
    started = time.monotonic()
    while (waited := time.monotonic() - started) < {_IDLE_SECONDS}:
        os.makedirs("{_MAILBOX}", exist_ok=True)
        os.chdir("{_MAILBOX}")
        if waiting := sorted(name for name in os.listdir() if name.endswith(".message")):
            with open(waiting[0], "rb") as file:
                text = file.read({_MOST_BYTES})
            os.remove(waiting[0])
            return os.fsencode(waiting[0].removesuffix(".message")) + b"/" + text
        time.sleep(0.01 if waited < 5 else 0.05)
    return b""
for line in sys.stdin.buffer:
    name, _, reply = binascii.a2b_base64(line).partition(b"/")
    if name:
        with open(path := b"{_MAILBOX}/" + name, "wb") as file:
            file.write(reply)
        os.rename(path, path + b".reply")
    sys.stdout.buffer.write(binascii.b2a_base64(next_message()))
    sys.stdout.flush()
"""
_FETCHING = ["python3", "-I", "-S", "-c", _FETCH]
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


async def relay(sandbox: SandboxEnvironment, send: Send) -> NoReturn:
    """Carries messages until it is cancelled. A model that wrecks the folder cuts off only itself."""
    try:
        shell = sandbox.as_type(Shell)  # type: ignore[type-abstract]
    except TypeError:
        pass
    else:
        await _keep_a_line_open(shell, send)
    answer = b"\n"
    while True:
        line = b""
        with suppress(TimeoutError):
            fetched = await sandbox.exec(_FETCHING, answer, cwd="/", timeout=2 * _IDLE_SECONDS, concurrency=False)
            line = fetched.stdout.encode()
        if not line:
            await anyio.sleep(1)
        answer = await _answer(line, send)


async def _keep_a_line_open(shell: Shell, send: Send) -> None:
    """Spares a new command for each message, which is all that other sandboxes offer. Returns if the line breaks."""
    command = shell.command_line(_FETCHING, "/", None)
    async with await anyio.open_process(command, stderr=subprocess.DEVNULL) as fetching:
        assert fetching.stdin and fetching.stdout
        lines, answer = BufferedByteReceiveStream(fetching.stdout), shell.first_input + b"\n"
        try:
            while True:
                await fetching.stdin.send(answer)
                answer = await _answer(await lines.receive_until(b"\n", 2 * _MOST_BYTES), send)
        except (anyio.IncompleteRead, anyio.DelimiterNotFound, anyio.BrokenResourceError):
            return
        finally:
            with suppress(ProcessLookupError):
                fetching.kill()
            with anyio.move_on_after(2, shield=True):  # or closing kills it again, and reaps it behind asyncio's back
                await fetching.wait()


async def _answer(line: bytes, send: Send) -> bytes:
    """The line that answers a fetched one. The model can forge what is fetched, and gains only a message of its own."""
    try:
        name, found, message = b64decode(line[: 2 * _MOST_BYTES]).partition(b"/")
    except ValueError:
        return b"\n"
    if not found:
        return b"\n"
    reply = await send(message[:_MOST_BYTES].decode(errors="replace"))
    return b64encode(name + b"/" + reply.encode()) + b"\n"
