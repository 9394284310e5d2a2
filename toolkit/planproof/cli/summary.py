"""The table that ends `run` and `grade`."""

from collections.abc import Sequence
from statistics import median

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from planproof.report.entries import Conditions
from planproof.trials.result import Result, TrialError
from planproof_core.gauntlet import RULES_VERSION

_COLUMNS = ("NPV", "bar", "optimum", "score")


def verdict(ended: Result | TrialError) -> str:
    if isinstance(ended, TrialError):
        return "ERROR"
    return "PASS" if ended.passed else "FAIL"


def print_summary(trials: Sequence[Result | TrialError]) -> None:
    """One table for each set of conditions, since those are never pooled."""
    groups: dict[str, list[Result | TrialError]] = {}
    for trial in trials:
        groups.setdefault(_conditions(trial), []).append(trial)
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a pipe has no width, and a cut number is a wrong one
    for conditions, group in groups.items():
        console.print(f"\n{conditions}", soft_wrap=True)
        console.print(_table(group))
        console.print(_totals(group), soft_wrap=True)


def _conditions(trial: Result | TrialError) -> str:
    rules = trial.rules_version if isinstance(trial, Result) else RULES_VERSION
    conditions = Conditions.of_game(trial.visibility, trial.agent, trial.settings, rules)
    return f"{trial.agent.name} ({', '.join(conditions.phrases)})"


def _table(trials: Sequence[Result | TrialError]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    table.add_column("task", overflow="fold")
    for column in _COLUMNS:
        table.add_column(column, justify="right", no_wrap=True)
    table.add_column("result", no_wrap=True)
    for trial in trials:
        figures = [""] * len(_COLUMNS)
        if isinstance(trial, Result):
            figures = [f"{trial.npv:,}", f"{trial.bar:,}", f"{trial.optimum:,}", f"{trial.score_vs_naive:.2f}"]
        word = verdict(trial)
        table.add_row(Text(trial.task), *figures, Text(word, "green" if word == "PASS" else "red"))
    return table


def _totals(trials: Sequence[Result | TrialError]) -> str:
    graded = [trial for trial in trials if isinstance(trial, Result)]
    parts = [f"Passed {sum(result.passed for result in graded)} of {len(graded)}."]
    if graded:
        parts.append(f"Median score_vs_naive {median(result.score_vs_naive for result in graded):.2f}.")
    if errors := len(trials) - len(graded):
        parts.append(f"Errors, which have no score: {errors}.")
    return " ".join(parts)
