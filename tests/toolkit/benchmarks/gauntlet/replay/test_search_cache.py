import shutil
import sqlite3
import threading
from contextlib import closing

import pytest

from planproof.benchmarks.gauntlet.replay.search_cache import SearchCache, Stopped
from planproof_core.errors import PlanproofError
from planproof_core.files import read_json
from planproof_core.gauntlet.proof import Solution, Status
from planproof_core.gauntlet.scheduling.problem import position_of
from planproof_core.gauntlet.simulation import Desk
from tests.toolkit.report.trials import BLUNDER, SAMPLES, report, save

UNPROVED, PROVED = Solution(Status.FEASIBLE, 5, 9, ()), Solution(Status.OPTIMAL, 7, 7, ())


def ask(path, game, seconds, answer, stop=False):
    """The answer, and whether it took a search."""
    searched, stopping = [], threading.Event()

    def solve_from(*_, **__):
        searched.append(stop and stopping.set())
        return answer

    with closing(SearchCache(path, solve_from, seconds, stopping)) as searches:
        return searches.solver_for(game.instance, 10)(position_of(Desk(game.instance)), (), 10), bool(searched)


def test_an_unproved_week_is_searched_again_only_with_more_time(tmp_path, small_game):
    path = tmp_path / "cache"
    assert ask(path, small_game, 0, PROVED) == (None, False)
    assert ask(path, small_game, 1, UNPROVED) == (UNPROVED, True)
    assert ask(path, small_game, 1, PROVED) == (UNPROVED, False)
    assert ask(path, small_game, 2, PROVED) == (PROVED, True)
    assert ask(path, small_game, 99, UNPROVED) == (PROVED, False)


def test_a_search_that_was_interrupted_is_not_remembered(tmp_path, small_game):
    with pytest.raises(Stopped):
        ask(tmp_path / "cache", small_game, 1, UNPROVED, stop=True)
    assert ask(tmp_path / "cache", small_game, 1, PROVED) == (PROVED, True)


def test_a_second_report_needs_no_search(tmp_path, small_game):
    trial = save(tmp_path / "a", small_game)
    without = report(trial, out=tmp_path / "out", seconds=0)["trials"][0]
    first = report(trial, out=tmp_path / "out", jobs=2)["trials"][0]
    assert set(without["regret_by_week"]) == {None} and sum(first["regret_by_week"]) == 8_945_724 - 1_474_884
    assert report(trial, out=tmp_path / "out", seconds=0)["trials"][0] == first


def test_the_stored_cache_still_answers(tmp_path, small_game):
    cache = shutil.copyfile(SAMPLES / "report/regret-cache.sqlite", tmp_path / "cache")
    (trial,) = report(save(tmp_path / "a", small_game), out=tmp_path / "out", seconds=0, cache=cache)["trials"]
    assert sum(trial["regret_by_week"]) == 8_945_724 - 1_474_884


@pytest.mark.parametrize(
    ("change", "cause"),
    [("PRAGMA user_version = 2", "newer planproof"), ("PRAGMA application_id = 0", "other database"), ("", "not a d")],
)
def test_a_file_that_is_not_this_cache_is_refused_and_left_alone(tmp_path, small_game, change, cause):
    path = shutil.copyfile(SAMPLES / "report/regret-cache.sqlite", tmp_path / "cache")
    if change:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    else:
        path.write_text("My notes, which are long enough to be taken for a header. " * 9)
    before = path.read_bytes()
    with pytest.raises(PlanproofError, match=cause):
        ask(path, small_game, 1, PROVED)
    assert path.read_bytes() == before


def test_a_deployment_gives_the_same_regret(tmp_path, small_game, running, monkeypatch):
    trial = save(tmp_path / "a", small_game)
    here = report(trial, out=tmp_path / "here")["trials"]
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN", running.control_token)
    monkeypatch.delattr("planproof.benchmarks.gauntlet.replay.page.ScheduleSolver")
    assert report(trial, out=tmp_path / "there", server=running.control_address)["trials"] == here
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN", "wrong")
    with pytest.raises(PlanproofError, match="token"):
        report(trial, out=tmp_path / "denied", server=running.control_address)
    assert not (tmp_path / "denied").exists()


def test_a_report_can_search_on_a_server_and_finds_the_same_regret(tmp_path, small_game, running, planproof_cli):
    trial, env = save(tmp_path / "a", small_game, BLUNDER), {"PLANPROOF_CONTROL_TOKEN": running.control_token}
    flags = "--server", running.control_address, "--no-references"
    done = planproof_cli("report", trial, "--out", tmp_path / "far", *flags, env=env)
    assert done.returncode == 0, done.stderr
    (far,), (near,) = read_json(tmp_path / "far/report.json")["trials"], report(trial, out=tmp_path / "near")["trials"]
    assert far["regret_by_week"] == near["regret_by_week"] and None not in far["regret_by_week"]
    refused = planproof_cli(
        "report", trial, "--out", tmp_path / "no", *flags, env={"PLANPROOF_CONTROL_TOKEN": "0" * 32}
    )
    assert refused.returncode == 2 and "token" in refused.stderr
