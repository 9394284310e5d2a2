import json
import re
import shutil

import pytest

from planproof.benchmarks.registry import BENCHMARKS
from planproof.cli import compare as cli
from planproof.harness.trial_reader import find_trials, read_trials
from planproof.report import sentences
from planproof.report.comparison import Comparison
from planproof.report.entries import entries_of
from planproof.report.run_comparison import Source, compare
from planproof_core.errors import BadInput
from tests.toolkit.report.marks import ERROR, TORN, Marks, play, report
from tests.toolkit.report.test_content import kept
from tests.toolkit.report.test_harbor import harbor_trial
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, SAMPLES, VERDICT, save

BASE = [0.5, 0.7, 0.6, 0.4, 0.65, 0.55, 0.45, 0.6, 0.7, 0.5]
NOISE = [0.02, -0.03, 0.04, -0.02, 0.0, 0.03, -0.04, 0.01, -0.01, 0.0]


def ahead(points):
    return [score + luck + points / 100 for score, luck in zip(BASE, NOISE, strict=True)]


def compared(old, new, margin=None, baseline="", candidate=""):
    margins = {} if margin is None else {"": margin}
    found = compare(Source("baseline", old, baseline), Source("candidate", new, candidate), [Marks()], margins)
    return found.as_json(), found.as_json()["benchmarks"][0]


@pytest.fixture
def old(tmp_path):
    return play(tmp_path / "old", "old", BASE)


@pytest.mark.parametrize(("points", "verdict"), [(6, "better"), (-6, "worse"), (1, "undecided")])
def test_pairing_finds_a_gap_that_is_smaller_than_the_spread_between_tasks(old, tmp_path, points, verdict):
    _, found = compared(old, play(tmp_path / "new", "new", ahead(points)))
    assert (found["verdict"], found["tasks"], found["withheld"]) == (verdict, 10, False)
    assert (found["baseline"], found["candidate"]) == pytest.approx((56.5, 56.5 + points))
    assert found["difference"]["low"] < points == pytest.approx(found["difference"]["value"])
    assert bool(found["more_tasks"]) == (verdict == "undecided")


@pytest.mark.parametrize(("points", "margin", "passed"), [(0, 3, True), (0, 1, False), (-6, 5, False), (-6, 10, True)])
def test_the_gate_passes_only_when_the_whole_interval_is_within_the_margin(old, tmp_path, points, margin, passed):
    assert compared(old, play(tmp_path / "new", "new", ahead(points)), margin)[0]["passed"] is passed


@pytest.mark.parametrize("fault", [ERROR, TORN])
@pytest.mark.parametrize("repeated", [False, True], ids=["the only trial", "one of two"])
def test_there_is_no_verdict_and_no_pass_if_a_trial_with_no_score_could_have_changed_it(old, tmp_path, fault, repeated):
    scores = ahead(6)
    scores[1] = [scores[1], fault] if repeated else fault
    whole, found = compared(old, play(tmp_path / "new", "new", scores), margin=3)
    assert found["difference"]["low"] > 0
    assert (found["verdict"], found["withheld"], whole["passed"]) == ("undecided", True, False)
    assert [error["side"] for error in whole["errors"]] == ["candidate"]


def test_a_verdict_stands_if_no_score_for_the_errors_could_undo_it(tmp_path):
    _, found = compared(play(tmp_path / "old", "old", [0.1] * 20), play(tmp_path / "new", "new", [ERROR] + [0.9] * 19))
    assert (found["verdict"], found["tasks"], found["sides"]["candidate"]["unscored"]) == ("better", 19, 1)


def test_a_candidate_with_nothing_but_errors_has_no_figures_and_fails_the_gate(old, tmp_path):
    whole, found = compared(old, play(tmp_path / "new", "new", [ERROR] * 10), margin=100)
    assert (found["tasks"], found["difference"]["value"], found["withheld"], whole["passed"]) == (0, None, True, False)


def test_an_error_on_a_task_that_the_other_side_never_played_changes_nothing(old, tmp_path):
    _, found = compared(old, play(tmp_path / "new", "new", [*ahead(6), ERROR, TORN]))
    assert (found["verdict"], found["sides"]["candidate"]["own_tasks"]) == ("better", ["task-10"])


def test_a_damaged_folder_of_no_known_task_could_have_been_anything(old, tmp_path):
    new = play(tmp_path / "new", "new", [*ahead(6), TORN])
    (new / "task-10__new__1").rename(new / "renamed")
    assert compared(old, new)[1]["withheld"]


def test_it_names_what_differs_who_played_what_alone_reruns_and_the_tasks_that_moved_most(old, tmp_path):
    scores = [0.1, *ahead(0)[1:8]]
    new = play(tmp_path / "new", "new", scores, ["Down."], can_run_code=True, settings={"effort": 3}, served_model="v2")
    _, found = compared(old, new)
    baseline, candidate = found["sides"].values()
    assert baseline["differs_in"] == ["cannot run code", "effort unset"]
    assert candidate["differs_in"] == ["served model v2", "effort=3", "can run code"]
    assert (baseline["own_tasks"], candidate["replayed"], candidate["retries"]) == (["task-8", "task-9"], 8, 8)
    assert found["moved_most"][0] == {"task": "task-0", "baseline": 50, "candidate": 10}


def test_a_folder_of_several_agents_needs_the_flag_that_the_message_names(old, tmp_path):
    play(old, "new", ahead(6))
    play(old / "again", "new", ahead(-6), settings={"top": "a, b"})
    with pytest.raises(BadInput, match=r"holds several agents: .*old.* Name one with --baseline-agent"):
        compared(old, old)
    with pytest.raises(BadInput, match=r"'new \(top=a, b\)' and 'new \(top unset\)'. Name one with --candidate-agent"):
        compared(old, old, baseline="old", candidate="new")
    with pytest.raises(BadInput, match=r"--baseline-agent is 'olf', but .* holds only new and old"):
        compared(old, old, baseline="olf")
    assert compared(old, old, baseline="old", candidate="new (top unset)")[1]["verdict"] == "better"
    assert compared(old, old, baseline="old", candidate="new (top=a, b)")[1]["verdict"] == "worse"


def test_an_agent_that_shares_no_task_with_the_other_side_is_not_in_the_way(old, tmp_path):
    new = play(play(tmp_path / "new", "new", ahead(6)), "other", [[]] * 10 + [0.5])
    assert compared(old, new)[1]["sides"]["candidate"]["agent"] == "new"


def test_folders_with_no_task_in_common_are_refused(old, tmp_path):
    with pytest.raises(BadInput, match=r"no task in common.*same suite"):
        compared(old, play(tmp_path / "new", "new", [[]] * 10 + [0.5]))


def test_a_candidate_does_not_pass_the_gate_by_skipping_a_benchmark(old, tmp_path):
    new = play(tmp_path / "new", "new", ahead(6))
    shutil.copy(VERDICT, old)
    sources = [Source("baseline", old), Source("candidate", new)]
    found = compare(*sources, [Marks(), *BENCHMARKS], {"": 50})
    assert (found.results[0].gate_failure, found.uncompared, found.passed) == ("", ["allocbench"], False)
    assert compare(*sources[::-1], [Marks(), *BENCHMARKS], {"": 50}).passed
    assert compare(*sources, [Marks(), *BENCHMARKS], {"": 50}, only="marks").passed


def test_the_command_answers_in_words_or_json_and_its_gate_exits_1(tmp_path, small_game, planproof_cli):
    old, new = save(tmp_path / "old", small_game, OPTIMAL), tmp_path / "new"
    harbor_trial(new / "small-game__abc", small_game, BLUNDER)
    harbor_trial(new / "small-game__def", reward=None, exception="ApiRateLimitError\x1b[2J")
    done = planproof_cli("compare", old, new)
    assert done.returncode == 0 and "\x1b" not in done.stdout
    assert done.stdout.startswith("Gauntlet: undecided. The difference for the candidate is -78.5 points")
    for words in ("can run code", "ApiRateLimitError", "best fixed player scores 72.4", "small-game (100.0 to 21.5)"):
        assert words in done.stdout
    done = planproof_cli("compare", old, new, "--json", "--margin", 5)
    stored = json.loads((SAMPLES / "report/comparison.json").read_text())
    found = json.loads(done.stdout)
    assert done.returncode == 1 and stored.keys() <= found.keys()
    del stored["benchmarks"][0]["references"]
    assert kept(stored["benchmarks"], found["benchmarks"])


def test_each_benchmark_may_have_its_own_margin_and_none_is_left_ungated(old, tmp_path):
    new = play(tmp_path / "new", "new", ahead(0))
    sources, benchmarks = [Source("baseline", old), Source("candidate", new)], [Marks(), *BENCHMARKS]
    for folder in (old, new):
        shutil.copy(VERDICT, folder)
    found = compare(*sources, benchmarks, {"": 100, "marks": 1})
    assert [each.margin for each in found.results] == [1, 100] and "1 points" in found.results[0].gate_failure
    with pytest.raises(BadInput, match="AllocBench has no margin"):
        compare(*sources, benchmarks, {"marks": 5})
    with pytest.raises(BadInput, match="no benchmark called 'mark'"):
        compare(*sources, benchmarks, {"mark": 5})


@pytest.mark.parametrize("text", ["nan", "-1", "101", "five", "gauntlet=", "5,5"])
def test_a_margin_that_is_not_a_number_of_points_is_refused(tmp_path, text):
    with pytest.raises(BadInput, match="--margin takes points"):
        cli.compare(tmp_path, tmp_path, [text])


def test_each_piece_of_a_failed_gates_advice_passes_it(tmp_path):
    few = play(tmp_path / "few", "nop", [0] * 4)
    advice = compared(few, few, margin=5)[1]["gate_failure"]
    more, margin = map(int, re.search(r"about (\d+) more tasks.*--margin marks=(\d+)", advice).groups())
    many = play(tmp_path / "many", "nop", [0] * (4 + more))
    assert compared(many, many, margin=5)[0]["passed"] and compared(few, few, margin)[0]["passed"]


def test_a_small_gap_with_a_wide_interval_is_not_said_to_be_small(tmp_path):
    new = play(tmp_path / "new", "new", [0.5 + gap for gap in (0.3, -0.3, 0.2, -0.2, 0.25, -0.214)])
    sources = Source("baseline", play(tmp_path / "old", "old", [0.5] * 6)), Source("candidate", new)
    told = sentences.verdict(compare(*sources, [Marks()], {}).results[0].pair, "new")
    assert re.search(r"\+0.6 points.*may be up to 29.\d points. About \d\d more tasks would find one of 10", told)


def test_a_pair_counts_wins_by_score_and_leads_to_both_sides_trials_in_the_order_given(tmp_path):
    play(tmp_path, "ash", [0, [0.9, 0.7], 0.2])
    play(tmp_path, "elm", [0.4, 0.6, 0.2])
    ash, elm = entries_of(read_trials(find_trials([tmp_path], [Marks()]), [Marks()]))
    for pair, sign in ((Comparison(ash, elm), -1), (Comparison(elm, ash), 1)):
        assert pair.record == {"wins": 1, "ties": 1, "losses": 1}
        assert [task.difference for task in pair.differ_most] == pytest.approx([40 * sign, -20 * sign])
        assert pair.differ_most[0].first[0].agent.name == pair.first.key.agent.name
    (stored,) = report(tmp_path, out=tmp_path / "out")["pairs"]
    assert stored["differ_most"][1]["second"] == [str(tmp_path / f"task-1__ash__{number}") for number in (1, 2)]


def test_a_benchmark_that_a_margin_names_fails_the_gate_unless_it_is_compared_or_left_out(old):
    about = Source("baseline", old), Source("candidate", old), [Marks(), *BENCHMARKS], {"": 100, "allocbench": 10}
    assert (compare(*about).passed, compare(*about, only="marks").passed) == (False, True)


def test_the_gate_fails_if_either_side_lacks_tasks_that_the_other_played(old, tmp_path):
    half = play(tmp_path / "half", "half", BASE[:5])
    assert "candidate did not play 5 tasks" in compared(old, half, margin=100)[1]["gate_failure"]
    assert "baseline did not play 5 tasks" in compared(half, old, margin=100)[1]["gate_failure"]


@pytest.mark.parametrize("margins", [["0", "50"], ["gauntlet=0", "5", "gauntlet=50"]])
def test_two_margins_for_one_benchmark_are_refused(tmp_path, margins):
    with pytest.raises(BadInput, match="twice"):
        cli.compare(tmp_path, tmp_path, margins)
