"""Every way of saving and reading a trial agrees on how it ended."""

import json
import shutil
import stat
from dataclasses import replace
from unittest import mock

import pytest

from planproof import PlanproofError, open_game
from planproof.benchmarks.allocbench.taskfolder import blank_solver
from planproof.benchmarks.gauntlet import local_game
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.local_game import log_of
from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.endings import EndingKind, ending_of
from planproof.harness.trial_reader import find_trials, read_trials
from planproof.integrations.harbor.inside import game_verifier
from planproof.integrations.harbor.inside.allocator_verifier import verify_workspace
from planproof_allocator_verifier.sandboxes.local import Unconfined
from planproof_core.errors import Unavailable
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from planproof_core.rpc.codec import encode
from planproof_core.stubs.game.v1 import truth_pb2
from planproof_core.stubs.sim.v1.control_pb2 import GetLogResponse
from tests.suites import SAMPLES, in_process

GAME = public_task(PUBLIC_TASKS[0])


def down(*_, **__):
    raise Unavailable("No planner.")


def played(*messages, game=GAME):
    opened = open_game(game, planner=True)
    for message in messages:
        opened.send(message)
    opened.finish()
    return opened


def read(folder):
    (trial,) = read_trials(find_trials([folder], BENCHMARKS), BENCHMARKS)
    return trial


def verify_in_harbor(game, logs):
    log = log_of(game)
    turns = [encode(turn, truth_pb2.Turn) for turn in log.turns]
    logs.mkdir(parents=True, exist_ok=True)
    (logs / "log").write_bytes(
        GetLogResponse(setup=encode(log.setup, truth_pb2.Setup), turns=turns).SerializeToString()
    )
    with mock.patch.dict("os.environ", PLANPROOF_SUITE="a suite", PLANPROOF_SUITE_SIZE="1"):
        game_verifier.verify(logs / "log", GAME.instance.digest, logs)


def harbor_trial(folder, game, exception=None, **agent):
    verify_in_harbor(game, folder / "verifier")
    result = json.loads((SAMPLES / "report/harbor-result.json").read_text())
    result["config"]["agent"] |= agent
    result |= {
        "verifier_result": {"rewards": {"reward": 0}},
        "exception_info": exception and {"exception_type": exception},
    }
    (folder / "result.json").write_text(json.dumps(result))
    return read(folder)


@pytest.fixture
def unplanned(monkeypatch):
    monkeypatch.setattr(local_game, "advise", down)
    return played("@planner plan", "@chat finish")


def test_a_game_saved_while_the_planner_was_down_is_an_error_to_every_reader(unplanned, tmp_path):
    with pytest.raises(PlanproofError, match="planner was down"):
        unplanned.save(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"error.json", "game.json", "log.jsonl", "transcript.jsonl"}
    readings = [read(tmp_path), Gauntlet().regrade(tmp_path)[0]]
    shutil.copy(SAMPLES / "trial/result.json", tmp_path)  # release 1.0 gave it a result
    (tmp_path / "error.json").unlink()
    readings += [read(tmp_path), Gauntlet().regrade(tmp_path)[0]]
    assert {ending_of(trial).error for trial in readings} == {"The planner was down when the agent asked for a plan."}
    assert not (tmp_path / "result.json").exists()


def test_harbor_gets_no_reward_for_a_game_in_which_the_planner_was_down(unplanned, tmp_path):
    with pytest.raises(PlanproofError, match="planner was down"):
        verify_in_harbor(unplanned, tmp_path)
    assert not list(tmp_path.rglob("reward.json"))


def test_games_gives_no_result_for_a_game_in_which_the_planner_was_down(running, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr("planproof_planner.server.plan", lambda *_, **__: 1 / 0)
    monkeypatch.setenv("PLANPROOF_CONTROL_TOKEN", running.control_token)
    token = running.new_game(GAME, planner=True)
    with running.connect(token) as game:
        game.send("@planner plan")
        game.send("@chat finish")
    for flags in ([], ["--out", tmp_path]):
        arguments = "games", "result", "--server", running.control_address, *flags, "--", token
        status, said = in_process(monkeypatch, capsys)(*arguments)
        assert (status, "planner was down" in said) == (2, True)
    assert ending_of(read(tmp_path)).kind is EndingKind.ERROR


@pytest.mark.parametrize(
    ("messages", "exception", "kind"),
    [
        (["@chat finish"], None, EndingKind.PLAYED_OUT),
        (["@chat step"], "NonZeroAgentExitCodeError", EndingKind.STOPPED),
        ([], "NonZeroAgentExitCodeError", EndingKind.ERROR),
        ([], "AgentTimeoutError", EndingKind.STOPPED),
    ],
)
def test_an_agent_in_harbor_ends_by_the_same_rules_as_a_command(tmp_path, messages, exception, kind):
    assert ending_of(harbor_trial(tmp_path, played(*messages), exception)).kind is kind


def test_a_harbor_agents_settings_are_its_version_and_arguments_less_its_credentials(tmp_path):
    kwargs = {"max_tokens": 9, "api_key": "sk-1", "llm_kwargs": {"temperature": 0.5, "HF_TOKEN": "hf-1"}}
    settings = harbor_trial(tmp_path, played(), kwargs=kwargs).agent.settings
    assert settings == {"version": "1.0.0", "max_tokens": 9, "llm_kwargs": {"temperature": 0.5}}


def test_a_harbor_trial_has_the_suite_that_its_verifier_was_told(tmp_path):
    assert harbor_trial(tmp_path, played()).suite == "a suite"


def test_harbor_can_collect_a_secret_trial(tmp_path):
    verify_in_harbor(played(game=replace(GAME, secret=True)), tmp_path)
    assert {stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "trial").iterdir()} == {0o644}


@pytest.mark.parametrize(("edit", "ending"), [(b"", EndingKind.ERROR), (b"# Begun.", EndingKind.STOPPED)])
def test_a_harbor_agent_that_crashes_is_scored_on_allocbench_only_if_it_had_begun(tmp_path, edit, ending):
    (work := tmp_path / "work/allocator").mkdir(parents=True)
    (work / "solve.py").write_bytes(blank_solver() + edit)
    verify_workspace(SAMPLES / "allocation/task", work.parent, Unconfined(), tmp_path / "trial/verifier")
    result = json.loads((SAMPLES / "report/harbor-result.json").read_text())
    result["verifier_result"] = {"rewards": {"reward": 0}}
    result["exception_info"] = {"exception_type": "NonZeroAgentExitCodeError"}
    (tmp_path / "trial/result.json").write_text(json.dumps(result))
    assert ending_of(read(tmp_path / "trial")).kind is ending
