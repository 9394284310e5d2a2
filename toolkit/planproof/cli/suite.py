"""`planproof suite`: make a fixed set of tasks of both benchmarks."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.allocbench.factory.new_task import check_level
from planproof.benchmarks.gauntlet.factory.new_tasks import Recipe
from planproof.benchmarks.selection import select
from planproof.benchmarks.suite_plan import SuitePlan
from planproof.cli import options
from planproof.cli.progress import progress_bar
from planproof.harness.seeds import batch_seed, is_secret
from planproof_core.cores import usable_cores
from planproof_core.errors import BadInput
from planproof_core.files import check_room
from planproof_core.gauntlet.generator import sizes_of

app = typer.Typer(help="Make a suite: a fixed set of tasks of both benchmarks.", no_args_is_help=True)

_GAMES, _ALLOCATIONS = 40, 10
_SIZES = {1: (10, 14), 2: (20, 30)}  # by game level
_LEVELS = (3, 4, 2, 3, 4, 1, 3, 4, 3, 4)  # taken in turn. Most are at the top, where strong agents differ


@app.command()
def new(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the suite goes. Run again to resume.")],
    games: Annotated[
        int | None, typer.Option(metavar="K", min=0, max=100_000, help=f"Gauntlet games in all. Default: {_GAMES}.")
    ] = None,
    game_level: Annotated[
        list[int] | None,
        typer.Option(
            metavar="L", help="Of games, 1 or 2. Repeat it to share them out. Default: both, or 1 if you give --size."
        ),
    ] = None,
    size: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", help="Founders. Repeat it to share the games out. Default: 10, 14 at level 1; 20, 30 at 2."
        ),
    ] = None,
    allocations: Annotated[
        int | None,
        typer.Option(metavar="K", min=0, max=100_000, help=f"AllocBench tasks in all. Default: {_ALLOCATIONS}."),
    ] = None,
    level: Annotated[
        list[int] | None,
        typer.Option(
            metavar="L",
            help="Of AllocBench tasks, from 1 to 4. Repeat it to share them out. Default: all, and most at 3 and 4.",
        ),
    ] = None,
    seed: options.Seed = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=1024, help="Processes at once. Default: one for each core.")
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--from", metavar="PATH...", help="Copy these tasks in. No fresh one is then made unless you give a count."
        ),
    ] = None,
    more_sources: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="PATH")] = None,
) -> None:
    """Make certified games and AllocBench tasks, or gather tasks that exist, and list them in suite.json."""
    if more_sources and not sources:
        raise BadInput(f"{more_sources[0]} follows no flag. To gather tasks that exist, name them after --from.")
    games = (0 if sources else _GAMES) if games is None else games
    allocations = (0 if sources else _ALLOCATIONS) if allocations is None else allocations
    if not (games or allocations or sources):
        raise BadInput("A suite needs at least one task. Raise --games or --allocations.")
    if (size or game_level) and not games:
        raise BadInput("--size and --game-level are for fresh games. Say how many with --games.")
    if level and not allocations:
        raise BadInput("--level is for fresh AllocBench tasks. Say how many with --allocations.")
    for each in level or ():  # refuse bad settings before anything is written
        check_level(each)
    kinds = _kinds_of_game(game_level or ([1] if size else list(_SIZES)), size)
    recipes = [Recipe(founders, each, hard=each == 1) for each, founders in kinds]
    for recipe in recipes:
        recipe.check()
    if seed is not None:
        is_secret(seed)
    plan = SuitePlan(out)
    plan.gather(select((sources or []) + (more_sources or [])))
    check_room(out)
    if games or allocations:
        seed = batch_seed(seed, out)
        plan.add_games(seed, games, recipes)
        plan.add_allocations(seed, allocations, list(dict.fromkeys(level)) if level else _LEVELS)
    plan.check_folder()
    missing = plan.missing()
    if made := len(plan) - len(missing):
        print(f"Resuming: {made} of {len(plan)} tasks are already made.", file=sys.stderr)
    with progress_bar() as show:
        show(made, len(plan))
        for done, name in enumerate(missing.make(jobs or usable_cores()), made + 1):
            show(done, len(plan), name)
    suite = plan.finish()
    select([str(out)])  # an edit to a finished suite is reported here as `run` would report it
    counts = Counter(entry.benchmark for entry in suite.entries)
    print(f"Suite {suite.digest[:12]} is in {out}: {', '.join(f'{n} {name}' for name, n in counts.items())}.")
    print("It holds the answers, so keep it away from the agents.")
    print(f"Next: planproof run {out} --model PROVIDER/MODEL --out DIR")


def _kinds_of_game(levels: list[int], sizes: list[int] | None) -> list[tuple[int, int]]:
    """Each (level, size), with the levels alternating so that they share any number of games evenly."""
    for level in levels:
        sizes_of(level)
    by_level = [[(level, size) for size in sizes or _SIZES[level]] for level in levels]
    return list(dict.fromkeys(kind for turn in zip(*by_level, strict=True) for kind in turn))
