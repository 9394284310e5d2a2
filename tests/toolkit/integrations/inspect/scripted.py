"""An OpenAI-compatible server on loopback whose model is a script."""

import contextlib
import json
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-for-the-scripted-server"
MODEL = "openai-api/scripted/model"
PROMPT_TOKENS, CACHED_TOKENS, COMPLETION_TOKENS = 100, 40, 10
HANG = object()


@dataclass(frozen=True)
class Failure:
    status: int
    message: str = "The server had an error."
    code: str | None = None


@dataclass(frozen=True)
class Raw:
    """A whole body, as JSON or as bytes."""

    body: object
    status: int = 200


@dataclass(frozen=True)
class After:
    """A reply that takes so many seconds, on the clock that the `clock` fixture installs."""

    seconds: float
    reply: object


class Clock:
    """The monotonic clock, plus the time that replies are said to take."""

    def __init__(self):
        self.skipped = 0.0
        self._real = time.monotonic

    def __call__(self):
        return self._real() + self.skipped


def says(content, finish="stop", **fields):
    return {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **fields}}


def runs(command, content=None, finish="tool_calls", id="call"):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return says(content, finish, tool_calls=[{"id": id, "type": "function", "function": function}])


def in_turn(*replies):
    """Each conversation gets the replies in order, and then the last one again and again."""
    return lambda messages: replies[min(sum(m["role"] == "assistant" for m in messages), len(replies) - 1)]


def in_order(*replies):
    """Each request gets the next reply, retries included, and then the last one again and again."""
    left = list(replies)
    return lambda messages: left.pop(0) if len(left) > 1 else left[0]


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = in_turn("@chat finish")
        self.greeting = None  # by default it does as it is asked
        self.usage = lambda messages: PROMPT_TOKENS
        self.clock = Clock()
        self.greetings = []
        self.requests = []  # less the greeting
        self.hanging = threading.Event()
        self.closing = threading.Event()
        self.env = {"SCRIPTED_API_KEY": KEY, "SCRIPTED_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1"}
        self.env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, request, key):
        if key != KEY:
            return Failure(401, f"Incorrect API key provided: {key}", "invalid_api_key")
        if request["model"] not in ("model", "gpt-4o", "anthropic/claude-sonnet-4.5"):
            return Failure(404, f"The model `{request['model']}` does not exist.", "model_not_found")
        if any(words in str(request["messages"][-1]) for words in ("Reply with OK.", "echo tools-work")):
            self.greetings.append(request)
            return self.greeting or (runs("echo tools-work") if "tools" in request else "OK")
        self.requests.append(request)
        return self.script(request["messages"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(request, self.headers["Authorization"].removeprefix("Bearer "))
        if isinstance(reply, After):
            self.server.clock.skipped += reply.seconds
            reply = reply.reply
        if reply is HANG:
            self.wfile.write(b"HTTP/1.0 200 OK\r\n")  # wakes the client, which then sees what time it is
            self.server.hanging.set()
            self.server.closing.wait()
        elif isinstance(reply, Failure):
            error = {"message": reply.message, "code": reply.code, "type": "error"}
            self._send(reply.status, {"error": error})
        elif isinstance(reply, Raw):
            self._send(reply.status, reply.body)
        else:
            usage = {
                "prompt_tokens": (read := self.server.usage(request["messages"])),
                "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
                "completion_tokens": COMPLETION_TOKENS,
                "total_tokens": read + COMPLETION_TOKENS,
            }
            choices = [says(reply) if isinstance(reply, str) else reply]
            completion = {"id": "c", "object": "chat.completion", "created": 0, "model": "model-0613"}
            self._send(200, completion | {"choices": choices, "usage": usage})

    def _send(self, status, body):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"retry-after-ms": 1}
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
