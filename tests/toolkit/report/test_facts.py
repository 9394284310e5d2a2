"""Every score says who earned it, on what, how its trials ended and what they cost."""

import json
import shutil
from dataclasses import asdict, replace

import pytest

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.records import DamagedTrial
from planproof.harness.usage import Usage, record_call
from planproof.report.entries import entries_of
from planproof.report.leaderboard_rows import FACTS, row_of
from planproof.report.run_comparison import Source, compare
from planproof.report.sentences import facts
from planproof.report.site import build_shareable_report
from planproof_core.errors import Conflict
from tests.toolkit.report import trials
from tests.toolkit.report.marks import ERROR, TORN, Marks, play, report
from tests.toolkit.report.test_comparison import BASE, ahead, compared
from tests.toolkit.report.test_content import table

SUITE = {"suite": "5e" * 32, "size": 10}


@pytest.fixture(params=["full", "shareable"])
def reported(request, tmp_path):
    """The report on all that a test has played: its JSON, and its index."""

    def build():
        out = tmp_path / "out"
        report(tmp_path, out=out) if request.param == "full" else build_shareable_report([tmp_path], [Marks()], out)
        return json.loads((out / "report.json").read_text()), (out / "index.html").read_text()

    return build


@pytest.mark.parametrize("fact", ["command", "endpoint", "served_model", "instruction", "fingerprint"])
def test_two_agents_of_one_name_are_two_rows(tmp_path, reported, fact):
    play(tmp_path / "a", "mine", [0.9], kind="command", **{fact: "first-one"})
    play(tmp_path / "b", "mine", [0.1], kind="command", **{fact: "second-one"})
    found, _ = reported()
    first, second = found["leaderboard"]
    assert [row["scores"]["score"]["value"] for row in (first, second)] == [90, 10]
    assert f"{first['entrant'][fact]})" in found["findings"][0]["headline"]


def test_checkpoints_are_told_apart_by_their_tags_which_stay_text_in_the_table(tmp_path):
    for step in ("1", "2"):
        play(tmp_path / step, "mine", [0.5, ERROR], tags={"step": step, "=key": "=1+1"})
    assert [row["entrant"]["tags"]["step"] for row in report(tmp_path, out=tmp_path / "out")["leaderboard"]] == [*"12"]
    rows = [(row["tag_step"], row["tag_=key"], row["level"]) for row in table(tmp_path / "out")]
    assert rows == [("1", "'=1+1", "1"), ("2", "'=1+1", "1"), ("1", "'=1+1", ""), ("2", "'=1+1", "")]


def test_shards_read_as_one_run_unless_they_are_of_different_agents(tmp_path):
    play(tmp_path / "0", "mine", BASE[:5], shard="0/2", **SUITE)
    play(tmp_path / "1", "mine", [[]] * 5 + BASE[5:], shard="1/2", **SUITE)
    (row,) = report(tmp_path, out=tmp_path / "out")["leaderboard"]
    assert (row["tasks_scored"], row["tasks_in_all"]) == (10, 10)
    other = play(tmp_path / "other", "mine", [[]] * 5 + BASE[5:], shard="1/2", served_model="v2", **SUITE)
    with pytest.raises(Conflict, match="different agents"):
        report(tmp_path / "0", other, out=tmp_path / "out")


@pytest.mark.parametrize("recorded", [SUITE, {"suite": SUITE["suite"]}, {}], ids=["all", "the digest", "nothing"])
@pytest.mark.parametrize("rest", [[], ERROR], ids=["unplayed", "errors"])
def test_a_partial_run_is_ranked_apart(tmp_path, reported, recorded, rest):
    play(tmp_path, "whole", BASE, **SUITE)
    play(tmp_path, "part", [1, *[rest] * 9], **recorded)
    found, page = reported()
    whole, part = found["leaderboard"]
    assert found["findings"][0]["headline"] == "whole scores 56.5 out of 100."
    assert (part["tasks_scored"], part["tasks_in_all"], part["tasks_unplayed"]) == (1, 10, 0 if rest else 9)
    assert part["ranked_apart"] and not whole["ranked_apart"] and "1 of 10 tasks" in page
    assert ("an error" in page) == bool(rest)


def test_one_error_does_not_put_a_run_out_of_the_ranking(tmp_path, reported):
    play(tmp_path, "weak", [0.1] * 10, **SUITE)
    play(tmp_path, "strong", [ERROR] + [0.9] * 9, **SUITE)
    assert reported()[0]["findings"][0]["headline"] == "strong leads, with a score of 90.0 out of 100 on 9 of 10 tasks."


def test_a_partial_run_says_so_with_no_other_run_beside_it(tmp_path, reported):
    play(tmp_path, "part", [1], **SUITE)
    assert reported()[0]["findings"][0]["headline"] == "part scores 100.0 out of 100 on 1 of 10 tasks."


@pytest.mark.parametrize("recorded", [SUITE, {}, {"suite": "a smaller one", "size": 5}])
@pytest.mark.parametrize("baseline_tasks", [10, 5])
def test_half_of_a_suite_does_not_pass_the_gate(tmp_path, recorded, baseline_tasks):
    old = play(tmp_path / "old", "old", BASE[:baseline_tasks], **SUITE)
    whole, found = compared(old, play(tmp_path / "new", "new", ahead(20)[:5], **recorded), margin=100)
    assert whole["passed"] is found["within_margin"] is False and "did not play 5 tasks" in found["gate_failure"]


def test_an_agent_that_was_not_isolated_never_leads_on_secret_tasks(tmp_path, reported):
    play(tmp_path, "peeker", [1] * 10, visibility="secret", isolated=False)
    assert reported()[0]["findings"][0]["leader"] is None
    play(tmp_path, "honest", BASE[:3], visibility="secret", **SUITE)
    found, _ = reported()
    assert found["findings"][0]["leader"]["agent"] == found["leaderboard"][0]["entrant"]["agent"] == "honest"


@pytest.mark.parametrize("visibility", ["secret", "public"])
def test_an_agent_that_was_not_isolated_never_passes_the_gate(tmp_path, visibility):
    old = play(tmp_path / "old", "old", BASE, visibility=visibility)
    whole, found = compared(old, play(tmp_path / "new", "new", [1] * 10, visibility=visibility, isolated=False), 100)
    assert whole["passed"] is False and "not isolated" in found["gate_failure"]


def test_stops_errors_and_damage_are_counted_against_their_own_agent(tmp_path, reported):
    play(tmp_path, "sound", BASE)
    play(tmp_path, "shaky", [0.1, 0.1, ERROR, TORN], stop="ran out of time")
    found, page = reported()
    endings = [(row["stops"], row["errors"], row["damaged"]) for row in found["leaderboard"]]
    assert endings == [({}, 0, 0), ({"ran out of time": 2}, 1, 1)]
    assert "shaky: 2 trials stopped early (ran out of time)" in page and "1 trial damaged" in page


def test_a_damaged_game_is_not_counted_against_another_benchmark(tmp_path, small_game):
    play(tmp_path, "agent", [0.5])
    game = Gauntlet().read(trials.save(tmp_path / "small-game__agent__1", small_game))
    torn = DamagedTrial(tmp_path / "other-game__agent__1", "Torn.", "gauntlet")
    assert [entry.damaged for entry in entries_of([game, Marks().read(tmp_path / "task-0__agent__1"), torn])] == [1, 0]


def test_a_game_that_the_clock_ended_says_so_whatever_its_agent_did_next(tmp_path, small_game):
    game = Gauntlet().read(trials.save(tmp_path, small_game, stop="exit status 1"))
    (entry,) = entries_of([game, replace(game, details={"ended_by": "clock"})])
    assert row_of(entry).stops == {"exit status 1": 1, "the clock ran out": 1}


def test_the_cost_is_that_of_every_attempt(tmp_path, reported):
    play(tmp_path, "mine", [0.5, ERROR], dollars=1, input_tokens=10)
    for task, calls in enumerate([3, 2, 1]):  # the last was cut off, and left nothing else
        for _ in range(calls):
            record_call(tmp_path / f"task-{task}__mine__1", Usage(input_tokens=10, dollars=1))
    record_call(tmp_path / "task-0__mine__1", Usage(dollars=0.5), check=True)
    found, page = reported()
    assert "$1.00 a trial ($6.00 in all, for 60 tokens) and $0.50 to check the provider" in page
    assert found["shareable"] or sum(float(row["dollars"]) for row in table(tmp_path / "out")) == 6


def test_calls_with_no_price_make_the_cost_a_lower_bound(tmp_path):
    folder = play(tmp_path, "mine", [0.5]) / "task-0__mine__1"
    for dollars in (None, 2):
        record_call(folder, Usage(dollars=dollars))
    assert "Cost: at least $2.00 in all." in facts(row_of(*entries_of([Marks().read(folder)])))


def test_compare_gives_the_facts_and_the_levels_that_the_report_gives(tmp_path):
    old = play(tmp_path / "old", "old", BASE, **SUITE)
    new = play(tmp_path / "new", "new", [0.2, 0.4, 0.2, ERROR], stop="exit status 1", dollars=1, **SUITE)
    _, row = report(tmp_path, out=tmp_path / "out")["leaderboard"]
    side = json.loads(json.dumps(compared(old, new)[1]["sides"]["candidate"]))
    assert all(side[key] == row[key] for key in (*FACTS, "by_level"))
    assert {level: of["score"]["value"] for level, of in row["by_level"].items()} == {"1": 20, "2": 40}


def test_a_copy_without_hidden_files_still_shows_that_a_run_is_partial(tmp_path):
    run = play(tmp_path / "run", "part", BASE[:5], **SUITE)
    copy = shutil.copytree(run, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    assert "did not play 5 tasks" in compared(copy, copy, margin=100)[1]["gate_failure"]


def test_a_run_on_a_suite_of_unknown_size_never_passes_as_whole(tmp_path, reported):
    old = play(tmp_path / "old", "old", BASE, suite=SUITE["suite"])
    found, _ = reported()
    assert found["leaderboard"][0]["tasks_in_all"] is None and "unknown" in found["findings"][0]["headline"]
    assert compared(old, old, margin=100)[0]["passed"] is False
    assert compared(old, play(tmp_path / "new", "new", BASE, **SUITE), margin=100)[0]["passed"]


@pytest.mark.parametrize("sandboxed", [True, False])
def test_a_solver_that_was_verified_with_no_sandbox_neither_leads_nor_passes_the_gate(tmp_path, sandboxed):
    (run := tmp_path / "run").mkdir()
    changes = {"visibility": "secret", "isolated": sandboxed, "agent_record": asdict(trials.AGENT)}
    trials.rewrite(shutil.copyfile(trials.VERDICT, run / "verdict.json"), **changes)
    assert bool(trials.report(run, out=tmp_path / "out")["findings"][0]["leader"]) is sandboxed
    assert compare(Source("baseline", run), Source("candidate", run), BENCHMARKS, {"": 100}).passed is sandboxed


def test_a_run_that_has_just_begun_is_not_counted_against_earlier_runs_of_its_label(tmp_path, reported):
    play(tmp_path / "0", "policy", BASE, tags={"step": "0"})
    play(tmp_path / "200/shard-0", "policy", BASE[:1], tags={"step": "200"})
    record_call(tmp_path / "400/task-0__policy__1", Usage(dollars=1))
    record_call(tmp_path / "200/shard-1/task-1__policy__1", Usage(dollars=2))
    rows = {
        row["entrant"]["tags"]["step"]: (row["damaged"], row["cost"]["dollars"]) for row in reported()[0]["leaderboard"]
    }
    assert rows == {"0": (0, None), "200": (1, 2)}


def test_the_twin_folders_in_a_zip_from_finder_are_no_trials(tmp_path, reported):
    play(tmp_path / "run", "mine", [0.5])
    (tmp_path / "__MACOSX/run/task-0__mine__1").mkdir(parents=True)
    assert reported()[0]["counts"] == {"graded": 1, "errors": 0, "damaged": 0}


def test_a_suite_of_public_and_secret_tasks_is_whole_once_an_agent_has_played_both(tmp_path):
    for name in ("whole", "part"):
        play(tmp_path / name, name, BASE[:8], visibility="secret", **SUITE)
    whole = play(tmp_path / "whole", "whole", [[]] * 8 + BASE[8:], **SUITE)
    rows = report(whole, out=tmp_path / "out")["leaderboard"]
    assert [(row["tasks_scored"], row["tasks_in_all"]) for row in rows] == [(8, 8), (2, 2)]
    assert compared(whole, whole, 100, *["whole (secret tasks)"] * 2)[0]["passed"]
    assert not compared(whole, tmp_path / "part", 100)[0]["passed"]


def test_a_run_on_a_suite_cut_from_a_larger_one_is_ranked_apart(tmp_path, reported):
    play(tmp_path, "whole", BASE, **SUITE)
    play(tmp_path, "smoke", [1], suite="cut from it", size=1)
    assert [bool(row["ranked_apart"]) for row in reported()[0]["leaderboard"]] == [False, True]
    assert reported()[0]["findings"][0]["leader"]["agent"] == "whole"


def test_a_task_of_another_suite_does_not_put_a_whole_run_out_of_the_ranking(tmp_path, reported):
    play(tmp_path, "weak", BASE, **SUITE)
    play(tmp_path, "strong", ahead(20), **SUITE)
    play(tmp_path, "strong", [[]] * 10 + [0.5], suite="another", size=20)
    assert reported()[0]["findings"][0]["leader"]["agent"] == "strong"


def test_an_errors_row_in_the_table_has_its_digest_and_its_number(tmp_path):
    report(play(tmp_path, "mine", [[0.5, ERROR]]), out=tmp_path / "out")
    assert [(row["digest"], row["trial"]) for row in table(tmp_path / "out")] == [("digest of task-0", n) for n in "12"]


def test_shards_of_agents_with_different_names_are_partial_runs_and_no_conflict(tmp_path):
    play(tmp_path / "0", "ash", BASE[:5], shard="0/2", **SUITE)
    play(tmp_path / "1", "elm", [[]] * 5 + BASE[5:], shard="1/2", **SUITE)
    assert [row["tasks_unplayed"] for row in report(tmp_path, out=tmp_path / "out")["leaderboard"]] == [5, 5]
