"""A whole 14×14 FCFS game through `open_game`, opening included, against JobShopLib's FCFS dispatch of the same shop.

The argument is a Python that has job-shop-lib. Both sides are timed in CPU time, in alternating rounds.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import planproof
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.public_tasks import public_task

TASK = "gauntlet-14x14-s14001"
ROUNDS, GAMES, TARGET = 7, 15, 5
PEER = """
import json, statistics, sys, time
from job_shop_lib import JobShopInstance
from job_shop_lib.dispatching.rules import DispatchingRuleSolver

def dispatch(weeks, machines):
    start = time.process_time()
    shop = JobShopInstance.from_matrices(weeks, machines)
    assert DispatchingRuleSolver(dispatching_rule="first_come_first_served").solve(shop).is_complete()
    return time.process_time() - start

for line in sys.stdin:
    games, weeks, machines = json.loads(line)
    print(statistics.median(dispatch(weeks, machines) for _ in range(games)), flush=True)
"""


def cpu_seconds(play: Callable[[], object]) -> float:
    start = time.process_time()
    play()
    return time.process_time() - start


def finish(game: str | Path | GameFile, graded: bool = True) -> None:
    assert planproof.open_game(game, graded=graded).send("@chat finish").game_over


def main(peer_python: str, folder: Path) -> None:
    task, fresh = public_task(TASK), count()
    # With cash for any wait nobody goes bust, so all 196 reviews are played, as JobShopLib plays them.
    rich = tuple(replace(founder, cash=founder.burn * 500) for founder in task.instance.founders)
    unseen = [folder / f"{n}.json" for n in range(ROUNDS * GAMES)]
    for path in unseen:
        path.write_text(dump_game(replace(task, instance=replace(task.instance, name=path.stem), certificate=None)))
    cases: dict[str, Callable[[], object]] = {
        "a public task, graded": partial(finish, TASK),
        "the same with no bust, ungraded": partial(finish, GameFile(replace(task.instance, founders=rich)), False),
        "a newly drawn game, ungraded": lambda: finish(GameFile(draw_game("fresh", str(next(fresh)), 14)), False),
        "a file not seen before, graded": lambda: finish(unseen.pop()),
    }
    weeks = [[review.weeks for review in founder.route] for founder in task.instance.founders]
    theirs: list[float] = []
    ours: dict[str, list[float]] = {name: [] for name in cases}
    with subprocess.Popen([peer_python, "-c", PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        assert peer.stdin and peer.stdout
        for _ in range(ROUNDS):
            print(json.dumps([GAMES, weeks, task.instance.routes]), file=peer.stdin, flush=True)
            theirs.append(float(peer.stdout.readline()))
            for name, play in cases.items():
                ours[name].append(median(cpu_seconds(play) for _ in range(GAMES)))
    print(f"{'JobShopLib, FCFS':34}{1e3 * median(theirs):6.2f} ms   (target for the next line: {TARGET}×)")
    for name, seconds in ours.items():
        print(f"{name:34}{1e3 * median(seconds):6.2f} ms   {median(theirs) / median(seconds):4.1f}× as fast")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
