"""A chat turn on a 14×14 game, against two bare gRPC hops and one durable commit in the same run.

The chat and the sim are separate processes, as the baseline's two servers are. Calls to the two alternate, so that
both meet the same noise.
"""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

from baseline import PAYLOAD, bare_hops, hop_to, process

from planproof_core.clients.operator import RemoteControl
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.gauntlet.public_tasks import public_task
from planproof_core.rpc.client import Client
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE, new_token
from planproof_core.stubs.chat.v1 import chat_pb2, chat_pb2_grpc

TASK = "gauntlet-14x14-s14001"
GAMES = 12
TARGET = 1.6
EARLY, LATE, WINDOW = 20, 2_000, 12  # turns
Send = Callable[[str], chat_pb2.SendResponse]


def weekly_play(instance: Instance, seed: int) -> Iterator[str]:
    """Each week: look at the board, ask two questions, give one gatekeeper a full queue, and step."""
    random, names = Random(seed), list(instance.founder_index)
    while True:
        yield "@chat board"
        yield f"@chat ask {random.choice(names)} {random.choice(['cash', 'burn', 'round'])}"
        yield f"@chat ask {random.choice(names)} review {random.choice(instance.gatekeepers)}"
        yield f"@chat queue {random.choice(instance.gatekeepers)} loose {' '.join(random.sample(names, len(names)))}"
        yield "@chat step"


def microseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e6 * (time.perf_counter() - start)


def whole_games(instance: Instance, new_game: Callable[[], Send], bare: Callable[[], object]) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    floor = []
    for seed in range(GAMES):
        send, replies = new_game(), []
        for text in weekly_play(instance, seed):
            times[text.split()[1]].append(microseconds(lambda: replies.append(send(text))))  # noqa: B023
            floor.append(microseconds(bare))
            assert not replies[-1].outcome.refusal, replies[-1].text
            if replies[-1].game_over:
                break
    turns = [sample for samples in times.values() for sample in samples]
    print(f"bare hops and commit  median {median(floor):5.0f} µs   mean {mean(floor):5.0f} µs")
    for kind, samples in times.items():
        print(f"  {kind:19} median {median(samples):5.0f} µs   {median(samples) / median(floor):.2f}×")
    print(
        f"{len(turns):,} turns of {GAMES} whole games: median {median(turns) / median(floor):.2f}× the baseline, ",
        end="",
    )
    print(f"mean {mean(turns) / mean(floor):.2f}× (target: at most {TARGET}×)")


def early_and_late(instance: Instance, new_game: Callable[[], Send]) -> None:
    """The same messages in the same position, sent to young games and to an old one."""

    def aged(turns: int) -> Send:
        send = new_game()
        for turn in range(turns):
            send(messages[turn % len(messages)])
        return send

    play = weekly_play(instance, 0)
    messages = [text for text in (next(play) for _ in range(5)) if "board" in text or "queue" in text]
    old, early, late = aged(LATE), [], []
    for _ in range(40):
        young = aged(EARLY)
        for _ in range(WINDOW // len(messages)):
            early.append(sum(microseconds(partial(young, text)) for text in messages))
            late.append(sum(microseconds(partial(old, text)) for text in messages))
    print(f"from turn {LATE:,} a turn takes {median(late) / median(early):.2f}× what it takes from turn {EARLY}")


def main() -> None:
    instance, token = public_task(TASK).instance, new_token()
    serve = partial(
        process,
        "-m",
        "planproof",
        "serve",
        "--port",
        "0",
        env=os.environ | {CONTROL_TOKEN_VARIABLE: token, "PLANPROOF_LOG_LEVEL": "warning"},
    )
    with ExitStack() as stack:
        # Not the system's temporary folder: that may be in memory, where a commit costs nothing.
        folder = Path(stack.enter_context(TemporaryDirectory(prefix=".bench-", dir=".")))
        sim = dict(
            re.findall(
                r"(sim[a-z ]*) at ([0-9.:]+)",
                stack.enter_context(serve("sim", "--control-port", "0", "--data", str(folder))),
            )
        )
        chat = re.findall(r"chat at ([0-9.:]+)", stack.enter_context(serve("chat", "--sim", sim["sim"])))[0]
        control = RemoteControl(stack.enter_context(Client(sim["sim control"], token)))
        stub = chat_pb2_grpc.ChatServiceStub(stack.enter_context(Client(chat)).channel)

        def new_game() -> Send:
            control.create(Setup(instance, Settings()), game_token := new_token())
            return lambda text: stub.Send(chat_pb2.SendRequest(game_token=game_token, text=text))

        whole_games(instance, new_game, partial(hop_to(stack.enter_context(bare_hops(folder))), PAYLOAD))
        early_and_late(instance, new_game)


if __name__ == "__main__":
    main()
