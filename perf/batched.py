"""The batched dispatch environment's speed against Gymnasium's batched CartPole and Jumanji's JobShop, and its memory.

The argument is a Python that has jumanji. Each environment replays recorded legal actions for 1,024 games, so no policy
is timed, and returns its observations and masks at each step. All are timed in CPU time on one core, in turns.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median

import gymnasium
import numpy as np
import psutil

import planproof.gym  # noqa: F401

ID = "planproof/GauntletDispatch-v0"
GAMES, STEPS, ROUNDS = 1_024, 300, 7
PEER = """
import sys, time
import jax, jumanji
from jumanji.environments.packing.job_shop.generator import RandomGenerator
from jumanji.wrappers import VmapAutoResetWrapper

games, steps = map(int, sys.argv[1:])

def recorded(**settings):
    env = VmapAutoResetWrapper(jumanji.make("JobShop-v0", **settings))
    step, choose = jax.jit(env.step), jax.jit(lambda key, mask: jax.random.categorical(key, jax.numpy.log(1.0 * mask)))
    first, seen = jax.jit(env.reset)(jax.random.split(jax.random.PRNGKey(0), games))
    state, actions = first, []
    for key in jax.random.split(jax.random.PRNGKey(1), steps):
        actions.append(choose(key, seen.observation.action_mask))
        state, seen = step(state, actions[-1])
    return step, first, jax.block_until_ready(actions)

shops = {"default": recorded(), "small": recorded(generator=RandomGenerator(6, 6, 6, 4))}
for line in sys.stdin:
    step, state, actions = shops[line.strip()]
    start = time.process_time()
    for action in actions:
        state, seen = jax.block_until_ready(step(state, action))
    print(games * steps / (time.process_time() - start), flush=True)
"""
PEER_STEPS = 40
CARTPOLE, JOB_SHOP = "CartPole-v1", "JobShop-v0, 20×10 (its default)"
SMALL_JOB_SHOP = "JobShop-v0, 6×6"


def recorded(name: str, games: int = GAMES, *, drops: bool = True, **settings: int) -> Callable[[], float]:
    """A function that replays the same random legal steps each time, and returns their number a CPU second.

    With drops, games are short, so more of the time goes on drawing new ones.
    """
    envs, random, actions = gymnasium.make_vec(name, games, **settings), np.random.default_rng(0), []
    info = envs.reset(seed=0)[1]
    for _ in range(STEPS):
        masks = info.get("action_mask", np.ones((games, 2)))
        if not drops:
            masks[:, 2 :: 5 + settings["size"]] = 0
        actions.append(((1 + random.random(masks.shape)) * masks).argmax(axis=1))
        info = envs.step(actions[-1])[4]

    def replay() -> float:
        envs.reset(seed=0)
        start = time.process_time()
        for action in actions:
            _kept = envs.step(action)
        return games * STEPS / (time.process_time() - start)

    return replay


def single(name: str, **settings: bool) -> float:
    """Steps a CPU second of one game at a time, through `gymnasium.make`, resets included."""
    env, seconds = gymnasium.make(name, **settings), 0.0
    info = env.reset(seed=0)[1]
    env.action_space.seed(0)
    for _ in range(STEPS):
        action, start = env.action_space.sample(info["action_mask"]), time.process_time()
        _, _, over, _, info = env.step(action)
        if over:
            info = env.reset()[1]
        seconds += time.process_time() - start
    return STEPS / seconds


def megabytes(size: int, games: int) -> tuple[float, float]:
    """What a new process takes for the imports and the compiled code, and how far a stepping batch raises its peak."""
    gymnasium.make_vec(ID, 1, size=size).reset(seed=0)
    before = psutil.Process().memory_info().rss
    envs = gymnasium.make_vec(ID, games, size=size)
    kept = envs.reset(seed=0)
    for _ in range(20):
        kept = envs.step(kept[-1]["action_mask"][:, 1:].argmax(axis=1) + 1)
    return before / 1e6, (1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1e6


def speeds(peer_python: str) -> dict[str, list[float]]:
    command = [peer_python, "-c", PEER, str(GAMES), str(PEER_STEPS)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

        def job_shop(which: str) -> float:
            print(which, file=peer.stdin, flush=True)
            return float(peer.stdout.readline())

        cases = {
            JOB_SHOP: partial(job_shop, "default"),
            SMALL_JOB_SHOP: partial(job_shop, "small"),
            CARTPOLE: recorded(CARTPOLE),
            "dispatch, size 6": recorded(ID, size=6),
            "dispatch, size 6, no drops": recorded(ID, size=6, drops=False),
            "dispatch, size 14": recorded(ID, size=14),
            "dispatch, size 14, no drops": recorded(ID, size=14, drops=False),
            "dispatch, size 6, one game": partial(single, ID),
            "typed, size 6, one game": partial(single, "planproof/GauntletTyped-v0", graded=False),
        }
        rounds = [{name: case() for name, case in cases.items()} for _ in range(ROUNDS)]
    return {name: [timed[name] for timed in rounds] for name in cases}


def main(peer_python: str) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # the peer inherits it
    gymnasium.make_vec(ID, 1).reset()  # compiles, so that the processes below read the cache
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for size, games in [(6, 1_024), (6, 16_384), (14, 1_024), (14, 16_384)]:
            base, batch = fresh.submit(megabytes, size, games).result()
            print(f"size {size:2}, {games:6,} games: {batch:4.0f} MB, on top of {base:.0f} MB")
    rates = speeds(peer_python)
    print("\nTargets: at size 6, 0.2× CartPole and 15× JobShop; at size 14, 0.02× CartPole. Medians of the rounds.")
    print(f"{'':34}{'steps a second':>15}{'CartPole':>10}{'JobShop':>10}{'its 6×6':>10}")
    for name, ours in rates.items():
        ratios = [median(np.divide(ours, rates[peer])) for peer in (CARTPOLE, JOB_SHOP, SMALL_JOB_SHOP)]
        print(f"{name:34}{median(ours):15,.0f}" + "".join(f"{ratio:9.3g}×" for ratio in ratios))


if __name__ == "__main__":
    main(sys.argv[1])
