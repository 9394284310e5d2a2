"""The trained example against the built-in players, on test games played through the real chat.

The argument is the folder that `examples/train.py train` wrote. A picture of its learning curve is written there, and
the games, with their proofs, beside it.
"""

import argparse
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
from scipy.stats import ttest_1samp

import planproof
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.benchmarks.gauntlet.players import player_for
from planproof.benchmarks.gauntlet.players.chat import read_briefing
from planproof.benchmarks.gauntlet.training import reward_of
from planproof.gym.dispatch import DispatchEnv, play
from planproof_core.gauntlet.gamefile import GameFile, dump_game, parse_game
from planproof_core.gauntlet.proof import proof_from

EXAMPLES = Path(__file__).parents[1] / "examples"
RIVALS = [("triage", 0), ("triage", 1), ("fcfs", 0)]  # triage's seeds 0 and 1 drop two and three founders of six


def proved_games(folder: Path, split: str, size: int, count: int) -> list[GameFile]:
    """The first game of each of the split's first streams, with no filter."""
    env, games = DispatchEnv(size, split=split), []
    folder.mkdir(exist_ok=True)
    for seed in range(count):
        env.reset(seed=seed)
        game = parse_game(env.game_file(), "a drawn game")
        path = folder / f"{game.instance.name}.json"
        if not path.exists():
            path.write_text(dump_game(replace(game, proof=proof_from(prove(game.instance), game.instance))))
        games.append(parse_game(path.read_text(), str(path)))
    return games


def interval(values: np.ndarray) -> str:
    low, high = ttest_1samp(100 * values, 0).confidence_interval()
    return f"{100 * values.mean():5.1f} ({low:.1f} to {high:.1f})"


def triage_reward(count: int = 1_000) -> float:
    """The mean reward on training games of whichever of triage's two seeds does better."""
    env, rewards = DispatchEnv(), np.zeros((count, 2))
    for n, seed in np.ndindex(rewards.shape):
        env.reset(seed=n)
        file = parse_game(env.game_file(), "a drawn game")
        game = planproof.open_game(file, graded=False)
        briefing = read_briefing(game)
        player_for("triage", file)(game, seed)
        rewards[n, seed] = reward_of(game.send("").outcome.ending.npv, briefing)
    return rewards.mean(axis=0).max()


def picture(curve: np.ndarray, triage: float) -> str:
    """The mean reward against the steps taken, as SVG. Points pool more updates as the curve flattens."""
    cuts = np.unique(np.linspace(0, len(curve) ** 0.5, 50)[1:-1] ** 2 // 1).astype(int)
    blocks = [block for block in np.split(curve, cuts) if len(block)]
    millions = curve["steps"][-1] / 1e6

    def x(million: float) -> str:
        return f"{60 + 560 * million / millions:.1f}"

    def y(reward: float) -> str:
        return f"{270 - 400 * reward:.1f}"

    points = " ".join(f"{x(block['steps'].mean() / 1e6)},{y(block['reward'].mean())}" for block in blocks)
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 320" font-family="sans-serif" font-size="13">',
        '<rect width="640" height="320" fill="white"/><text x="60" y="18">Mean reward in training</text>',
        *(
            f'<path d="M60 {y(tick)}H620" stroke="#ddd"/><text x="30" y="{y(tick - 0.01)}">{tick:.1f}</text>'
            for tick in np.arange(7) / 10
        ),
        *(f'<text x="{x(tick)}" y="288" text-anchor="middle">{tick}</text>' for tick in range(0, int(millions) + 1, 5)),
        '<text x="340" y="310" text-anchor="middle">millions of steps</text>',
        f'<path d="M60 {y(triage)}H620" stroke="#b45309" stroke-dasharray="6 4" stroke-width="2"/>',
        f'<text x="618" y="{y(triage - 0.04)}" text-anchor="end" fill="#b45309">triage</text>',
        f'<polyline points="{points}" fill="none" stroke="#1d4ed8" stroke-width="2"/>',
        f'<text x="618" y="{y(blocks[-1]["reward"].mean() + 0.03)}" text-anchor="end" fill="#1d4ed8">the policy</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])


def draw(folder: Path) -> None:
    curve, triage = np.genfromtxt(folder / "curve.csv", delimiter=",", names=True), triage_reward()
    (folder / "learning.svg").write_text(picture(curve, triage))
    first, last = curve["reward"][0], curve["reward"][-100:].mean()
    print(f"{curve['steps'][-1]:,.0f} steps in {curve['cpu_seconds'][-1]:.0f} CPU seconds.")
    print(f"Mean reward: {first:.3f} at first, {last:.3f} over the last 100 updates. Triage's is {triage:.3f}.")


def compare(folder: Path, split: str, size: int, count: int) -> None:
    sys.path.insert(0, str(EXAMPLES))
    policy = import_module("train").load_policy(folder)
    games = proved_games(folder.parent / f"{split}-games", split, size, count)
    print(f"{count} {split} games of size {size}: mean share of the optimum in percent, with 95% t intervals")
    trained = None
    for name, seed in [("trained", None), *RIVALS]:
        results = []
        for file in games:
            game = planproof.open_game(file, clock_seconds=0)
            if seed is None:
                play(game, policy)
            else:
                player_for(name, file)(game, seed)
            results.append(game.result())
        shares = np.array([result.npv / result.optimum for result in results])
        trained = shares if trained is None else trained
        lead = "" if seed is None else f"   trained's paired lead {interval(trained - shares)}"
        label = name if seed is None else f"{name}, seed {seed}"
        print(f"{label:16}{interval(shares)}   passed {sum(result.passed for result in results):3}{lead}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", default="test", help="choose settings on `train`, so that `test` stays unseen")
    parser.add_argument("--size", type=int, default=6)
    parser.add_argument("--games", type=int, default=200)
    arguments = parser.parse_args()
    draw(arguments.folder)
    compare(arguments.folder, arguments.split, arguments.size, arguments.games)
