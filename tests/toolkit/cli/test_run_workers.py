"""`planproof run`: shards, tags, seeds, named parts of a suite, and what a killed run leaves."""

import json
import shutil
import tempfile

import pytest

from planproof.benchmarks.gauntlet.catalog import GAMES
from planproof.benchmarks.gauntlet.seats import PlayerAgent
from planproof.benchmarks.registry import BENCHMARKS
from planproof.benchmarks.selection import select
from planproof.harness.suite import suite_size, write_suite
from planproof.harness.temporary_folders import scratch_folder
from planproof.harness.trial_reader import find_trials, read_trials
from planproof_core.files import write_text
from planproof_core.gauntlet.gamefile import dump_game
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from tests.suites import in_process

GAME = PUBLIC_TASKS[0]


@pytest.fixture
def run(monkeypatch, capsys, running, tmp_path):
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN", running.control_token)
    monkeypatch.chdir(tmp_path)
    call = in_process(monkeypatch, capsys)
    return lambda *flags, out="out": call("run", "--server", running.control_address, "--out", out, *flags)


@pytest.fixture
def suite(tmp_path):
    paths = [tmp_path / f"suite/gauntlet/{name}.json" for name in PUBLIC_TASKS[:2]]
    for path in paths:
        write_text(path, dump_game(public_task(path.stem)))
    return write_suite(tmp_path / "suite", [GAMES.entry(tmp_path / "suite", path) for path in paths])


def stored(folder):
    return read_trials(find_trials([folder], BENCHMARKS), BENCHMARKS)


def test_shards_share_out_every_trial_once_and_record_their_tags(run, tmp_path):
    flags = GAME, "--player", "nop", "--trials", 3, "--tag", "step=4=x"
    assert [run(*flags, "--shard", f"{index}/2", out=f"out/{index}")[0] for index in (0, 1)] == [0, 0]
    found = [(trial.folder.name[-1], trial.agent.shard, trial.agent.tags) for trial in stored(tmp_path / "out")]
    assert found == [
        (number, shard, {"step": "4=x"}) for number, shard in zip("132", ["0/2", "0/2", "1/2"], strict=True)
    ]
    assert run(*flags, "--shard", "3/4")[0] == 0
    status, said = run(*flags[:-1], "step=5", "--shard", "1/2", out="out/0")
    assert (status, "tag step: 4=x against 5" in said) == (2, True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        *((["--shard", text], "takes I/N") for text in ("1", "-1/4", "0/0", "$(INDEX)/4", "")),
        (["--shard", "4/4"], "out of range"),
        (["--tag", "step"], "KEY=VALUE"),
        (["--tag", "a=1", "--tag", "a=2"], "twice"),
    ],
)
def test_a_bad_flag_gets_one_sentence_and_writes_nothing(run, tmp_path, flags, words):
    status, said = run(GAME, "--player", "nop", *flags)
    assert (status, words in said, said.count("\n"), list(tmp_path.iterdir())) == (2, True, 1, [])


def test_a_key_in_a_command_is_stored_nowhere_and_another_command_is_refused(run, tmp_path):
    command = "API_KEY={} planproof chat '@chat finish'"
    status, said = run(GAME, "--agent", command.format("hunter2"))
    everything = [said, *(f"{path} {path.is_file() and path.read_text()}" for path in tmp_path.rglob("*"))]
    assert (status, "hunter2" in str(everything)) == (0, False)
    assert "1 of 1 trials are already played" in run(GAME, "--agent", command.format("swordfish"))[1]
    (trial,) = stored(tmp_path / "out")
    assert "against true" in run(GAME, "--agent", "true", "--label", trial.agent.name)[1]


def test_a_task_named_inside_a_suite_belongs_to_it_wherever_its_trial_goes(run, suite, tmp_path):
    assert run(f"suite/gauntlet/{GAME}.json", "--player", "nop")[0] == 0
    assert {task.suite for task in select(["suite/gauntlet"]).games} == {suite.digest}
    shutil.rmtree(suite.folder)
    (trial,) = stored(next(tmp_path.glob("out/*")).rename(tmp_path / "moved"))
    assert (trial.suite, suite_size(trial)) == (suite.digest, 2)


def test_the_expert_plays_by_default_with_seeds_that_certified_no_task(run, monkeypatch):
    seeds = []
    monkeypatch.setattr(PlayerAgent, "play", lambda self, seat: seeds.append(seat.seed) or self.record)
    run(GAME, "--player", "expert", "--trials", 2)
    run(GAME, "--player", "expert", "--seed", 0, out="given")
    assert seeds == [100, 101, 0]


def test_a_rerun_clears_what_a_killed_run_left_and_nothing_in_use(run, tmp_path, monkeypatch):
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    run(GAME, "--player", "nop")
    with scratch_folder() as in_use:
        write_text(scratch / "planproof-run-killed/t/games.sqlite", "")
        for number in (1, 2):
            write_text(tmp_path / f"out/{GAME}__nop__{number}/.draft-x/new", "")
            write_text(tmp_path / f"out/{GAME}__nop__{number}/.playing", ".")
        assert run(GAME, "--player", "nop", "--trials", 2)[0] == 0
        assert list(scratch.iterdir()) == [in_use.parent]
    assert not list(tmp_path.glob("out/*/.*"))
    assert len(json.loads((tmp_path / f"out/{GAME}__nop__2/result.json").read_text())["earlier_errors"]) == 1


def test_more_trials_move_none_to_another_shard(run, suite, tmp_path):
    for trials, index in ((1, 0), (1, 1), (2, 0), (2, 1)):
        run("suite", "--player", "nop", "--trials", trials, "--shard", f"{index}/2", out=f"out/{index}")
    assert [len(stored(tmp_path / f"out/{index}")) for index in (0, 1)] == [2, 2]


@pytest.mark.parametrize("first", ["", "http://127.0.0.1:9/a"])
def test_a_command_that_inherits_another_endpoint_is_another_agent(run, tmp_path, monkeypatch, first):
    flags = GAME, "--agent", "true"
    monkeypatch.setenv("MINE_BASE_URL", first)
    assert run(*flags)[0] == 0
    assert stored(tmp_path / "out")[0].agent.instruction
    monkeypatch.setenv("MINE_BASE_URL", "http://me:hunter2@127.0.0.1:9/b")
    status, said = run(*flags)
    assert (status, "endpoint: " in said, "hunter2" in said) == (2, True, False)


def test_a_blank_label_is_no_label(run, tmp_path):
    run(GAME, "--player", "nop", "--label", " ")
    assert [(trial.agent.name, trial.agent.labelled) for trial in stored(tmp_path / "out")] == [("nop", False)]


def test_a_task_of_two_suites_counts_for_both(run, suite, tmp_path):
    (smaller := shutil.copytree(suite.folder, tmp_path / "smaller") / "suite.json").unlink()
    (smaller.parent / suite.entries[1].path).unlink()
    write_suite(smaller.parent, suite.entries[:1])
    status, said = run("smaller", "suite", "--player", "nop")
    assert (status, "on 2 tasks." in said) == (0, True)
