import json
import shutil
import threading

import pytest

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.replay.page import replay_pages
from planproof.harness.benchmark import PageOptions
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.proof import Booking, Proof, orders_for
from tests.toolkit.report.trials import BLUNDER, OPTIMAL, VERDICT, report, rewrite, save


def edit(path, change):
    path.write_text(change(path.read_text()))


def only(folder, name):
    for path in folder.iterdir():
        path.unlink()
    (folder / name).write_text("{")


DAMAGE = {
    "has passed True, but the log gives False": lambda t: rewrite(t / "result.json", passed=True),
    "has npv 1, but": lambda t: rewrite(t / "result.json", npv=1),
    "has visibility secret, but": lambda t: rewrite(t / "result.json", visibility="secret"),
    "reward.json does not have the reward 0": lambda t: rewrite(t / "reward.json", reward=1),
    "reward.json is not JSON": lambda t: (t / "reward.json").write_text('{"rew'),
    "needs a newer planproof": lambda t: rewrite(t / "result.json", format="planproof.result/2"),
    "There is no result.json": lambda t: (t / "result.json").unlink(),
    "result.json is empty": lambda t: (t / "result.json").write_text(""),
    "game.json: No such file": lambda t: (t / "game.json").unlink(),
    "digests differ": lambda t: rewrite(t / "game.json", hurdle_rate=0),
    "line 7 is not JSON": lambda t: edit(t / "log.jsonl", lambda log: log[:-20]),
    "has not ended": lambda t: edit(t / "log.jsonl", lambda log: "\n".join(log.split("\n")[:3])),
    "does not replay": lambda t: edit(t / "log.jsonl", lambda log: log.replace('["cy"]', '["dee"]')),
    "rules version 2": lambda t: edit(t / "log.jsonl", lambda log: log.replace('version": 1', 'version": 2')),
    "not UTF-8": lambda t: (t / "log.jsonl").write_bytes(b"{}\n\xff\xfe\xfa"),
    "still running, was stopped": lambda t: only(t, "agent.log"),
    "There is no log.jsonl": lambda t: only(t, "game.json"),
    "error.json is not JSON": lambda t: only(t, "error.json"),
    "verdict.json is not JSON": lambda t: only(t, "verdict.json"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_damaged_trial_is_listed_with_its_cause_and_the_rest_are_reported(tmp_path, small_game, cause):
    save(tmp_path / "whole", small_game, OPTIMAL)
    DAMAGE[cause](broken := save(tmp_path / "small-game__agent__2", small_game, BLUNDER))
    found = report(tmp_path, out=tmp_path / "out")
    (damaged,) = found["damaged"]
    assert damaged["folder"] == str(broken) and cause in damaged["cause"]
    assert [trial["passed"] for trial in found["trials"]] == [True]
    assert "small-game__agent__2" in (tmp_path / "out/index.html").read_text()


FLAWS = {
    "There is no transcript.jsonl": lambda t: (t / "transcript.jsonl").unlink(),
    "transcript.jsonl, line 6 is not JSON": lambda t: edit(t / "transcript.jsonl", lambda text: text[:-20]),
    "has 1 replies, and the log has 6": lambda t: edit(t / "transcript.jsonl", lambda text: text.split("\n")[0]),
    "There is no reward.json": lambda t: (t / "reward.json").unlink(),
}


@pytest.mark.parametrize("cause", FLAWS)
def test_a_lost_file_that_the_grade_does_not_rest_on_is_listed_and_the_loss_still_counts(tmp_path, small_game, cause):
    FLAWS[cause](save(tmp_path / "a", small_game, BLUNDER))
    (trial,) = report(tmp_path, out=tmp_path / "out", seconds=0)["trials"]
    assert cause in trial["flaws"][0] and not trial["passed"]
    assert all(cause in (tmp_path / "out" / name).read_text() for name in ("index.html", "trials.csv", trial["page"]))


STEPS = ["@chat step", "@chat ask cy round", "@chat step", "@chat step", "@chat finish"]


@pytest.mark.parametrize("lost", range(len(STEPS)))
@pytest.mark.parametrize("damage", [b"", b'{"message": "@ch\xff\n'], ids=["lost", "torn"])
def test_each_intact_reply_stays_under_its_own_message(tmp_path, small_game, lost, damage):
    path = save(tmp_path / "a", small_game, STEPS) / "transcript.jsonl"
    lines = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join([*lines[:lost], damage, *lines[lost + 1 :]]))
    with replay_pages(PageOptions(tmp_path, 0), threading.Event()) as drawer:
        page = drawer.draw(Gauntlet().read(path.parent))
    replies = [json.loads(line)["reply"] for line in lines]
    replies[lost] = "(The transcript has lost this reply.)"
    assert [turn.reply for turn in page.context["replay"].turns] == replies and len(page.flaws) == 1


def test_an_optimum_that_the_search_beats_makes_the_trial_damaged(tmp_path, small_game):
    best = json.loads((save(tmp_path / "true", small_game, OPTIMAL) / "game.json").read_text())["proof"]["schedule"]
    schedule = tuple(Booking(**review) for review in best if review["founder"] != "ada")
    orders = [spell(order) for order in orders_for(small_game.instance.founder_index, schedule)]
    npv = json.loads((save(tmp_path / "lesser", small_game, orders) / "result.json").read_text())["npv"]
    save(tmp_path / "false", GameFile(small_game.instance, Proof(small_game.instance.digest, npv, schedule)), BLUNDER)
    found = report(tmp_path, out=tmp_path / "out")
    (damaged,) = found["damaged"]
    assert damaged["folder"].endswith("false") and "disputes its optimum" in damaged["cause"]
    assert len(found["trials"]) == 2


def test_a_trial_counts_once_however_it_is_reached(tmp_path, small_game):
    runs = save(tmp_path / "runs/a", small_game, OPTIMAL).parent
    (runs / "link").symlink_to(runs / "a")
    (runs / "loop").symlink_to(runs)
    assert len(report(runs, runs / "a", tmp_path, out=runs / "out")["trials"]) == 1


def test_other_tools_files_are_not_trials(tmp_path, small_game):
    save(tmp_path / "a", small_game, OPTIMAL)
    (tmp_path / "result.json").write_text('{"accuracy": 1}')
    (tmp_path / "error.json").write_text("[")
    found = report(tmp_path, out=tmp_path / "out")
    assert (len(found["trials"]), found["damaged"], found["errors"]) == (1, [], [])


def test_a_verdict_shows_each_failures_stage_rule_rows_and_explanation(tmp_path):
    shutil.copy(VERDICT, tmp_path)
    found = report(tmp_path, out=tmp_path / "out")
    (verdict,), (row,) = found["verdicts"], found["leaderboard"]
    assert (verdict["passed"], verdict["explained_by"]) == (False, ["ignores pools"])
    assert row["failed_rules"] == {"check/pool": 2} and row["scores"]["score_vs_naive"] is None
    page = (tmp_path / "out" / verdict["page"]).read_text()
    first_fault = page.split('<tr class="fault">')[1].split("</tr>")[0]
    assert "req-msn04-2-pdu" in first_fault and "lot-0004" in first_fault
    assert "takes from an excluded pool" in page and "wrong policy: ignores pools" in page
