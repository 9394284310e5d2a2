"""Turns on the all-in-one server while it proves a 20×20 game and plans 14×14 ones, against the same server idle."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryDirectory

from load import TOKEN, open_game, served, spread, timed

from planproof_core.clients.chat import RemoteChat
from planproof_core.clients.operator import RemoteControl
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import encode
from planproof_core.rpc.tokens import bearer, new_token
from planproof_core.stubs.chat.v1 import chat_pb2_grpc
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.optimum.v1 import schedule_pb2, schedule_pb2_grpc

GAMES, TURNS = 20, 400
PAUSE = 0.01  # seconds between turns, so that they meet every stage of the solvers' work


def main() -> None:
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix=".bench-", dir="."))
        at = stack.enter_context(served(f"--data={folder}"))
        operator, agent = stack.enter_context(Client(at["control"], TOKEN)), stack.enter_context(Client(at["chat"]))
        control = RemoteControl(operator)
        games = list(map(partial(open_game, control, chat_pb2_grpc.ChatServiceStub(agent.channel)), range(GAMES)))

        def measure(state: str) -> None:
            latencies = []
            for turn in range(TURNS):
                latencies.append(timed(games[turn % GAMES]))
                time.sleep(PAUSE)
            print(f"{state:26} {spread(latencies)}   longest {1e3 * max(latencies):5.1f} ms", flush=True)

        def plan(number: int) -> None:
            control.create(Setup(draw_game("planned", str(number), 14), Settings(planner=True)), token := new_token())
            RemoteChat(agent, token).send("@planner plan")

        def keep_planning() -> None:
            for number in range(1, 10**6):
                if measured.is_set():
                    return
                plan(number)

        plan(0)  # loads the solver
        measure("idle")
        large = schedule_pb2.SolveGameRequest(instance=encode(draw_game("large", "1", 20), truth_pb2.Instance))
        proof = schedule_pb2_grpc.ScheduleServiceStub(operator.channel).SolveGame.future(large, metadata=bearer(TOKEN))
        measured = threading.Event()
        planning = stack.enter_context(ThreadPoolExecutor(1)).submit(keep_planning)
        stack.callback(measured.set)
        measure("during a proof and plans")
        assert proof.cancel(), "the proof ended before the turns did"
        measured.set()
        planning.result()


if __name__ == "__main__":
    main()
