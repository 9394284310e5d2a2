"""`planproof compare`."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.registry import BENCHMARKS
from planproof.report import run_comparison
from planproof.report.leaderboard_rows import row_of, task_score
from planproof.report.run_comparison import BenchmarkResult, Source, TwoRuns, differs_in, own_tasks
from planproof.report.sentences import effort_verdict, facts, listed, reference_lines, verdict
from planproof_core.errors import BadInput
from planproof_core.text import printable

_MOST_NAMED = 5
_LONGEST_CAUSE = 200


def compare(
    baseline: Annotated[Path, typer.Argument(metavar="BASELINE", help="A folder of trials, or a Harbor job.")],
    candidate: Annotated[Path, typer.Argument(metavar="CANDIDATE", help="Another, on the same tasks.")],
    margin: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[BENCHMARK=]POINTS",
            help="Be a gate: exit 0 only if the candidate is shown to be no more than this much worse. Repeatable.",
        ),
    ] = None,
    only: Annotated[str, typer.Option(metavar="BENCHMARK", help="Compare only gauntlet or allocbench.")] = "",
    baseline_agent: Annotated[str, typer.Option(metavar="NAME", help="Which agent, if BASELINE holds several.")] = "",
    candidate_agent: Annotated[str, typer.Option(metavar="NAME", help="Which agent, if CANDIDATE holds several.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say whether the candidate is better than the baseline, worse or undecided, on the tasks that both played."""
    sources = Source("baseline", baseline, baseline_agent), Source("candidate", candidate, candidate_agent)
    if len(margins := dict(given := set(map(_margin, margin or ())))) < len(given):
        raise BadInput("--margin is given twice for one benchmark. Name each, as in --margin allocbench=20.")
    found = run_comparison.compare(*sources, BENCHMARKS, margins, only)
    print(json.dumps(found.as_json(), indent=2) if as_json else "\n".join(map(printable, _lines(found))).rstrip())
    if found.passed is False:
        raise typer.Exit(1)


def _margin(text: str) -> tuple[str, float]:
    benchmark, _, points = text.rpartition("=")
    with suppress(ValueError):
        if 0 <= float(points) <= 100:
            return benchmark.strip(), float(points)
    raise BadInput(f"--margin takes points from 0 to 100, as in 5 or allocbench=20, not {text!r}.")


def _lines(found: TwoRuns) -> Iterator[str]:
    for result in found.results:
        yield f"{result.benchmark.title}: {verdict(result.pair, 'the candidate')}"
        if effort := effort_verdict(result.pair, "the candidate"):
            yield f"{result.benchmark.title} effort: {effort}"
        yield from (f"  {line}" for line in _details(result))
        yield ""
    for trial in found.unscored[:_MOST_NAMED]:
        yield f"No score, in the {trial['side']}: {trial['folder']}: {trial['cause'][:_LONGEST_CAUSE]}"
    if (more := len(found.unscored) - _MOST_NAMED) > 0:
        yield f"No score: {more} more, which --json lists."
    if found.uncompared:
        yield f"Not compared, since the two share none of its tasks: {listed(found.uncompared)}."
    if found.margins:
        for result in found.results:
            passed = f"the candidate is shown to be no more than {result.margin:g} points worse."
            failure = result.gate_failure
            yield f"Gate {'failed' if failure else 'passed'} on {result.benchmark.title}: {failure or passed}"
        for name in found.skipped:
            yield f"Gate failed on {name}: it was not compared. Play it on both sides, or leave it out with --only."


def _details(result: BenchmarkResult) -> Iterator[str]:
    scores = result.pair.judged.baseline, result.pair.judged.candidate
    for (role, (side, other)), score in zip(result.sides.items(), scores, strict=True):
        apart = f" ({', '.join(traits)})" if (traits := differs_in(side, other)) else ""
        yield f"{role.capitalize():9} {'–' if score is None else f'{score:.1f}':>5}  {side.key.agent.name}{apart}"
        yield from (f"  {line}" for line in facts(row_of(side)))
        if own := own_tasks(side, other):
            yield f"  Left out, since only the {role} played them ({len(own)}): {listed(own, _MOST_NAMED)}."
    if references := result.references:
        yield reference_lines(references)
    if moved := result.pair.differ_most:
        yield "Tasks that moved most:"
    for task in moved:
        yield f"  {task.difference:+6.1f}  {task.name} ({task_score(task.second):.1f} to {task_score(task.first):.1f})"
