import shutil
from dataclasses import replace

import pytest

from planproof import open_game
from planproof.benchmarks.gauntlet import reference_scores
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import GAMES
from planproof.benchmarks.gauntlet.factory.certification import MOST_TRIES
from planproof.benchmarks.gauntlet.players import player_for
from planproof.benchmarks.gauntlet.reference_scores import EXPERT, EXPERT_SEED, FIXED, RULE, SCORING, kept_files
from planproof.harness.benchmark import ReferenceOptions
from planproof.harness.suite import link_suite, write_suite
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import draw_game
from tests.toolkit.report.trials import SAMPLES, report, save


@pytest.fixture
def trial(tmp_path, small_game, monkeypatch):
    monkeypatch.setenv(reference_scores.CACHE_VARIABLE, str(tmp_path / "cache"))
    return Gauntlet().read(save(tmp_path / "runs/a", small_game))


def test_the_expert_plays_once_with_a_seed_that_certifies_no_task(trial, small_game, tmp_path):
    assert EXPERT_SEED >= MOST_TRIES
    free = SCORING.references([trial])
    assert (free[FIXED], free[EXPERT]) == ({trial.digest: 6_475_011 / 8_945_724}, {})
    player_for("expert", small_game)(game := open_game(small_game), EXPERT_SEED)
    plays = []
    reference_options = ReferenceOptions(progress=lambda done, total: plays.append(done))
    for _ in range(2):
        (row,) = report(trial.folder, out=tmp_path / "out", seconds=0, references=reference_options)["leaderboard"]
        assert row["references"][EXPERT] == pytest.approx(100 * game.result().npv / 8_945_724)
    assert plays == [0, 1]


@pytest.mark.parametrize(("level", "size", "rule"), [(1, 6, "list-loose-drop-3"), (2, 12, "list-loose-drop-10")])
def test_the_rule_is_one_of_the_list_players_and_a_stored_trial_has_its_level(tmp_path, level, size, rule):
    file = GameFile(draw_game("ruled", "1", size, level=level))
    player_for(rule, file)(game := open_game(file), 0)
    game.save(tmp_path / "trial", rule)
    for trial in (Gauntlet().read(tmp_path / "trial"), Gauntlet().recall(tmp_path / "trial")):
        assert trial.measures.level == level
        assert SCORING.references([trial])[RULE][trial.digest] == trial.measures.score > 0


def test_a_suite_keeps_the_experts_scores_and_is_still_whole(trial, small_game_path, tmp_path):
    (games := tmp_path / "suite/gauntlet").mkdir(parents=True)
    suite = write_suite(games.parent, [GAMES.entry(games.parent, games / shutil.copy(small_game_path, games))])
    link_suite(trial.folder, *GAMES.in_suite(suite))
    found = SCORING.references([trial := replace(trial, suite=suite.digest)], ReferenceOptions())
    shutil.rmtree(tmp_path / "cache")
    assert SCORING.references([trial]) == found and found[EXPERT] and len(GAMES.in_suite(suite)) == 1


def test_the_stored_sample_is_read_and_a_torn_file_is_passed_over(trial):
    (path,) = kept_files(trial)
    path.parent.mkdir(parents=True)
    shutil.copy(SAMPLES / "report/reference.json", path)
    assert SCORING.references([trial])[EXPERT] == {trial.digest: 0.875}
    path.write_text("{")
    assert SCORING.references([trial])[EXPERT] == {}


def test_a_cache_that_cannot_be_written_costs_only_time(trial, tmp_path):
    (tmp_path / "cache").touch()
    assert SCORING.references([trial], ReferenceOptions())[EXPERT]
