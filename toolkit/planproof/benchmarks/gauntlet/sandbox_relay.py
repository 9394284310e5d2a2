"""Carries messages from `chat` and `planproof.connect()` in a sandbox to the sandbox's one game.

The sandbox needs no network, address or token. Whatever an agent forges there, it gains only a message of its own.
"""

import pickle
from collections.abc import Callable
from functools import cache, partial
from importlib import resources

from planproof.benchmarks.gauntlet.chat_command import chat_command
from planproof_core.errors import BadInput, Conflict, OverBudget
from planproof_core.gauntlet.outcome import Reply
from planproof_core.sandbox.session import Sandbox

_AGENTS_OWN = (BadInput, Conflict, OverBudget)  # any other error is ours, and ends the trial with no score
# What a typed reply is made of. None of these holds a rule.
_TYPES = ("errors", *(f"gauntlet/{name}" for name in ("advice", "commands", "orders", "outcome", "terms")))
_EXPORTS = b"from planproof_core.errors import PlanproofError\nfrom planproof_core.gauntlet.outcome import Reply\n"


def serve_chat(sandbox: Sandbox, send: Callable[[str], str]) -> None:
    """Installs `chat`. `send` is called from a thread of the sandbox's, for one message at a time."""

    def send_once(text: str, request_id: str) -> str:
        if request_id:
            raise BadInput("Here a message takes no request id.")
        return send(text)

    sandbox.write({f"{sandbox.tools}/bin/chat": _program(sandbox)})
    sandbox.serve(lambda request: _printed(send_once, *_parts(request)))


def serve_client(sandbox: Sandbox, send: Callable[[str, str], Reply]) -> str:
    """As `serve_chat`, with `planproof chat` and `planproof.connect()` too. Returns the folder for PYTHONPATH."""
    programs = {f"{sandbox.tools}/bin/{name}": _program(sandbox) for name in ("chat", "planproof")}
    library = f"{sandbox.tools}/lib"
    sandbox.write(programs | {f"{library}/{path}": content for path, content in _library().items()})
    sandbox.serve(partial(_answer, send))
    return library


def _answer(send: Callable[[str, str], Reply], request: bytes) -> bytes:
    words, text = _parts(request)
    if words[:1] != ["send"]:
        return _printed(lambda *message: send(*message).text, words, text)
    try:
        return pickle.dumps(send(text, "".join(words[1:])), protocol=4)
    except _AGENTS_OWN as error:
        return pickle.dumps(error, protocol=4)


def _printed(send: Callable[[str, str], str], words: list[str], text: str) -> bytes:
    """The exit status of `chat`, as one digit, and what it prints. An empty answer asks for its standard input."""

    def standard_input() -> str:
        if words[0] != "input":
            raise EOFError
        return text

    try:
        return b"0" + chat_command(words[1:], standard_input, send).encode()
    except EOFError:
        return b""
    except _AGENTS_OWN as error:
        return b"2" + str(error).encode()


def _parts(request: bytes) -> tuple[list[str], str]:
    """A request is the number of its words, the words and a text, with a zero byte after each but the last."""
    count, _, rest = request.decode(errors="replace").partition("\0")
    *words, text = rest.split("\0", int(count) if count.isdecimal() and len(count) < 9 else 0)
    return words, text


def _program(sandbox: Sandbox) -> bytes:
    return f"#!{sandbox.python} -IS\n".encode() + _client()


@cache
def _client() -> bytes:
    return (resources.files("planproof.benchmarks.gauntlet") / "sandbox_client.py").read_bytes()


@cache
def _library() -> dict[str, bytes]:
    core = resources.files("planproof_core")
    types = {f"planproof_core/{name}.py": (core / f"{name}.py").read_bytes() for name in _TYPES}
    return types | {"planproof/__init__.py": _client() + _EXPORTS, "planproof/__main__.py": _client()}
