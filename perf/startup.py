"""The CPU time of `planproof chat`, `--version` and `--help`, against a bare Python process that makes one gRPC call.

The commands take turns, so that all meet the same noise. The bare process sends the same request, already encoded.
"""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from load import TOKEN, served

from planproof_core.clients.operator import RemoteControl
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import GAME_TOKEN_VARIABLE, SERVER_VARIABLE, new_token
from planproof_core.stubs.chat.v1.chat_pb2 import SendRequest

ROUNDS = 21
MESSAGE = "@chat board"
BARE = """import grpc
grpc.insecure_channel({!r}, [("grpc.enable_http_proxy", 0)]).unary_unary("/planproof.chat.v1.ChatService/Send")({!r})"""


def cpu_seconds(command: list[str], env: dict[str, str]) -> float:
    child = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0, command
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    planproof, token = str(Path(sys.executable).with_name("planproof")), new_token()
    with TemporaryDirectory() as folder, served(f"--data={folder}") as at, Client(at["control"], TOKEN) as operator:
        RemoteControl(operator).create(Setup(public_task("gauntlet-14x14-s14001").instance, Settings()), token)
        request = SendRequest(game_token=token, text=MESSAGE).SerializeToString()
        commands = {
            "bare gRPC call": [sys.executable, "-c", BARE.format(at["chat"], request)],
            "planproof chat": [planproof, "chat", MESSAGE],
            "planproof --version": [planproof, "--version"],
            "planproof --help": [planproof, "--help"],
        }
        env = os.environ | {SERVER_VARIABLE: at["chat"], GAME_TOKEN_VARIABLE: token}
        rounds = [[cpu_seconds(command, env) for command in commands.values()] for _ in range(ROUNDS)]
    medians = [median(column) for column in zip(*rounds, strict=True)]
    for name, seconds in zip(commands, medians, strict=True):
        print(f"{name:20} {1e3 * seconds:4.0f} ms   {seconds / medians[0]:.2f}×")
    print("targets: chat at most 1.3×, and the other two under 1×")


if __name__ == "__main__":
    main()
