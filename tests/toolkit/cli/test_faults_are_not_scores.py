"""A fault of ours gives no score, and nothing that was played is lost or quietly replaced."""

import json
import signal
import subprocess
import sys
from dataclasses import replace

import pytest

from planproof import PlanproofError
from planproof.benchmarks.gauntlet.local_game import open_game, prove
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.gamefile import dump_game
from planproof_core.gauntlet.proof import Proof, orders_for
from planproof_core.gauntlet.simulation import play_out

TASK = "gauntlet-6x6-s6003"


def orders(game, schedule):
    return "\n".join([*map(spell, orders_for(game.instance.founder_index, schedule)), "@chat finish"])


@pytest.fixture
def forged(small_game, tmp_path):
    """A game file whose proof replays but is not the best; the messages that reach it; and those that beat it."""
    instance, best = small_game.instance, prove(small_game.instance).schedule
    poorer = tuple(booking for booking in best if booking.founder != "ada")
    npv = play_out(instance, orders_for(instance.founder_index, poorer)).npv()
    (path := tmp_path / "forged.json").write_text(
        dump_game(replace(small_game, proof=Proof(instance.digest, npv, poorer)))
    )
    return path, orders(small_game, poorer), orders(small_game, best)


def test_a_rerun_keeps_the_log_that_beat_the_optimum_and_gives_it_no_grade(planproof_cli, forged, tmp_path):
    path, reaches, beats = forged
    script, out = tmp_path / "messages", tmp_path / "out"
    logs = []
    for messages in (beats, reaches):
        script.write_text(messages)
        done = planproof_cli("run", path, "--agent", f"planproof chat - < {script}", "--out", out)
        assert (done.returncode, "error in the benchmark" in done.stderr) == (2, True)
        logs.append(next(out.rglob("log.jsonl")).read_text())
    assert logs[0] == logs[1]
    assert not list(out.rglob("reward.json"))


def test_a_pass_against_an_optimum_that_reprove_disproves_is_withdrawn_for_good(planproof_cli, forged, tmp_path):
    game = open_game(forged[0])
    game.send(forged[1])
    trial = tmp_path / "trial"
    assert game.save(trial).passed
    for flags in (["--reprove"], []):
        done = planproof_cli("grade", trial, *flags)
        assert (done.returncode, "8945724 can be reached" in done.stderr) == (2, True)
        assert sorted(path.name for path in trial.iterdir()) == [
            "error.json",
            "game.json",
            "log.jsonl",
            "transcript.jsonl",
        ]


def test_a_resume_does_not_take_another_commands_grade_for_its_own(planproof_cli, tmp_path):
    first, second = (
        planproof_cli("run", TASK, "--agent", c, "--label", "mine", "--out", tmp_path) for c in ("true", ":")
    )
    assert (first.returncode, second.returncode, "command: true against :" in second.stderr) == (0, 2, True)


def test_saving_replaces_no_other_game_and_no_other_log(small_game_path, tmp_path):
    game, other = open_game(TASK), open_game(TASK)
    game.send("finish")
    other.send("drop ada and then finish")
    assert game.save(tmp_path / "trial") == game.save(tmp_path / "trial")
    (tmp_path / "game.json").write_text(small_game_path.read_text())
    for folder in (tmp_path, tmp_path / "trial"):
        with pytest.raises(PlanproofError, match="already holds"):
            other.save(folder)
    assert (tmp_path / "game.json").read_text() == small_game_path.read_text()


def test_a_game_that_is_interrupted_in_play_is_kept(tmp_path):
    command = [sys.executable, "-m", "planproof", "play", TASK, "--out", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as play:
        print("drop ada", file=play.stdin, flush=True)
        assert play.stdout.readline() == "Dropped: ada.\n"
        play.send_signal(signal.SIGTERM)
        play.wait()
    assert json.loads((tmp_path / "result.json").read_text())["messages"] == 1


def test_a_message_that_opens_with_a_bullet_is_no_flag(planproof_cli, running):
    env = {"PLANPROOF_SERVER": running.chat_address, "PLANPROOF_GAME_TOKEN": running.new_game(TASK)}
    assert "It is week 2." in planproof_cli("chat", "- @chat step\n- @chat step", env=env).stdout
