"""CPU time to prove unfiltered games: the whole `planproof optimum` process against the plain model's search alone.

The plain model is not charged for starting Python or importing CP-SAT. Where it runs out of time, it is charged only
what it had used, so the ratio is then too low. Exits 1 if the values differ or the target is missed.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

from proof_plain import plain_optimum

from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.instance import Instance

TARGET = 2.0


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def ours(instance: Instance, seconds: float) -> tuple[int, bool, float]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "game.json")
        file.write_text(dump_game(GameFile(instance)))
        command = [str(Path(sys.executable).with_name("planproof")), "optimum", str(file), "--json"]
        before = children_cpu()
        answer = json.loads(subprocess.check_output([*command, "--seconds", str(seconds)]))
        return answer["npv"], answer["status"] == "OPTIMAL", children_cpu() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=12)
    parser.add_argument("--size", type=int, default=14)
    parser.add_argument("--seed", default="bench")
    parser.add_argument("--seconds", type=float, default=300, help="the limit on each proof, by the clock")
    options = parser.parse_args()

    ratios, agreed = [], 0
    print(f"{'game':<10} {'optimum':>10} {'ours, s':>8} {'plain, s':>9} {'ratio':>6}")
    for number in range(options.games):
        name = f"{options.seed}-{number}"
        instance = draw_game(name, name, options.size)
        npv, proved, cpu = ours(instance, options.seconds)
        before = time.process_time()
        plain_npv, plain_proved = plain_optimum(instance, options.seconds)
        plain_cpu = time.process_time() - before
        if not proved or plain_npv > npv or (plain_proved and plain_npv != npv):
            sys.exit(f"{name}: ours is {npv} (proved: {proved}), and the plain model's {plain_npv} ({plain_proved}).")
        ratios.append(plain_cpu / cpu)
        agreed += plain_proved
        remark = "" if plain_proved else "  the plain model ran out of time"
        print(f"{name:<10} {npv:>10} {cpu:>8.2f} {plain_cpu:>9.2f} {ratios[-1]:>6.1f}{remark}", flush=True)

    speedup = geometric_mean(ratios)
    print(
        f"{speedup:.1f}x faster by geometric mean (target: {TARGET:g}x); both proved the same value in {agreed} games"
    )
    sys.exit(speedup < TARGET)


if __name__ == "__main__":
    main()
