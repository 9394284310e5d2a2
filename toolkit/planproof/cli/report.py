"""`planproof report`."""

import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planproof_core.errors import BadInput

if TYPE_CHECKING:
    from planproof.report.summary import Summary

_WEEK_SECONDS = 20.0
_MOST_JOBS = 4  # by default: beyond that, threads mostly wait for each other's Python
_DAMAGED_SHOWN = 10


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders of trials, AllocBench verdicts or Harbor jobs.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes. An earlier one is replaced.")],
    seconds: Annotated[
        float, typer.Option(min=0, max=1e6, help="The limit on proving one week's regret; 0 for no search.")
    ] = _WEEK_SECONDS,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Trials at once. Default: one a core, up to four.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep regret's searches here, and not in --out.")
    ] = None,
    server: Annotated[
        str, typer.Option(metavar="CONTROL_ADDRESS", help="Search on this deployment. Reads PLANPROOF_CONTROL_TOKEN.")
    ] = "",
) -> None:
    """Write a leaderboard and a replay of each trial, as a site that opens from disk, with report.json and a CSV."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from planproof.report.building import Options, build_report
    from planproof.report.outfolder import INDEX

    if math.isnan(seconds):
        raise BadInput("--seconds should be a number.")
    options = Options(seconds, jobs or min(_MOST_JOBS, os.cpu_count() or 1), server, cache)
    console = Console(stderr=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=None)
        summary = build_report(folders, out, options, lambda done, of: progress.update(bar, completed=done, total=of))
    for warning in _warnings(summary, seconds):
        print("".join(character if character.isprintable() else " " for character in warning), file=sys.stderr)
    graded = len(summary.games) + len(summary.verdicts)
    print(f"Trials: {graded} graded, {len(summary.errors)} with an error, {len(summary.damaged)} damaged.")
    print(f"The report is {out / INDEX}")


def _warnings(summary: "Summary", seconds: float) -> list[str]:
    warnings = [f"Left out {damaged.folder}: {damaged.cause}" for damaged in summary.damaged[:_DAMAGED_SHOWN]]
    if (more := len(summary.damaged) - _DAMAGED_SHOWN) > 0:
        warnings.append(f"Left out {more} more, which the report lists.")
    if summary.unproved_weeks:
        warnings.append(
            f"Weeks whose regret was not proved in {seconds:g} s: {summary.unproved_weeks}. "
            "They show a range. Run again with more --seconds to prove them."
        )
    if summary.secret_tasks:
        warnings.append(
            f"Warning: this report reveals the hidden numbers of secret tasks ({summary.secret_tasks}). "
            "Do not publish it, or leave it where an agent can read it."
        )
    return warnings
