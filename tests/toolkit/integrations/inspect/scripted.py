"""An OpenAI-compatible server on loopback whose model is a script."""

import contextlib
import json
import threading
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
    retry_after_ms: int = 1


def says(content, finish="stop", **fields):
    return {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **fields}}


def runs(command):
    function = {"name": "bash", "arguments": json.dumps({"command": command})}
    return says(None, "tool_calls", tool_calls=[{"id": "call", "type": "function", "function": function}])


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
        self.greeting = "OK"
        self.requests = []  # less the greeting
        self.hanging = threading.Event()
        self.closing = threading.Event()
        self.env = {"SCRIPTED_API_KEY": KEY, "SCRIPTED_BASE_URL": f"http://127.0.0.1:{self.server_port}/v1"}
        self.env |= {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def answer(self, request, key):
        if key != KEY:
            return Failure(401, f"Incorrect API key provided: {key}", "invalid_api_key")
        if request["model"] not in ("model", "gpt-4o"):
            return Failure(404, f"The model `{request['model']}` does not exist.", "model_not_found")
        if request["messages"][0]["content"] == "Reply with OK.":
            return self.greeting
        self.requests.append(request)
        return self.script(request["messages"])


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.answer(request, self.headers["Authorization"].removeprefix("Bearer "))
        if reply is HANG:
            self.server.hanging.set()
            self.server.closing.wait()
        elif isinstance(reply, Failure):
            error = {"message": reply.message, "code": reply.code, "type": "error"}
            self._send(reply.status, {"error": error}, {"retry-after-ms": reply.retry_after_ms})
        else:
            usage = {
                "prompt_tokens": PROMPT_TOKENS,
                "prompt_tokens_details": {"cached_tokens": CACHED_TOKENS},
                "completion_tokens": COMPLETION_TOKENS,
                "total_tokens": PROMPT_TOKENS + COMPLETION_TOKENS,
            }
            choices = [says(reply) if isinstance(reply, str) else reply]
            completion = {"id": "c", "object": "chat.completion", "created": 0, "model": "model"}
            self._send(200, completion | {"choices": choices, "usage": usage}, {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
