"""A whole report's content, and its two forms for programs: report.json and trials.csv."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from planproof import __version__
from planproof.report.entries import Damaged, Entry, Errored, Played, Trial, Verified
from planproof.report.leaderboard import Pair, Row, leaderboard, paired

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
class Summary:
    games: list[Played]
    verdicts: list[Verified]
    errors: list[Errored]
    damaged: list[Damaged]
    rows: list[Row]
    pairs: list[Pair]
    harbor_retries: dict[str, int]  # by job

    @staticmethod
    def of(entries: Sequence[Entry], harbor_retries: dict[str, int]) -> "Summary":
        trials = [entry for entry in entries if isinstance(entry, Trial)]
        errors = [entry for entry in entries if isinstance(entry, Errored)]
        rows = leaderboard(trials, errors)
        return Summary(
            games=[trial for trial in trials if isinstance(trial, Played)],
            verdicts=[trial for trial in trials if isinstance(trial, Verified)],
            errors=errors,
            damaged=[entry for entry in entries if isinstance(entry, Damaged)],
            rows=rows,
            pairs=paired(trials, rows),
            harbor_retries=harbor_retries,
        )

    @property
    def secret_tasks(self) -> int:
        return len({t.digest for t in (*self.games, *self.verdicts) if t.conditions.visibility == "secret"})

    @property
    def unproved_weeks(self) -> int:
        return sum(game.regret.unproved_weeks for game in self.games)


def as_json(summary: Summary) -> str:
    """One line for each trial, row and pair."""
    head = {"format": FORMAT, "planproof_version": __version__, "secret_tasks": summary.secret_tasks}
    head |= {"harbor_retries": summary.harbor_retries}
    lists: dict[str, list[Any]] = {
        "trials": [_game(game) for game in summary.games],
        "verdicts": [asdict(verdict) for verdict in summary.verdicts],
        "errors": [asdict(error) | {"retries": error.retries} for error in summary.errors],
        "damaged": [asdict(damaged) for damaged in summary.damaged],
        "leaderboard": [asdict(row) for row in summary.rows],
        "pairs": [asdict(pair) | {"measures_planner": pair.measures_planner} for pair in summary.pairs],
    }
    parts = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, records in lists.items():
        parts.append(f'"{key}": [' + ",".join(f"\n    {json.dumps(record)}" for record in records) + "\n  ]")
    return "{\n  " + ",\n  ".join(parts) + "\n}\n"


def as_csv(summary: Summary) -> str:
    text = io.StringIO()
    table = csv.DictWriter(text, _COLUMNS, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    table.writeheader()
    entries: list[Entry] = [*summary.games, *summary.verdicts, *summary.errors, *summary.damaged]
    for entry in entries:
        table.writerow({"format": TABLE_FORMAT} | {key: _cell(value) for key, value in _flat(entry).items()})
    return text.getvalue()


def _game(game: Played) -> dict[str, Any]:
    result = asdict(game.result)
    del result["format"]
    return {
        **result,
        "folder": game.folder,
        "page": game.page,
        "conditions": asdict(game.conditions),
        "size": "{}x{}".format(*game.size),
        "share_of_optimum": game.share_of_optimum,
        "regret_by_week": game.regret.by_week,
        "regret_bounds": game.regret.bounds,
        "worst_week": game.regret.worst_week,
    }


def _flat(entry: Entry) -> dict[str, Any]:
    if isinstance(entry, Damaged):
        return {"status": "damaged", "note": entry.cause, "folder": entry.folder}
    row = _game(entry) if isinstance(entry, Played) else {"task": entry.task, "folder": entry.folder}
    row |= asdict(entry.agent) | {"agent": entry.agent.name} | (asdict(entry.conditions) if entry.conditions else {})
    if isinstance(entry, Errored):
        return row | {"status": "error", "note": entry.error, "retries": entry.retries}
    row |= {"status": "pass" if entry.passed else "fail", "digest": entry.digest, "page": entry.page}
    if isinstance(entry, Verified):
        return row | {"cases": len(entry.cases), "cases_passed": entry.cases_passed, "note": entry.agent.stop}
    regret = entry.regret
    worst = None if regret.worst_week is None else regret.by_week[regret.worst_week]
    return row | {"worst_week_regret": worst, "unproved_weeks": regret.unproved_weeks, "note": entry.agent.stop}


def _cell(value: object) -> object:
    """Text stays on one line, and a spreadsheet never takes it for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return value
    text = "".join(character if character.isprintable() else " " for character in value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
