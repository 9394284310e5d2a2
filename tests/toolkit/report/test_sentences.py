"""What the index says first."""

import re

import pytest

from planproof.benchmarks.gauntlet.reference_scores import EXPERT
from planproof.harness.benchmark import Scoring
from planproof.report.sentences import reference_lines
from tests.toolkit.report.marks import ERROR, play, report
from tests.toolkit.report.test_comparison import BASE, ahead


@pytest.fixture
def told(tmp_path):
    """The report's findings, and its index as plain text."""

    def tell():
        (findings,) = report(tmp_path, out=tmp_path / "out")["findings"]
        return findings, re.sub(r"<[^>]+>", " ", (tmp_path / "out/index.html").read_text().partition("<body>")[2])

    return tell


def test_a_clear_leader_is_named_with_its_lead_and_its_cost(tmp_path, told):
    play(tmp_path, "ash", ahead(6), dollars=1.5)
    play(tmp_path, "elm", BASE, dollars=0.025)
    findings, text = told()
    assert findings["decided"] and findings["headline"] == "ash leads, with a score of 62.5 out of 100."
    assert "Against elm: ash is better: +6.0 points" in text
    assert "ash cost $1.50 a trial ($15.00 in all). elm cost $0.025 a trial ($0.25 in all)." in text


@pytest.mark.parametrize("lead", [20, 3])
def test_a_lead_on_too_few_tasks_is_not_called_close(tmp_path, told, lead):
    for name, scores in {"ash": ahead(lead), "elm": BASE}.items():
        play(tmp_path, name, scores[:2])
    assert "ahead of elm, but there are too few tasks to be sure" in told()[0]["headline"]


def test_a_close_race_is_not_called_and_says_what_would_decide_it(tmp_path, told):
    for name, scores in {"ash": ahead(1), "elm": BASE, "oak": ahead(-20)}.items():
        play(tmp_path, name, scores)
    findings, text = told()
    assert not findings["decided"] and "ahead of elm, but it is too close to call" in findings["headline"]
    assert re.search(r"about \d+ more tasks would decide it. It is clearly ahead of oak", text)


def test_an_agent_does_not_lead_by_playing_only_the_easy_tasks(tmp_path, told):
    play(tmp_path, "picky", [0.8] * 10)
    play(tmp_path, "thorough", [0.9] * 10 + [0.1] * 10)
    findings, text = told()
    assert findings["leader"]["agent"] == "thorough" and "only 10 of 20 tasks" in text


def test_an_agent_does_not_lead_by_turning_its_losses_into_errors(tmp_path, told):
    play(tmp_path, "ash", [*ahead(6)[:8], ERROR, ERROR])
    play(tmp_path, "elm", BASE, earlier_errors=["The store was down."])
    findings, text = told()
    assert not findings["decided"] and "errors leave it open" in findings["headline"]
    assert "ash: 2 trials ended in an error" in text and "elm: 10 trials got a score only on a rerun" in text
    assert "The store was down." in text


def test_agents_that_share_no_task_are_not_ranked(tmp_path, told):
    play(tmp_path, "ash", [0.9])
    play(tmp_path, "elm", [[], 0.1])
    findings, _ = told()
    assert not findings["decided"] and "not every agent has a score on its tasks" in findings["headline"]


def test_a_report_of_errors_alone_says_so(tmp_path, told):
    play(tmp_path, "ash", [ERROR])
    assert told()[0]["headline"] == "No agent has a score: every trial ended in an error."


def test_every_reference_line_is_told_and_has_a_style(tmp_path, told, monkeypatch):
    lines = {name: {"digest of task-0": score} for name, score in {"low": 0.2, "middle": 0.5, "high": 0.8}.items()}
    monkeypatch.setattr(Scoring, "references", lambda *_: lines)
    play(tmp_path, "ash", [0.6])
    assert "the low scores 20.0, the middle scores 50.0 and the high scores 80.0" in told()[1]
    page = (tmp_path / "out/index.html").read_text()
    assert 'class="line reference-3"' in page and ".reference-3 {" in page


def test_the_experts_line_is_named_as_its_row_is():
    assert reference_lines({EXPERT: 91.0}) == "On the same tasks, the expert scores 91.0."
