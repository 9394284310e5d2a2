"""`planproof report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.registry import BENCHMARKS
from planproof.cli.progress import progress_bar
from planproof.harness.benchmark import PageOptions, ReferenceOptions
from planproof.report.content import Summary
from planproof.report.output_folder import INDEX
from planproof.report.sentences import facts, headline
from planproof.report.site import build_report, build_shareable_report
from planproof_core.cores import usable_cores
from planproof_core.text import printable

_WEEK_SECONDS = 20.0
_MOST_JOBS = 4  # by default: beyond that, threads mostly wait for each other's Python
_DAMAGED_SHOWN = 10
_PLAYING = "Working out the reference lines, which are kept for next time. --no-references skips this."


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Folders of trials, AllocBench verdicts or Harbor jobs.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes. An earlier one is replaced.")],
    shareable: Annotated[
        bool, typer.Option("--shareable", help="Write only scores, settings and costs: nothing that reveals a task.")
    ] = False,
    by: Annotated[
        str, typer.Option(metavar="TAG", help="Draw scores against this numeric tag of `run`, such as a training step.")
    ] = "",
    references: Annotated[
        bool, typer.Option(help="Have the reference players play each task that they have not played before.")
    ] = True,
    seconds: Annotated[
        float,
        typer.Option(min=0, max=1e6, help="The limit on proving one week's regret; 0 for no search."),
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
    """Write a site that says who leads, with a replay of each trial, report.json and a CSV. It opens from disk."""
    options, jobs = PageOptions(out, seconds, server, cache), jobs or min(_MOST_JOBS, usable_cores())
    with progress_bar() as show:

        def show_references(done: int, total: int) -> None:
            show(done, total, "" if done else _PLAYING)

        reference_options = ReferenceOptions(jobs, show_references) if references else None
        if shareable:
            summary = build_shareable_report(folders, BENCHMARKS, out, reference_options, by)
        else:
            summary = build_report(folders, BENCHMARKS, options, jobs, show, reference_options, by)
    for warning in _warnings(summary):
        print(printable(warning), file=sys.stderr)
    for board in summary.leaderboards:
        print(printable(f"{board.benchmark.title}, {board.visibility} tasks: {headline(board)}"))
        for rank in board.ranks:
            score = f"{rank.score.value:.1f}" if rank.row.scores else "–"
            label = f"{rank.label}, ranked apart" if rank.apart else rank.label
            print(printable(f"  {score:>5}  {' '.join([f'{label}.', *facts(rank.row)])}"))
    print("Trials: {graded} graded, {errors} with an error, {damaged} damaged.".format(**summary.counts))
    print(f"The report is {out / INDEX}")


def _warnings(summary: Summary) -> list[str]:
    warnings = [f"Left out {damaged.folder}: {damaged.cause}" for damaged in summary.damaged[:_DAMAGED_SHOWN]]
    if (more := len(summary.damaged) - _DAMAGED_SHOWN) > 0:
        warnings.append(f"Left out {more} more, which the report lists.")
    warnings += [
        f"Counted {each.trial.folder}, but: {' '.join(each.flaws)}" for each in summary.flawed[:_DAMAGED_SHOWN]
    ]
    warnings += summary.notes
    warnings += dict.fromkeys(line for by in map(summary.curves, summary.leaderboards) if by for line in by.left_out)
    warnings += [warning for section in summary.sections.values() for warning in section.warnings]
    if summary.secret_tasks:
        warnings.append(
            f"Warning: this report reveals the hidden numbers of secret tasks ({summary.secret_tasks}). "
            "Do not publish it, or leave it where an agent can read it. --shareable writes one that is safe."
        )
    return warnings
