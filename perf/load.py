"""Thousands of live 14×14 games, each a different one, against two bare gRPC hops and one durable commit.

The chat and the sim are separate processes, as the baseline's two servers are. The same clients call the two in
alternate slices, so that both meet the same noise. Nothing is retried: any error ends the run.
"""

import argparse
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import psutil
from baseline import PAYLOAD, bare_hops, hop_to, process
from turn import weekly_play

from planproof_core.clients.operator import RemoteControl
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE, new_token
from planproof_core.stubs.chat.v1 import chat_pb2, chat_pb2_grpc

SIZE = 14
FEW = 500  # games, for the first reading of memory
SLICE = 1_000  # calls
WEEK = 5  # messages
TARGET = 0.55
TOKEN = new_token()
Call = Callable[[], object]


@dataclass
class Tally:
    seconds: float = 0.0
    cpu_seconds: float = 0.0  # of the servers
    latencies: list[float] = field(default_factory=list)

    def add(self, calls: Sequence[Call], clients: int, servers: Sequence[psutil.Process]) -> None:
        def client(share: Sequence[Call]) -> list[float]:
            return [timed(call) for call in share]

        cpu, start = cpu_seconds(servers), time.perf_counter()
        with ThreadPoolExecutor(clients) as threads:
            for latencies in threads.map(client, (calls[first::clients] for first in range(clients))):
                self.latencies += latencies
        self.seconds += time.perf_counter() - start
        self.cpu_seconds += cpu_seconds(servers) - cpu

    @property
    def rate(self) -> float:
        return len(self.latencies) / self.seconds

    def __str__(self) -> str:
        cpu = 1e6 * self.cpu_seconds / len(self.latencies)
        return f"{self.rate:6,.0f} a second   {spread(self.latencies)}   servers' CPU {cpu:5,.0f} µs each"


def timed(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def spread(latencies: list[float]) -> str:
    return f"median {1e3 * median(latencies):5.1f} ms   p99 {1e3 * quantiles(latencies, n=100)[-1]:5.1f} ms"


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in processes)


@contextmanager
def served(*arguments: str) -> Iterator[dict[str, str]]:
    """Run `planproof serve` for the block, and give its addresses by name."""
    env = os.environ | {CONTROL_TOKEN_VARIABLE: TOKEN, "PLANPROOF_LOG_LEVEL": "warning"}
    with process("-m", "planproof", "serve", *arguments, "--port=0", "--control-port=0", env=env) as line:
        yield dict(re.findall(r"(\w[\w ]*) at ([0-9.:]+)", line.partition(":")[2]))


def newest_children(count: int) -> list[psutil.Process]:
    return sorted(psutil.Process().children(), key=psutil.Process.create_time)[-count:]


def open_game(control: RemoteControl, chat: chat_pb2_grpc.ChatServiceStub, number: int) -> Call:
    """Open a game and read its briefing. Each call of the result plays its next message."""
    instance, token = draw_game(f"load-{number}", str(number), SIZE), new_token()
    control.create(Setup(instance, Settings()), token)
    # Games start at different messages of the week, so that every slice holds all kinds.
    messages = islice(weekly_play(instance, number), number % WEEK, None)

    def send(text: str) -> None:
        reply = chat.Send(chat_pb2.SendRequest(game_token=token, text=text, request_id=new_token()), timeout=120)
        assert not reply.outcome.refusal and not reply.game_over, reply.text

    send("@chat briefing")
    return lambda: send(next(messages))


def run(folder: Path, count: int, weeks: int, clients: int, database: str | None) -> float:
    with ExitStack() as stack:
        bare = partial(hop_to(stack.enter_context(bare_hops(folder))), PAYLOAD)
        bare_servers = newest_children(2)
        sim = stack.enter_context(served("sim", f"--database={database}" if database else f"--data={folder}"))
        chat = stack.enter_context(served("chat", "--sim", sim["sim"]))
        servers = newest_children(2)
        control = RemoteControl(stack.enter_context(Client(sim["sim control"], TOKEN, patience=0)))
        stub = chat_pb2_grpc.ChatServiceStub(stack.enter_context(Client(chat["chat"])).channel)
        games: list[Call] = []
        sent = 0
        for live in sorted({min(FEW, count), count}):
            with ThreadPoolExecutor(4) as threads:
                games += threads.map(partial(open_game, control, stub), range(len(games), live))
            turns, floor = Tally(), Tally()
            for _ in range(weeks * WEEK):
                for first in range(0, live, SLICE):
                    calls = games[first : first + SLICE]
                    turns.add(calls, clients, servers)
                    floor.add([bare] * len(calls), clients, bare_servers)
            sent += len(turns.latencies)
            sim_mb, chat_mb = (server.memory_info().rss / 1e6 for server in servers)
            print(f"{live:,} live games, {len(turns.latencies):,} turns from {clients} clients, no errors")
            print(f"  turns     {turns}\n  baseline  {floor}")
            print(f"  memory    sim {sim_mb:.0f} MB, chat {chat_mb:.0f} MB", flush=True)
        assert sum(game.turns for game in control.summaries()) == count + sent
        if not database:
            size = sum(path.stat().st_size for path in folder.glob("games.sqlite*") if "reserve" not in path.name)
            print(f"  store     {size / 1e6:.0f} MB for {count:,} games and {count + sent:,} turns")
    return turns.rate / floor.rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=5_000)
    parser.add_argument("--weeks", type=int, default=2, help="that each game plays at each size, five turns a week")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database; the baseline stays on SQLite")
    options = parser.parse_args()
    # Not the system's temporary folder: that may be in memory, where a commit costs nothing.
    with TemporaryDirectory(prefix=".bench-", dir=".") as folder:
        ratio = run(Path(folder), options.games, options.weeks, options.clients, options.database)
    print(f"turns a second: {ratio:.2f}× the baseline (target: at least {TARGET}×)")


if __name__ == "__main__":
    main()
