"""A whole report's content, and its two forms for programs: report.json and trials.csv."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.records import Cell, DamagedTrial, ErroredTrial, GradedTrial
from planproof.report.leaderboard import LeaderboardRow, Pair, leaderboard, paired
from planproof.version import __version__
from planproof_core.text import printable

FORMAT, TABLE_FORMAT = "planproof.report/1", "planproof.trials/1"
_COLUMNS = (
    *("format", "benchmark", "status", "agent", "kind", "task", "digest", "size"),
    *("visibility", "isolated", "can_run_code", "planner", "clock_seconds", "rules_version", "sandboxed"),
    *("npv", "best_fixed", "bar", "optimum", "score_vs_naive", "share_of_optimum", "ended_by", "weeks"),
    *("worst_week", "worst_week_regret", "unproved_weeks", "messages", "refused", "questions"),
    *("cases", "cases_passed", "seconds", "input_tokens", "output_tokens", "retries", "note", "folder", "page"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


@dataclass(frozen=True)
class ListedTrial:
    """A graded trial, with what drawing its page added."""

    trial: GradedTrial
    page: str  # relative to the report
    cells: Mapping[str, Cell]
    details: Mapping[str, Any]
    columns: Mapping[str, Any]


@dataclass(frozen=True)
class Section:
    """One benchmark's part of a report."""

    benchmark: AnyBenchmark
    trials: list[ListedTrial]
    warnings: list[str]

    def headings(self, numeric: bool) -> list[str]:
        """Of the table's columns of numbers, or of its others. Every trial of a benchmark has the same."""
        return [
            heading
            for heading in self.trials[0].cells
            if any(listed.cells[heading].number is not None for listed in self.trials) == numeric
        ]


@dataclass(frozen=True)
class Summary:
    sections: dict[str, Section]  # by benchmark
    errors: list[ErroredTrial]
    damaged: list[DamagedTrial]
    rows: list[LeaderboardRow]
    pairs: list[Pair]
    harbor_retries: dict[str, int]  # by job

    @staticmethod
    def of(
        benchmarks: Sequence[AnyBenchmark],
        entries: Sequence[ListedTrial | ErroredTrial | DamagedTrial],
        warnings: Mapping[str, list[str]],
        harbor_retries: dict[str, int],
    ) -> "Summary":
        sections = {benchmark.name: Section(benchmark, [], warnings[benchmark.name]) for benchmark in benchmarks}
        listed = [entry for entry in entries if isinstance(entry, ListedTrial)]
        for entry in listed:
            sections[entry.trial.conditions.benchmark].trials.append(entry)
        trials, errors = [entry.trial for entry in listed], [e for e in entries if isinstance(e, ErroredTrial)]
        rows = sorted(leaderboard(trials, errors), key=lambda row: [*sections].index(row.entrant.conditions.benchmark))
        damaged = [entry for entry in entries if isinstance(entry, DamagedTrial)]
        return Summary(sections, errors, damaged, rows, paired(trials, rows), harbor_retries)

    @property
    def graded(self) -> list[ListedTrial]:
        return [listed for section in self.sections.values() for listed in section.trials]

    @property
    def secret_tasks(self) -> int:
        return len({each.trial.digest for each in self.graded if each.trial.conditions.visibility == "secret"})


def as_json(summary: Summary) -> str:
    """One line for each trial, row and pair."""
    head = {"format": FORMAT, "planproof_version": __version__, "secret_tasks": summary.secret_tasks}
    head |= {"harbor_retries": summary.harbor_retries}
    lists: dict[str, list[Any]] = {
        **{each.benchmark.listed_as: [*map(_record, each.trials)] for each in summary.sections.values()},
        "errors": [asdict(error) | {"retries": error.retries} for error in summary.errors],
        "damaged": [asdict(damaged) for damaged in summary.damaged],
        "leaderboard": [asdict(row) for row in summary.rows],
        "pairs": [asdict(pair) | {"measures_planner": pair.measures_planner} for pair in summary.pairs],
    }
    parts = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, records in lists.items():
        parts.append(
            f'"{key}": [' + ",".join(f"\n    {json.dumps(record, default=str)}" for record in records) + "\n  ]"
        )
    return "{\n  " + ",\n  ".join(parts) + "\n}\n"


def as_csv(summary: Summary) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    table.writeheader()
    entries: list[ListedTrial | ErroredTrial | DamagedTrial] = [*summary.graded, *summary.errors, *summary.damaged]
    for entry in entries:
        table.writerow({"format": TABLE_FORMAT} | {key: _cell(value) for key, value in _flat(entry).items()})
    return text.getvalue()


def _record(listed: ListedTrial) -> dict[str, Any]:
    trial = listed.trial
    return {
        **{key: value for key, value in trial.details.items() if key != "format"},
        "folder": str(trial.folder),
        "page": listed.page,
        "task": trial.task,
        "digest": trial.digest,
        "agent": asdict(trial.agent),
        "conditions": asdict(trial.conditions),
        "passed": trial.passed,
        **listed.details,
    }


def _flat(entry: ListedTrial | ErroredTrial | DamagedTrial) -> dict[str, Any]:
    if isinstance(entry, DamagedTrial):
        return {"status": "damaged", "note": entry.cause, "folder": str(entry.folder)}
    trial = entry.trial if isinstance(entry, ListedTrial) else entry
    row = {"task": trial.task, "folder": str(trial.folder), **asdict(trial.agent), "agent": trial.agent.name}
    row |= asdict(trial.conditions) if trial.conditions else {}
    if isinstance(entry, ErroredTrial):
        return row | {"status": "error", "note": entry.error, "retries": entry.retries}
    status = "pass" if entry.trial.passed else "fail"
    return _record(entry) | row | {"status": status, "note": trial.agent.stop, **entry.columns}


def _cell(value: object) -> object:
    """Text stays on one line, and a spreadsheet never takes it for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
