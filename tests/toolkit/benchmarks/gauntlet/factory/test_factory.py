import json
import sys
from dataclasses import replace

import pytest

from planproof.benchmarks.gauntlet.catalog import read_games
from planproof.benchmarks.gauntlet.local_game import prove
from planproof.cli import main
from planproof.harness.seeds import SECRET_VARIABLE
from planproof_core.gauntlet.gamefile import dump_game
from planproof_core.gauntlet.proof import Solution, Status, holds
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task

SECRET = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.fixture
def tasks(monkeypatch, capsys, tmp_path):
    """`planproof tasks ...` in this process, which spares each call its imports. Gives the status and all output."""
    monkeypatch.delenv(SECRET_VARIABLE, raising=False)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)

    def call(line):
        monkeypatch.setattr(sys, "argv", ["planproof", "tasks", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return call


def contents(folder):
    return {path.name: path.read_text() for path in folder.glob("*.json")}


def test_new_tasks_are_secret_certify_and_never_show_their_secret(tasks, tmp_path):
    status, said = tasks(f"new --size 5 --size 6 --hard --seed {SECRET} --out made")
    assert (status, said.splitlines()[0]) == (0, "2 hard, secret tasks are in made.")
    assert "draw 1:" in said
    assert SECRET not in said + str(contents(tmp_path / "made"))
    assert all(game.secret for game in read_games(["made"]))
    status, said = tasks("certify made")
    assert status == 0
    assert said.count("Certified and hard. The expert repeats the recorded run.") == 2


def test_a_level_2_game_is_kept_whatever_the_simple_players_earn(tasks):
    status, said = tasks("new --level 2 --size 6 --count 3 --seed 1 --out made")
    assert (status, "refused" in said) == (0, False)
    games = read_games(["made"])
    assert any(game.certificate["unplanned"]["fcfs_after_drops"] >= game.certificate["bar"] for game in games)
    assert tasks("certify made --hard")[1].count("Certified. The expert repeats the recorded run.") == 3
    row = json.loads(tasks("list made --json")[1])[-1]
    assert (row["name"], row["level"], row["status"]) == ("gauntlet-6x2-s1", 2, "certified")


def test_a_size_past_the_usual_proofs_is_tried_with_shorter_runways(tasks):
    assert tasks("new --size 21 --runway 1 1 --seed 1 --uncertified --out made")[0] == 0


def test_shards_and_jobs_make_the_same_files_as_one_process(tasks, tmp_path, monkeypatch):
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    tasks("new --size 4 --count 3 --uncertified --out one")
    tasks("new --size 4 --count 3 --uncertified --jobs 2 --out jobs")
    for index in (2, 0, 1):
        tasks(f"new --size 4 --index {index} --uncertified --out shards")
    assert len(contents(tmp_path / "one")) == 3
    assert contents(tmp_path / "one") == contents(tmp_path / "jobs") == contents(tmp_path / "shards")


def test_a_batch_resumes_and_grows_without_drawing_a_task_again(tasks, tmp_path):
    tasks("new --size 4 --count 2 --uncertified --out made")
    before = contents(tmp_path / "made")
    _, said = tasks("new --size 4 --count 3 --uncertified --out made")
    assert "Resuming: 2 of 3" in said
    assert said.count("draw ") == 1
    assert before.items() < contents(tmp_path / "made").items()


@pytest.mark.parametrize("flags", ["--uncertified --noise 0.5", ""])
def test_a_task_made_with_other_settings_is_never_replaced(tasks, tmp_path, flags):
    tasks("new --size 4 --seed 1 --uncertified --out made")
    before = contents(tmp_path / "made")
    status, said = tasks(f"new --size 4 --seed 1 {flags} --out made")
    assert status == 2
    assert "made with other settings" in said
    assert contents(tmp_path / "made") == before


def test_flags_set_the_noise_the_questions_and_the_runways(tasks):
    tasks("new --size 4 --seed 1 --uncertified --noise 0.5 --questions 9 --runway 2 2 --out made")
    (game,) = read_games(["made"])
    instance = game.instance
    assert (instance.name, instance.noise, instance.questions_per_week) == ("gauntlet-4x4-s1", 0.5, 9)
    assert all(founder.runway == 2 * sum(review.weeks for review in founder.route) for founder in instance.founders)
    assert holds(game.proof, instance)
    assert not game.secret


def test_a_size_that_cannot_be_proved_stops_and_keeps_what_was_made(tasks, tmp_path, monkeypatch):
    def solve(instance, seconds):
        return prove(instance, seconds) if len(instance.founders) == 4 else Solution(Status.FEASIBLE, 0, 1, ())

    monkeypatch.setattr("planproof.benchmarks.gauntlet.factory.certification.prove", solve)
    status, said = tasks("new --size 4 --size 20 --seed 1 --uncertified --out made")
    assert status == 2
    assert "3 draws in a row at 20x20 were not proved in the work allowed" in said
    assert list(contents(tmp_path / "made")) == ["gauntlet-4x4-s1.json"]


def test_settings_that_never_certify_stop_with_the_reasons(tasks):
    status, said = tasks("new --size 2 --runway 9 9 --seed 1 --draws 4 --out made")
    assert status == 2
    assert "All 4 draws for gauntlet-2x2-s1 were refused: 4 because the best fixed player is within 10%" in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--size 1", "from 2 to 50 at level 1"),
        ("--size 30", "proved at sizes 2 to 20"),
        ("--size 20 --level 3", "level must be from 1 to 2"),
        ("--size 5 --level 2", "from 6 to 40 at level 2"),
        ("--size 20 --size 41 --level 2", "from 6 to 40 at level 2"),
        ("--size 20 --level 2 --hard", "--hard is for level 1"),
        ("--size 6 --noise nan", "noise must be"),
        ("--size 6 --runway 2 1", "runway range"),
        ("--size 6 --questions -1", "questions a week"),
        ("--size 6 --hard --uncertified", "cannot go with"),
        ("--size 6 --count 2 --index 2", "at most 1"),
        ("--size 6 --seed ../up", "A seed is"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tasks, tmp_path, flags, cause):
    status, said = tasks(f"new {flags} --out made")
    assert status == 2
    assert cause in said
    assert not (tmp_path / "made").exists()


def test_certify_fails_a_game_with_no_certificate_and_can_make_one(tasks, tmp_path):
    game = public_task(PUBLIC_TASKS[0])
    bare = replace(game, instance=replace(game.instance, name="../mine"), proof=None, certificate=None)
    (tmp_path / "mine.json").write_text(dump_game(bare))
    status, said = tasks("certify mine.json")
    assert status == 1
    assert "has no certificate" in said
    assert tasks("certify mine.json --out made")[0] == 0
    assert [row["status"] for row in json.loads(tasks("list made --json")[1])] == ["certified"]
    assert tasks("certify mine.json --out made")[0] == 2


def test_list_shows_the_public_tasks_as_certified_and_hard(tasks):
    _, *rows = tasks("list")[1].splitlines()
    assert [row.split()[0] for row in rows] == list(PUBLIC_TASKS)
    assert all(row.endswith("certified, hard") for row in rows)
