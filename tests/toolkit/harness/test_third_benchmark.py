"""A benchmark that planproof has never heard of goes through the trial loop and into a report."""

import json
from contextlib import nullcontext
from dataclasses import asdict, dataclass

import pytest

from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.benchmark import PageOptions, Scoring, Task, Trial, TrialPage
from planproof.harness.records import AgentRecord, Cell, Conditions, GradedTrial
from planproof.harness.trial_loop import Run, play_all
from planproof.report.site import build_report
from planproof_core.files import read_json, write_json

PAGE = '{% extends "page.html" %}{% block content %}<p>It said {{ trial.details.answer }}.</p>{% endblock %}'


@dataclass
class Desk:
    trial: Trial
    answer: int = 0


class Doubling:
    """Twice a number."""

    name, title, noun, listed_as = "doubling", "Doubling", "sum", "sums"
    played_file = graded_file = "sum.json"
    scoring = Scoring("the percentage of sums that are right")

    def __init__(self, template):
        self.settings, self._template = {}, template

    def conditions(self, visibility, agent, settings):
        return Conditions(self.name, visibility, agent.isolated)

    def find_tasks(self, names):
        return [Task(f"twice-{name}", name, False, int(name)) for name in names]

    def seat(self, trial, stopping):
        return Desk(trial)

    def grade(self, seat, agent):
        write_json(seat.trial.folder / "sum.json", [seat.trial.task.content, seat.answer, asdict(agent)])
        return self.read(seat.trial.folder)

    def read(self, folder):
        number, answer, agent = read_json(folder / "sum.json")
        who, passed = AgentRecord(**agent), answer == 2 * number
        shown = {"cells": {"Answer": Cell.of(answer)}, "details": {"answer": answer}}
        conditions = self.conditions("public", who, {})
        return GradedTrial(folder, folder, f"twice-{number}", str(number), who, conditions, passed, **shown)

    recall = read

    def pages(self, options, stopping):
        return nullcontext(self)

    def draw(self, trial):
        return TrialPage(self._template)

    def finish(self):
        return []


class Squarer:
    record = AgentRecord("squarer", "player", isolated=True, can_run_code=False)

    def check(self, task):
        pass

    def play(self, seat):
        if seat.trial.task.content == 13:
            raise OSError("The calculator is down.")
        seat.answer = seat.trial.task.content**2
        return self.record


@pytest.fixture
def played(tmp_path):
    (template := tmp_path / "sum.html").write_text(PAGE)
    doubling = Doubling(template)
    run = Run(doubling, Squarer())
    trials = run.plan(doubling.find_tasks(["2", "3", "13"]), 1, tmp_path / "runs")
    assert len(list(play_all([(run, trial) for trial in trials], jobs=2))) == 3
    return doubling, run, trials


def test_a_rerun_keeps_its_grades_and_plays_its_error_again(played):
    _, run, trials = played
    assert [(ended := run.recall(trial)) and ended.passed for trial in trials] == [True, False, None]


def test_it_gets_a_leaderboard_row_and_pages(played, tmp_path):
    out = tmp_path / "site"
    build_report([tmp_path / "runs"], [*BENCHMARKS, played[0]], PageOptions(out, 0))
    report = json.loads((out / "report.json").read_text())
    (row,) = report["leaderboard"]
    assert row["entrant"]["conditions"]["benchmark"] == "doubling"
    assert (row["scores"]["passes"], row["scores"]["trials"], row["errors"]) == (1, 2, 1)
    assert "Doubling sums" in (out / "index.html").read_text()
    assert "It said 9." in (out / report["sums"][1]["page"]).read_text()
