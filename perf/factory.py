"""Certified tasks an hour of one core, and the share of draws kept. Run it again to resume."""

import argparse
from collections import Counter
from pathlib import Path

from planproof.benchmarks.gauntlet.factory.certification import Rejection, played, proved
from planproof.benchmarks.gauntlet.factory.new_tasks import Draw, Recipe, Seed, make
from planproof.benchmarks.gauntlet.players import expert
from planproof.harness.seeds import batch_seed
from planproof_core.files import check_format, read_json, write_json
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game

FORMAT = "planproof.factory-draws/1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/factory"))
    parser.add_argument("--sizes", type=int, nargs="+", default=[6, 8, 10, 14])
    parser.add_argument("--count", type=int, default=5, help="tasks of each size")
    options = parser.parse_args()

    tasks = options.out / "tasks"
    seed = Seed(batch_seed(None, tasks))
    warm_up, _ = proved(GameFile(draw_game("warm-up", "0", 6)), 60)  # imports and compiling happen once a batch
    played(warm_up.instance, expert.play, 0)
    print("| Size | Tasks | Draws | Kept | Tasks an hour | Refused because |\n|---|---|---|---|---|---|", flush=True)
    for size in options.sizes:
        outcomes, seconds = Counter[str](), 0.0
        for index in range(options.count):
            task = Draw(seed, Recipe(size), index)
            log = options.out / "draws" / f"{task.name}.json"
            if not log.exists():
                draws = [
                    [tried.outcome.name.lower() if isinstance(tried.outcome, Rejection) else "kept", tried.cpu_seconds]
                    for _, tried in make([task], tasks)
                ]
                write_json(log, {"format": FORMAT, "draws": draws})
            check_format(record := read_json(log), FORMAT, log)
            outcomes.update(outcome for outcome, _ in record["draws"])
            seconds += sum(spent for _, spent in record["draws"])
        drawn, kept = outcomes.total(), outcomes.pop("kept")
        reasons = ", ".join(f"{flaw} {count}" for flaw, count in outcomes.most_common())
        rate = 3600 * kept / seconds
        print(f"| {size}×{size} | {kept} | {drawn} | {kept / drawn:.0%} | {rate:,.0f} | {reasons} |", flush=True)


if __name__ == "__main__":
    main()
