"""A report's two files for programs: report.json and trials.csv."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from planproof.harness.endings import ending_of
from planproof.harness.errorfile import ERROR
from planproof.harness.records import Conditions, EndedTrial
from planproof.report.contests import Contest
from planproof.report.leaderboard import retries_of, task_score
from planproof.report.sentences import findings_of
from planproof.report.summary import ListedTrial, Summary
from planproof.version import __version__
from planproof_core.text import printable

FORMAT, TABLE_FORMAT = "planproof.report/1", "planproof.trials/1"
_COLUMNS = (  # those up to `page` keep their places; the rest are promised by name
    *("format", "benchmark", "status", "agent", "kind", "task", "digest", "size"),
    *("visibility", "isolated", "can_run_code", "planner", "clock_seconds", "rules_version", "sandboxed"),
    *("npv", "best_fixed", "bar", "optimum", "score_vs_naive", "share_of_optimum", "ended_by", "weeks"),
    *("worst_week", "worst_week_regret", "unproved_weeks", "messages", "refused", "questions"),
    *("cases", "cases_passed", "seconds", "input_tokens", "output_tokens", "retries", "note", "folder", "page"),
    *("points", "passed", "trial", "finished_at", "is_isolated", "is_sandboxed", "has_code", "has_planner"),
    *("suite", "agent_settings", "served_model", "cached_tokens", "dollars", "cut_replies", "earlier_errors", "flaws"),
    "ending",
)
_AS_NUMBERS = {
    "is_isolated": "isolated",
    "is_sandboxed": "sandboxed",
    "has_code": "can_run_code",
    "has_planner": "planner",
}
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_json(summary: Summary) -> str:
    """One line for each trial, row and pair."""
    head = {"format": FORMAT, "planproof_version": __version__, "secret_tasks": summary.secret_tasks}
    head |= {"harbor_retries": summary.harbor_retries, "shareable": summary.shareable, "counts": summary.counts}
    pairs = [pair for contest in summary.contests for pair in contest.pairs]
    lists: dict[str, list[Any]] = {
        "findings": [_findings(contest) for contest in summary.contests],
        **{each.benchmark.listed_as: [*map(_record, each.trials)] for each in summary.sections.values()},
        "errors": [asdict(error) | {"retries": error.retries} for error in summary.errors],
        "damaged": [asdict(damaged) for damaged in summary.damaged],
        "leaderboard": [asdict(place.row) for contest in summary.contests for place in contest.places],
        "pairs": [asdict(pair) | {"measures_planner": pair.measures_planner} for pair in pairs],
    }
    parts = [f'"{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, records in lists.items():
        parts.append(
            f'"{key}": [' + ",".join(f"\n    {json.dumps(record, default=str)}" for record in records) + "\n  ]"
        )
    return "{\n  " + ",\n  ".join(parts) + "\n}\n"


def as_csv(summary: Summary) -> str:
    text = io.StringIO()
    losses = [_loss_column(part) for each in summary.sections.values() for part in each.benchmark.scoring.loss_terms]
    columns = [*_COLUMNS, *losses]
    table = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    table.writeheader()
    for row in _rows(summary):
        table.writerow({"format": TABLE_FORMAT} | {key: _cell(value) for key, value in row.items()})
    return text.getvalue()


def _findings(contest: Contest) -> dict[str, Any]:
    return {
        "benchmark": contest.benchmark.name,
        "visibility": contest.visibility,
        "tasks": contest.tasks,
        "suites": contest.suites,
        "leader": contest.leader and asdict(contest.leader.row.entrant),
        "decided": contest.decided,
        "headline": findings_of(contest).headline,
    }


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
        "points": task_score([trial]),
        "suite": trial.suite,
        "earlier_errors": trial.earlier_errors,
        "flaws": listed.flaws,
        "losses": listed.losses,
        **listed.details,
    }


def _rows(summary: Summary) -> Iterator[dict[str, Any]]:
    for section in summary.sections.values():
        numbers = {listed.page: number for number, listed in section.numbered()}
        for listed in section.trials:
            trial = listed.trial
            yield {
                **_record(listed),
                **_shared_columns(trial, trial.source / section.benchmark.graded_file),
                "status": "pass" if trial.passed else "fail",
                "note": trial.agent.stop,
                "passed": int(trial.passed),
                "trial": numbers[listed.page],
                "retries": retries_of(trial),
                "earlier_errors": len(trial.earlier_errors),
                "flaws": " ".join(listed.flaws),
                **{_loss_column(part): dollars for part, dollars in listed.losses.items()},
                **listed.columns,
            }
    for error in summary.errors:
        own = {"status": "error", "note": error.error, "retries": error.retries}
        yield _shared_columns(error, error.folder / ERROR) | own
    for damaged in summary.damaged:
        yield {"status": "damaged", "note": damaged.cause, "folder": str(damaged.folder)}


def _shared_columns(trial: EndedTrial, written_last: Path) -> dict[str, Any]:
    agent = trial.agent
    return {
        **asdict(agent),
        **(_condition_columns(trial.conditions) if trial.conditions else {}),
        "task": trial.task,
        "folder": str(trial.folder),
        "suite": trial.suite,
        "ending": ending_of(trial).kind.value,
        "agent": agent.name,
        "agent_settings": json.dumps(agent.settings, sort_keys=True) if agent.settings else "",
        "finished_at": datetime.fromtimestamp(written_last.stat().st_mtime, UTC) if written_last.exists() else None,
    }


def _condition_columns(conditions: Conditions) -> dict[str, Any]:
    """Each yes or no comes again as 1 or 0: pandas reads a column of true, false and blanks as text."""
    facts = asdict(conditions)
    return facts | {column: None if facts[key] is None else int(facts[key]) for column, key in _AS_NUMBERS.items()}


def _loss_column(part: str) -> str:
    return f"loss_{part.replace(' ', '_')}"


def _cell(value: object) -> object:
    """Text stays on one line, and a spreadsheet never takes it for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
