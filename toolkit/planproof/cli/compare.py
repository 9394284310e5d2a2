"""`planproof compare`."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.registry import BENCHMARKS
from planproof.report import comparison
from planproof.report.comparison import Comparison, Matchup, Source, cause_of
from planproof.report.sentences import counted, interval, listed, mishaps, roughly, scale, spending, what_would_decide
from planproof_core.errors import BadInput
from planproof_core.text import printable

_MOST_NAMED = 5
_LONGEST_CAUSE = 200


def compare(
    baseline: Annotated[Path, typer.Argument(metavar="BASELINE", help="A folder of trials, or a Harbor job.")],
    candidate: Annotated[Path, typer.Argument(metavar="CANDIDATE", help="Another, on the same tasks.")],
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="POINTS",
            min=0,
            max=100,
            help="Be a gate: exit 0 only if the candidate is shown to be no more than this much worse, else 1.",
        ),
    ] = None,
    baseline_agent: Annotated[str, typer.Option(metavar="NAME", help="Which agent, if BASELINE holds several.")] = "",
    candidate_agent: Annotated[str, typer.Option(metavar="NAME", help="Which agent, if CANDIDATE holds several.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say whether the candidate is better than the baseline, worse or undecided, on the tasks that both played."""
    if margin is not None and math.isnan(margin):
        raise BadInput("--margin should be a number of points, from 0 to 100.")
    sources = Source("baseline", baseline, baseline_agent), Source("candidate", candidate, candidate_agent)
    found = comparison.compare(*sources, BENCHMARKS, margin)
    print(json.dumps(found.as_json(), indent=2) if as_json else "\n".join(map(printable, _lines(found))).rstrip())
    if found.passed is False:
        raise typer.Exit(1)


def _lines(found: Comparison) -> Iterator[str]:
    for matchup in found.matchups:
        yield f"{matchup.benchmark.title}: {_verdict(matchup)}"
        yield from (f"  {line}" for line in _details(matchup))
        yield ""
    for role, trials in found.unscored.items():
        for trial in trials[:_MOST_NAMED]:
            yield f"No score, in the {role}: {trial.folder}: {cause_of(trial)[:_LONGEST_CAUSE]}"
        if len(trials) > _MOST_NAMED:
            yield f"No score, in the {role}: {len(trials) - _MOST_NAMED} more, which --json lists."
    if found.uncompared:
        yield f"Not compared, since the two share none of its tasks: {listed(found.uncompared)}."
    if found.margin is not None:
        yield from (_gate(matchup, found.margin) for matchup in found.matchups)
        yield from (f"Gate failed on {name}: the candidate played none of its tasks." for name in found.skipped)


def _verdict(matchup: Matchup) -> str:
    judged, gap = matchup.judged, matchup.judged.difference
    if gap is None:
        return f"no verdict. No task has a score on both sides. {what_would_decide(judged)}"
    figures = f"{gap.value:+z.1f} points ({interval(gap, '{:+z.1f}')}) on {counted(judged.tasks, 'task')}"
    if judged.verdict != "undecided":
        return f"the candidate is {judged.verdict}: {figures}."
    opening = "no verdict" if judged.withheld else "undecided"
    return f"{opening}. The candidate's difference is {figures}. {what_would_decide(judged)}"


def _details(matchup: Matchup) -> Iterator[str]:
    judged, sides = matchup.judged, {"baseline": matchup.baseline, "candidate": matchup.candidate}
    for (role, side), score in zip(sides.items(), (judged.baseline, judged.candidate), strict=True):
        cost = f", at {spent}" if (spent := spending(side.row)) else ""
        yield f"{role.capitalize():9} {'–' if score is None else f'{score:.1f}':>5}  {side.row.entrant.agent}{cost}"
    if matchup.references:
        yield scale(matchup.references)
    if apart := [f"{role}: {', '.join(side.unlike)}" for role, side in sides.items() if side.unlike]:
        yield f"Conditions that differ. In the {'. In the '.join(apart)}."
    for role, side in sides.items():
        if own := side.own_tasks:
            yield f"Left out, since only the {role} played them ({len(own)}): {listed(own, _MOST_NAMED)}."
        if told := mishaps(side.row):
            yield f"In the {role}, {told}"
    if matchup.moved_most:
        yield "Tasks that moved most:"
    for move in matchup.moved_most:
        yield f"  {move.candidate - move.baseline:+6.1f}  {move.task} ({move.baseline:.1f} to {move.candidate:.1f})"


def _gate(matchup: Matchup, margin: float) -> str:
    judged, title, claim = matchup.judged, matchup.benchmark.title, f"shown to be no more than {margin:g} points worse"
    if matchup.within_margin:
        return f"Gate passed on {title}: the candidate is {claim}."
    why = ""
    if judged.difference is None or (judged.difference.low or 0) >= -margin:
        why = " Trials that have no score could have changed that. Run them again."
    elif matchup.more_tasks_for_margin:
        why = (
            f" If the difference holds, about {counted(roughly(matchup.more_tasks_for_margin), 'more task')} would do."
        )
    return f"Gate failed on {title}: the candidate is not {claim}.{why}"
