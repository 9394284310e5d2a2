"""100 ordinary games beside each client of perf/nuisances.py in turn, against the same games beside none.

The chat and the sim are separate processes. The games send at a steady pace, whatever the replies do, and a turn's
time counts from when it was due. Nothing is retried, and every reply must equal that of a game played in process.

With --proxy, all go through HAProxy with the configuration in deploy/, and the nuisance comes from another address.
"""

import argparse
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from socket import AF_INET6
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import nuisances
import psutil
from load import TOKEN, newest_children, served
from turn import TASK, weekly_play

from planproof import open_game
from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.operator import RemoteControl
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import new_token

GAMES, TURNS = 100, 12  # each game's turns, beside each nuisance
RATE = 100  # turns a second, of all the games together
LONGEST_TURN, PROXY_TARGET = 2.0, 5.0  # seconds; and through the proxy, p99 against the quiet one
MOST_MEMORY_MB, MOST_GROWTH_MB = 1_000, 100  # of either server; of the store, beside one nuisance
PROXY_CONFIGURATION = Path(__file__).parents[1] / "deploy/kubernetes/proxy/haproxy.cfg"
Script = list[tuple[str, str]]  # each message and its reply


def script(seed: int) -> Script:
    game = open_game(TASK, clock_seconds=0)
    return [(text, game.send(text).text) for text in islice(weekly_play(public_task(TASK).instance, seed), TURNS)]


@contextmanager
def beside(nuisance: str, address: str, token: str) -> Iterator[None]:
    command = [sys.executable, nuisances.__file__, nuisance, address, token]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert child.stdout and child.stdout.readline()
        yield
    assert child.returncode == 0


@contextmanager
def proxy(chat: str) -> Iterator[tuple[str, str]]:
    """Gives its IPv4 and its IPv6 address on loopback, so that it sees two client addresses."""
    with socket.create_server(("127.0.0.1", 0)) as four, socket.create_server(("::1", 0), family=AF_INET6) as six:
        env = {"PLANPROOF_CHATS": chat, "PLANPROOF_PROXY_BIND": f"fd@{four.fileno()},fd@{six.fileno()}"}
        command = [shutil.which("haproxy") or "/usr/sbin/haproxy", "-db", "-f", str(PROXY_CONFIGURATION)]
        with subprocess.Popen(command, env=env, pass_fds=(four.fileno(), six.fileno())) as haproxy:
            try:
                yield f"127.0.0.1:{four.getsockname()[1]}", f"[::1]:{six.getsockname()[1]}"
            finally:
                haproxy.terminate()


def play(chats: list[RemoteChat], scripts: list[Script]) -> list[float]:
    """Each turn's seconds."""

    def game(number: int) -> list[float]:
        latencies = []
        for turn, (text, expected) in enumerate(scripts[number]):
            due = start + (turn * GAMES + number) / RATE
            time.sleep(max(0.0, due - time.perf_counter()))
            assert chats[number].exchange(text).text == expected
            latencies.append(time.perf_counter() - due)
        return latencies

    start = time.perf_counter() + 0.1
    with ThreadPoolExecutor(GAMES) as threads:
        return [latency for latencies in threads.map(game, range(GAMES)) for latency in latencies]


def peak_mb(process: psutil.Process) -> float:
    status = dict(line.split(":", 1) for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(nuisances.NUISANCES), help="of nuisances; default: all")
    parser.add_argument("--proxy", action="store_true", help="needs haproxy, and IPv6 on loopback")
    options = parser.parse_args()
    names, scripts = options.names, list(map(script, range(GAMES)))
    with ExitStack() as stack:
        # Not the system's temporary folder: that may be in memory, where a commit costs nothing.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=".bench-", dir=".")))
        sim = stack.enter_context(served("sim", f"--data={folder}"))
        chat = stack.enter_context(served("chat", "--sim", sim["sim"], "--log-level=error"))["chat"]
        servers = newest_children(2)
        chat, strangers = stack.enter_context(proxy(chat)) if options.proxy else (chat, chat)
        control = RemoteControl(stack.enter_context(Client(sim["sim control"], TOKEN)))
        agents = stack.enter_context(Client(chat, patience=0))

        def new_game() -> str:
            control.create(Setup(public_task(TASK).instance, Settings(clock_seconds=0)), token := new_token())
            return token

        def stored_mb() -> float:
            return sum(path.stat().st_size for path in folder.glob("games.sqlite*") if "reserve" not in path.name) / 1e6

        def measure(name: str | None) -> list[float]:
            chats, before = [RemoteChat(agents, new_game()) for _ in range(GAMES)], stored_mb()
            with beside(name, strangers, new_game()) if name else ExitStack():
                latencies = play(chats, scripts)
            grown, (sim_mb, chat_mb) = stored_mb() - before, map(peak_mb, servers)
            print(
                f"{name or 'quiet':17} median {1e3 * median(latencies):5.1f} ms   p99 {1e3 * p99(latencies):5.1f} ms   "
                f"longest {1e3 * max(latencies):4.0f} ms   peak memory: chat {chat_mb:.0f} MB, sim {sim_mb:.0f} MB   "
                f"store +{grown:.0f} MB",
                flush=True,
            )
            assert max(sim_mb, chat_mb) <= MOST_MEMORY_MB and grown <= MOST_GROWTH_MB
            return latencies

        quiet = measure(None)
        disturbed = {name: measure(name) for name in names}
        quiet += measure(None)
    target = f"p99 at most {PROXY_TARGET:g}× the quiet" if options.proxy else f"no turn over {LONGEST_TURN:g} s"
    print(f"No error and no changed reply (target: {target}):")
    for name, latencies in disturbed.items():
        print(f"  {name:17} p99 {p99(latencies) / p99(quiet):4.1f}× the quiet   longest {max(latencies):.2f} s")


def p99(latencies: list[float]) -> float:
    return quantiles(latencies, n=100)[-1]


if __name__ == "__main__":
    main()
