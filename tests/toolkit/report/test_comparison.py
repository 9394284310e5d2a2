import json
import shutil

import pytest

from planproof.benchmarks.registry import BENCHMARKS
from planproof.report.comparison import Source, compare
from planproof_core.errors import BadInput
from tests.toolkit.report.marks import ERROR, TORN, Marks, play
from tests.toolkit.report.test_harbor import harbor_trial
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, SAMPLES, VERDICT, save

BASE = [0.5, 0.7, 0.6, 0.4, 0.65, 0.55, 0.45, 0.6, 0.7, 0.5]
NOISE = [0.02, -0.03, 0.04, -0.02, 0.0, 0.03, -0.04, 0.01, -0.01, 0.0]


def ahead(points):
    return [score + luck + points / 100 for score, luck in zip(BASE, NOISE, strict=True)]


def compared(old, new, margin=None, baseline="", candidate=""):
    found = compare(Source("baseline", old, baseline), Source("candidate", new, candidate), [Marks()], margin)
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
    assert candidate["differs_in"] == ["effort=3", "can run code", "served as v2"]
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
    found = compare(*sources, [Marks(), *BENCHMARKS], margin=50)
    assert (found.matchups[0].within_margin, found.uncompared, found.passed) == (True, ["allocbench"], False)
    assert compare(*sources[::-1], [Marks(), *BENCHMARKS], margin=50).passed


def test_the_command_answers_in_words_or_json_and_its_gate_exits_1(tmp_path, small_game, planproof_cli):
    old, new = save(tmp_path / "old", small_game, OPTIMAL), tmp_path / "new"
    harbor_trial(new / "small-game__abc", small_game, BLUNDER)
    harbor_trial(new / "small-game__def", reward=None, exception="ApiRateLimitError\x1b[2J")
    done = planproof_cli("compare", old, new)
    assert done.returncode == 0 and "\x1b" not in done.stdout
    assert done.stdout.startswith("Gauntlet: undecided. The candidate's difference is -78.5 points")
    for words in ("can run code", "ApiRateLimitError", "best fixed player scores 72.4", "small-game (100.0 to 21.5)"):
        assert words in done.stdout
    done = planproof_cli("compare", old, new, "--json", "--margin", 5)
    stored = json.loads((SAMPLES / "report/comparison.json").read_text())
    found = json.loads(done.stdout)
    assert done.returncode == 1 and stored.keys() <= found.keys()
    assert all(
        found["benchmarks"][0][key] == value for key, value in stored["benchmarks"][0].items() if key != "references"
    )
