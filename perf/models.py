"""Sixteen trials at once against a provider that takes a second to reply, as a ratio to the provider's own time.

The time runs from the moment when every trial has made its first call to the end of the command, grading included.
"""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from tempfile import TemporaryDirectory
from typing import Any

import psutil

TASK = "gauntlet-14x14-s14001"
TRIALS, REPLIES, SECONDS, TARGET = 16, 20, 1.0, 1.2


class Provider(ThreadingHTTPServer):
    """Its model steps and reads the board, by a command if it has a tool, and finishes at its last reply."""

    request_queue_size = 4 * TRIALS

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.started = (0.0, 0.0)  # the clock and the CPU time, at the latest first call

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        replies = sum(message["role"] == "assistant" for message in request["messages"])
        if "@chat" in request["messages"][0]["content"]:
            if not replies:
                self.started = time.monotonic(), cpu_seconds()
            time.sleep(SECONDS)
        text = "@chat finish" if replies == REPLIES - 1 else "@chat step\n@chat board"
        if "tools" not in request:
            return {"role": "assistant", "content": f"<send>{text}</send>"}
        function = {"name": "bash", "arguments": json.dumps({"command": f"chat '{text}'"})}
        return {"role": "assistant", "tool_calls": [{"id": f"call{replies}", "type": "function", "function": function}]}


class _Handler(BaseHTTPRequestHandler):
    server: Provider
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        message = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        body = json.dumps({"id": "reply", "model": "model", "choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def cpu_seconds() -> float:
    """Of the command and its sandboxes, whether they are running or have ended."""
    total = sum(os.times()[2:4])
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def seconds_with(tools: str) -> tuple[float, float]:
    """On the clock, and of CPU."""
    with Provider() as provider, TemporaryDirectory() as out:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        command = [sys.executable, "-m", "planproof", "run", TASK, "--model", "openai-api/slow/model", "--out", out]
        command += ["--tools", tools, "--trials", str(TRIALS), "--jobs", str(TRIALS)]
        env = {"SLOW_BASE_URL": f"http://127.0.0.1:{provider.server_port}/v1", "SLOW_API_KEY": "unused"}
        done = subprocess.run(command, env=os.environ | env | {"no_proxy": "127.0.0.1"}, capture_output=True, text=True)
        ended = time.monotonic()
        provider.shutdown()
    if done.returncode:
        sys.exit(done.stderr)
    return ended - provider.started[0], cpu_seconds() - provider.started[1]


if __name__ == "__main__":
    for choice in sys.argv[1:] or ["none", "code"]:
        (taken, cpu), own = seconds_with(choice), REPLIES * SECONDS
        ratio, each = f"{taken / own:.2f}× (target {TARGET}×)", f"{1000 * cpu / TRIALS / REPLIES:.0f} ms of CPU a reply"
        print(f"--tools {choice}: {taken:.1f} s against the provider's {own:.0f} s, {ratio}; {each}", flush=True)
