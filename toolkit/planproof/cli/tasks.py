"""`planproof tasks`: list, make and check Gauntlet tasks."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory import certification
from planproof.benchmarks.gauntlet.factory.certification import Recheck, Rejection
from planproof.benchmarks.gauntlet.factory.new_tasks import MOST_DRAWS, Draw, Recipe, Seed, is_made, make
from planproof.benchmarks.selection import select
from planproof.cli import options
from planproof.cli.progress import progress_bar
from planproof.harness.process_pool import as_done
from planproof.harness.records import visibility_of
from planproof.harness.seeds import batch_seed
from planproof_core.errors import BadInput, Conflict
from planproof_core.files import check_room, make_folder, write_text
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.generator import level_of
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS

app = typer.Typer(help="List, make and check Gauntlet tasks.", no_args_is_help=True)

Games = Annotated[
    list[str] | None,
    typer.Argument(metavar="[GAME]...", help="Suites, public tasks, files or folders. Default: the public games."),
]
Jobs = Annotated[int, typer.Option(min=1, max=1024, help="Processes at once.")]
Seconds = Annotated[
    float | None,
    typer.Option(
        min=0.001,
        max=1e6,
        help="The limit on each proof. Default: about two minutes' work, which is the same on any machine.",
    ),
]
Hard = Annotated[bool, typer.Option("--hard", help="At level 1, also require that the planner player fails.")]


@app.command("list")
def list_tasks(games: Games = None, as_json: Annotated[bool, typer.Option("--json")] = False) -> None:
    """Show tasks and what their files claim. No hidden number is shown."""
    found = select(games or PUBLIC_TASKS)
    rows: list[dict[str, object]] = [
        {
            "name": game.instance.name,
            "level": level_of(game.instance),
            "size": f"{len(game.instance.founders)}x{len(game.instance.gatekeepers)}",
            "questions": game.instance.questions_per_week,
            "visibility": visibility_of(game.secret),
            "status": _status(game),
        }
        for game in (task.content for task in found.games)
    ]
    rows += [
        {
            "name": task.name,
            "level": task.content.private_task.level or 1,
            "size": None,
            "questions": None,
            "visibility": visibility_of(task.secret),
            "status": "certified",
        }
        for task in found.allocations
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    table = [list(rows[0]), *(["-" if cell is None else str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


@app.command()
def new(
    size: Annotated[list[int], typer.Option(metavar="N", help="Founders. May be repeated.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the game files go. Run again to resume.")],
    level: Annotated[
        int, typer.Option(metavar="L", help="1 has a gatekeeper for each founder, and 2 a third as many.")
    ] = 1,
    count: Annotated[int | None, typer.Option(min=1, max=100_000, help="Tasks of each size. Default: 1.")] = None,
    seed: options.Seed = None,
    uncertified: Annotated[
        bool, typer.Option("--uncertified", help="Keep every draw whose optimum is proved.")
    ] = False,
    hard: Hard = False,
    noise: Annotated[
        float | None, typer.Option(help="Scales the error of every estimate; 0 makes them exact. Default: the level's.")
    ] = None,
    questions: Annotated[int | None, typer.Option(help="A week. Default: the level's.")] = None,
    runway: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="A runway's range, as a multiple of the work. Default: the level's."),
    ] = None,
    index: Annotated[
        int | None, typer.Option(min=0, help="Make only this task of the batch, from 0: one shard of a job.")
    ] = None,
    jobs: Jobs = 1,
    seconds: Seconds = None,
    draws: Annotated[int, typer.Option(min=1, max=100_000, help="Give up after this many for one task.")] = MOST_DRAWS,
) -> None:
    """Draw games, and keep those that can be passed from the chat alone, and at level 1 not without planning."""
    if index is not None and count is not None and index >= count:
        raise BadInput(f"--index counts from 0, so with --count {count} it is at most {count - 1}.")
    recipes = [
        Recipe(
            founders,
            level,
            questions_per_week=questions,
            noise=noise,
            runway_factor=runway,
            certified=not uncertified,
            hard=hard,
            seconds=seconds,
            most_draws=draws,
        )
        for founders in dict.fromkeys(size)
    ]
    for recipe in recipes:  # refuse bad settings before anything is written
        recipe.check()
    source = Seed(batch_seed(seed, out))
    check_room(out)
    indices = range(count or 1) if index is None else [index]
    tasks = [Draw(source, recipe, number) for recipe in recipes for number in indices]
    missing = [task for task in tasks if not is_made(task, out)]
    made = len(tasks) - len(missing)
    if made:
        print(f"Resuming: {made} of {len(tasks)} tasks are already made.", file=sys.stderr)
    with progress_bar() as show:
        for draw, tried in make(missing, out, jobs):
            verdict = f"refused, as {tried.outcome.value}" if isinstance(tried.outcome, Rejection) else "kept"
            made += not isinstance(tried.outcome, Rejection)
            show(made, len(tasks), f"{draw.name}, draw {draw.number + 1}: {verdict} ({tried.cpu_seconds:.1f} s)")
    kind = "uncertified" if uncertified else "hard" if hard else "certified"
    print(f"{made} {kind}, {visibility_of(source.secret)} {'task is' if made == 1 else 'tasks are'} in {out}.")


@app.command()
def certify(
    games: Games = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Make new certificates, and write the games that earn one here.")
    ] = None,
    hard: Hard = False,
    jobs: Jobs = 1,
    seconds: Seconds = None,
) -> None:
    """Prove each optimum and check each certificate again. Exits 0 if all hold, 1 if not, and 2 on an error."""
    from planproof.benchmarks.allocbench.recertification import flaw_of

    found = select(games or PUBLIC_TASKS)
    files = [task.content for task in found.games]
    folders = {task.content.folder: task.name for task in found.allocations}
    total = len(files) + len(folders)
    if out is not None:
        paths = [_destination(game, out) for game in files]
        if taken := [path for path in paths if path.exists() or paths.count(path) > 1]:
            raise Conflict(f"{taken[0]} would be overwritten. Choose another --out.")
        make_folder(out)
    held: list[bool] = []
    with progress_bar() as show:

        def tell(name: str, sound: bool, remark: str) -> None:
            held.append(sound)
            show(len(held), total, f"{'ok  ' if sound else 'FAIL'} {name}: {remark}")

        for game, finding in as_done(partial(_examine, seconds=seconds, hard=hard, out=out), files[:], jobs):
            tell(game.instance.name, finding.sound, finding.remark)
        for folder, flaw in as_done(flaw_of, list(folders), jobs):
            tell(folders[folder], flaw is None, flaw or "Every fairness check holds.")
    print(f"{sum(held)} of {total} certified.")
    raise typer.Exit(0 if all(held) else 1)


def _examine(game: GameFile, seconds: float | None, hard: bool, out: Path | None) -> Recheck:
    if out is None:
        return certification.recheck(game, seconds, hard=hard)
    outcome = certification.certify(game, seconds, hard=hard)
    if isinstance(outcome, Rejection):
        return Recheck(False, outcome.sentence)
    write_text(_destination(game, out), dump_game(outcome), private=outcome.secret)
    return Recheck(True, f"{_status(outcome).capitalize()}, in {_destination(game, out)}.")


def _destination(game: GameFile, out: Path) -> Path:
    """A game's name is any text, so only its plain characters reach the file system."""
    plain = "".join(c if c.isascii() and (c.isalnum() or c in "-_") else "-" for c in game.instance.name)
    return out / f"{plain}.json"


def _status(game: GameFile) -> str:
    if game.certificate is None:
        return "uncertified"
    try:
        return "certified, hard" if certificate_of(game).hard else "certified"
    except BadInput:
        return "invalid certificate"
