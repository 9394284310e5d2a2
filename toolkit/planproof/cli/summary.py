"""The table that ends `run` and `grade`."""

from collections.abc import Sequence
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from planproof.harness.records import EndedTrial, ErroredTrial, GradedTrial


def verdict(ended: EndedTrial) -> str:
    if isinstance(ended, ErroredTrial):
        return "ERROR"
    return "PASS" if ended.passed else "FAIL"


def print_summary(trials: Sequence[EndedTrial]) -> None:
    """One table for each set of conditions, since those are never pooled."""
    groups: dict[str, list[EndedTrial]] = {}
    for trial in trials:
        groups.setdefault(_conditions(trial), []).append(trial)
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a pipe has no width, and a cut number is a wrong one
    for conditions, group in groups.items():
        console.print(f"\n{conditions}", soft_wrap=True)
        console.print(_table(group))
        console.print(_totals(group), soft_wrap=True)


def _conditions(trial: EndedTrial) -> str:
    return f"{trial.agent.name} ({', '.join(trial.conditions.phrases if trial.conditions else [])})"


def _table(trials: Sequence[EndedTrial]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    headings = next((list(trial.cells) for trial in trials if isinstance(trial, GradedTrial)), [])
    table.add_column("Task", overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Result", no_wrap=True)
    for trial in trials:
        figures = [trial.cells[heading].text if isinstance(trial, GradedTrial) else "" for heading in headings]
        word = verdict(trial)
        table.add_row(Text(trial.task), *figures, Text(word, "green" if word == "PASS" else "red"))
    return table


def _totals(trials: Sequence[EndedTrial]) -> str:
    graded = [trial for trial in trials if isinstance(trial, GradedTrial)]
    parts = [f"Passed {sum(result.passed for result in graded)} of {len(graded)}."]
    if scores := [trial.measures.score_vs_naive for trial in graded if trial.measures.score_vs_naive is not None]:
        parts.append(f"Median score_vs_naive {median(scores):.2f}.")
    if errors := len(trials) - len(graded):
        parts.append(f"Errors, which have no score: {errors}.")
    return " ".join(parts)
