import csv
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pandas
import pytest

from planproof.integrations.chat_dataset import export_chats
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, SAMPLES, VERDICT, report, save


def table(out):
    with (out / "trials.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sample_report(game, out):
    """Run in an empty folder. tests/samples/report/site holds what it gave in the first release."""
    save(Path("runs/blunder"), game, BLUNDER, name="hasty")
    save(Path("runs/optimal"), game, OPTIMAL, name="careful")
    (save(Path("runs/torn"), game) / "result.json").unlink()
    shutil.copy(VERDICT, "runs")
    return report(Path("runs"), out=out)


def kept(old, new):
    """Whether every key and value of an old record is in a new one. Keys may be added."""
    if isinstance(old, dict):
        return all(key == "planproof_version" or kept(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return all(kept(*pair) for pair in zip(old, new, strict=True))
    return old == pytest.approx(new)


def test_the_stored_report_and_table_are_still_what_is_written(tmp_path, small_game, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found, stored = sample_report(small_game, tmp_path / "out"), SAMPLES / "report/site"
    assert kept(json.loads((stored / "report.json").read_text()), found)
    assert kept(table(stored), table(tmp_path / "out"))


def test_new_columns_come_after_the_old_and_pandas_reads_them_as_numbers(tmp_path, small_game, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("runs/small-game__careful__12"), small_game, OPTIMAL, name="careful", dollars=0.25)
    sample_report(small_game, tmp_path / "out")
    frame, old = pandas.read_csv("out/trials.csv", parse_dates=["finished_at"]), [*table(SAMPLES / "report/site")[0]]
    assert [*frame.columns[: len(old)]] == old
    for column in ("points", "passed", "trial", "is_isolated", "is_sandboxed", "has_code", "has_planner", "dollars"):
        assert frame[column].dtype.kind in "if", column
    assert (frame.passed.sum(), frame.trial.max(), frame.dollars.sum()) == (2, 12, 0.25)
    games = frame[frame.benchmark == "gauntlet"]
    assert (games.filter(like="loss_").sum(axis=1) == games.optimum - games.npv).all()
    assert frame.finished_at.count() == 4 and frame.finished_at.max() <= datetime.now(UTC)


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r\n=1", '=A1,"B"\x00\ud800'])
def test_an_agents_text_is_never_a_formula(tmp_path, small_game, name):
    save(tmp_path / "a", small_game, name=name, stop=name)
    (trial,) = report(tmp_path, out=tmp_path / "out", seconds=0)["trials"]
    (row,) = table(tmp_path / "out")
    assert row["agent"][0] == row["note"][0] == "'" and row["agent"].isprintable()
    assert float(row["score_vs_naive"]) < 0 and trial["agent"]["name"] == name


def test_a_key_in_a_stored_commands_name_reaches_no_report_and_no_exported_chat(tmp_path, small_game):
    trial = save(tmp_path / "trial", small_game, OPTIMAL, name="API_KEY=hunter2 ./agent", kind="command")
    report(trial, out=(out := tmp_path / "out"), seconds=0)
    export_chats([trial], out / "chats.jsonl", include_secret=False, passed_only=False)
    assert [path.name for path in out.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()] == []
