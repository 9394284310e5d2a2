"""The summary that ends `run` and `grade`: a table of the trials, and the score."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.records import EndedTrial, ErroredTrial, GradedTrial
from planproof.report.entries import AnyTrial, entries_of
from planproof.report.leaderboard_rows import LeaderboardRow, row_of, task_score
from planproof.report.sentences import coverage, facts, interval, listed, reference_lines, reference_name, steps
from planproof_core.text import printable


def verdict(ended: EndedTrial) -> str:
    if isinstance(ended, ErroredTrial):
        return "ERROR"
    return "PASS" if ended.passed else "FAIL"


def print_summary(trials: Sequence[AnyTrial]) -> None:
    """One table for each agent and set of conditions, since those are never pooled."""
    console = Console(highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = 200  # a pipe has no width, and a cut number is a wrong one
    benchmarks, order = {each.name: each for each in BENCHMARKS}, {id(trial): i for i, trial in enumerate(trials)}
    for entry in entries_of(trials):
        key, benchmark = entry.key, benchmarks[entry.key.conditions.benchmark]
        heading = f"{key.agent.name} ({', '.join([*key.details, *key.conditions.phrases])})"
        console.print(f"\n{printable(heading)}", soft_wrap=True)
        console.print(_table(sorted(entry.trials, key=lambda trial: order[id(trial)])))
        for trial in entry.graded:
            if curve := steps(trial.measures.curve):
                console.print(printable(f"{trial.task} scored {curve}."), soft_wrap=True)
        row = row_of(replace(entry, references=benchmark.scoring.references(entry.graded)))
        for number, line in enumerate(_totals(row, benchmark)):
            console.print(printable(line), style=None if number else "bold", soft_wrap=True)


def _table(trials: Sequence[EndedTrial]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1))
    headings = next((list(trial.cells) for trial in trials if isinstance(trial, GradedTrial)), [])
    table.add_column("Task", overflow="fold")
    for heading in ("Score", *headings):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Result", no_wrap=True)
    for trial in trials:
        figures = [""] * (1 + len(headings))
        if isinstance(trial, GradedTrial):
            figures = [f"{task_score([trial]):.1f}", *(trial.cells[heading].text for heading in headings)]
        word = verdict(trial)
        table.add_row(Text(printable(trial.task)), *figures, Text(word, "green" if word == "PASS" else "red"))
    return table


def _totals(row: LeaderboardRow, benchmark: AnyBenchmark) -> Iterator[str]:
    if scores := row.scores:
        tasks = coverage(row)
        yield f"{benchmark.title} score: {scores.score.value:.1f} out of 100 ({interval(scores.score)}), on {tasks}."
        if row.references:
            waiting = [f"the {reference_name(k)}" for k in benchmark.scoring.reference_terms if k not in row.references]
            yield reference_lines(row.references) + (f" `planproof report` adds {listed(waiting)}." if waiting else "")
        median = f" Median score_vs_naive {scores.score_vs_naive.value:.2f}." if scores.score_vs_naive else ""
        yield f"Passed {scores.passes} of {scores.trials}.{median}"
    else:
        yield f"{benchmark.title} has no score."
    yield from facts(row)
