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
from planproof.harness.folder_names import number_in
from planproof.harness.records import EndedTrial
from planproof.report.comparison import Comparison
from planproof.report.content import ListedTrial, Summary
from planproof.report.entries import usage_of
from planproof.report.leaderboard import Leaderboard
from planproof.report.leaderboard_rows import retries_of, stop_of, task_score
from planproof.report.sentences import headline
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
    *("ending", "stop", "level", "reasoning_tokens", "command", "model", "endpoint", "instruction", "shard"),
)
# Each yes or no comes again as 1 or 0: pandas reads a column of true, false and blanks as text.
_FLAGS = {"is_isolated": "isolated", "is_sandboxed": "sandboxed", "has_code": "can_run_code", "has_planner": "planner"}
_TAG = "tag_"
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def as_json(summary: Summary) -> str:
    boards = summary.leaderboards
    report = {
        "format": FORMAT,
        "planproof_version": __version__,
        **{key: getattr(summary, key) for key in ("secret_tasks", "harbor_retries", "shareable", "counts")},
        "findings": [_findings(board) for board in boards],
        **{each.benchmark.listed_as: [*map(_record, each.trials)] for each in summary.sections.values()},
        "errors": [
            asdict(e) | {"retries": e.retries, "cost": asdict(usage_of(e)), "page": summary.error_pages.get(e.folder)}
            for e in summary.errors
        ],
        "damaged": [asdict(damaged) | {"cost": asdict(usage_of(damaged))} for damaged in summary.damaged],
        "leaderboard": [r.row.as_json() | {"ranked_apart": r.apart or None} for board in boards for r in board.ranks],
        "pairs": [_pair(pair) for board in boards for pair in board.pairs],
    }
    return json.dumps(report, indent=2, default=str) + "\n"


def as_csv(summary: Summary) -> str:
    text = io.StringIO()
    losses = [_loss_column(part) for each in summary.sections.values() for part in each.benchmark.scoring.loss_terms]
    rows = list(_rows(summary))
    columns = [*_COLUMNS, *losses, *sorted({key for row in rows for key in row if key.startswith(_TAG)})]
    table = csv.DictWriter(text, columns, extrasaction="ignore", quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    table.writeheader()
    for row in rows:
        table.writerow({"format": TABLE_FORMAT} | {key: _cell(value) for key, value in row.items()})
    return text.getvalue()


def _findings(board: Leaderboard) -> dict[str, Any]:
    return {
        "benchmark": board.benchmark.name,
        "visibility": board.visibility,
        "tasks": board.tasks,
        "suites": board.suites,
        "leader": board.leader and board.leader.row.key.as_json(),
        "decided": board.decided,
        "headline": headline(board),
    }


def _pair(pair: Comparison) -> dict[str, Any]:
    judged, vs_naive = asdict(pair.judged), pair.score_vs_naive
    return {
        "first": pair.first.key.as_json(),
        "second": pair.second.key.as_json(),
        "score": judged["difference"],
        **{key: judged[key] for key in ("tasks", "verdict", "withheld", "more_tasks")},
        "effort": pair.effort and asdict(pair.effort),
        "pass_rate": asdict(pair.pass_rate),
        "score_vs_naive": vs_naive and asdict(vs_naive),
        **pair.record,
        "measures_planner": pair.measures_planner,
        "differ_most": [
            {"task": task.name, "difference": task.difference}
            | {"first": [t.folder for t in task.first], "second": [t.folder for t in task.second]}
            for task in pair.differ_most
        ],
    }


def _record(listed: ListedTrial) -> dict[str, Any]:
    trial = listed.trial
    return {
        **{key: value for key, value in trial.details.items() if key != "format"},
        **{key: getattr(trial, key) for key in ("folder", "task", "digest", "passed", "suite", "earlier_errors")},
        **{key: getattr(listed, key) for key in ("page", "flaws", "losses")},
        "agent": asdict(trial.agent),
        "conditions": asdict(trial.conditions),
        "points": task_score([trial]),
        "level": trial.measures.level,
        "cost": asdict(listed.cost),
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
                **asdict(listed.cost),
                "status": "pass" if trial.passed else "fail",
                "note": trial.agent.stop,
                "stop": stop_of(trial),
                "passed": int(trial.passed),
                "trial": numbers[listed.page],
                "retries": retries_of(trial),
                "earlier_errors": len(trial.earlier_errors),
                "flaws": " ".join(listed.flaws),
                **{_loss_column(part): dollars for part, dollars in listed.losses.items()},
                **listed.columns,
            }
    for error in summary.errors:
        page = summary.error_pages.get(error.folder)
        own = {"status": "error", "note": error.error, "retries": error.retries, "page": page}
        own |= {"digest": error.digest, "trial": number_in(error.folder)}
        yield _shared_columns(error, error.folder / ERROR) | own | asdict(usage_of(error))
    for damaged in summary.damaged:
        yield {"status": "damaged", "note": damaged.cause, "folder": str(damaged.folder), **asdict(usage_of(damaged))}


def _shared_columns(trial: EndedTrial, written_last: Path) -> dict[str, Any]:
    agent, conditions = trial.agent, asdict(trial.conditions) if trial.conditions else {}
    return {
        **asdict(agent),
        **conditions,
        **{column: int(conditions[key]) for column, key in _FLAGS.items() if conditions.get(key) is not None},
        **{printable(_TAG + key): value for key, value in agent.tags.items()},
        "task": trial.task,
        "folder": str(trial.folder),
        "suite": trial.suite,
        "ending": ending_of(trial).kind.value,
        "agent": agent.name,
        "agent_settings": json.dumps(agent.settings, sort_keys=True) if agent.settings else "",
        "finished_at": datetime.fromtimestamp(written_last.stat().st_mtime, UTC) if written_last.exists() else None,
    }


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
