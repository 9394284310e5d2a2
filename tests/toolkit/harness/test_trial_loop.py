"""What a rerun keeps, and what two runs that share a folder do."""

import errno
import json
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.gauntlet.catalog import task_of
from planproof.harness import suspensions, trial_lock
from planproof.harness.agents import AgentError, Interrupted, NotStarted, StopRun
from planproof.harness.cost_limit import Bill, Budget
from planproof.harness.errorfile import read_error
from planproof.harness.records import AgentRecord, ErroredTrial
from planproof.harness.trial_loop import CUT_OFF, Run, play_all
from planproof.harness.usage import Usage, record_call
from planproof_core.errors import BadInput, Conflict
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS, public_task
from tests.suites import SAMPLES

GAME = public_task(PUBLIC_TASKS[0])
RECORD = AgentRecord("scripted", "player", isolated=True, can_run_code=False)


class Scripted:
    """Each play takes the next step, which is an exception to raise or a function to call, and then finishes."""

    record = RECORD

    def __init__(self, *steps):
        self.steps, self.plays = list(steps), 0

    def play(self, seat):
        self.plays += 1
        step = self.steps.pop(0) if self.steps else int
        if isinstance(step, Exception):
            raise step
        step()
        seat.send("@chat finish")
        return self.record


def play(agent, out, count=1, task=None, jobs=1, budget=None):
    run = Run(Gauntlet(), agent)
    waiting = [trial for trial in run.plan([task or task_of(GAME)], count, out) if not run.recall(trial)]
    return [ended for _, ended in play_all([(run, trial) for trial in waiting], jobs, budget)]


def test_errors_and_retries_stay_on_record_after_a_rerun_and_a_regrade(tmp_path):
    agent = Scripted(AgentError("One.", replace(RECORD, retries=3)), Interrupted(), ValueError("Two."))
    play(agent, tmp_path)
    with pytest.raises(Interrupted):
        play(agent, tmp_path)
    (errored,) = play(agent, tmp_path)
    assert errored.attempts == 3
    (graded,) = play(agent, tmp_path)
    (graded.folder / "result.json").unlink()
    for trial in (graded, Gauntlet().regrade(graded.folder)[0], Gauntlet().read(graded.folder)):
        assert (trial.earlier_errors, trial.agent.retries) == (("One.", CUT_OFF, "ValueError: Two."), 3)
    assert not {".playing", "error.json"} & {path.name for path in graded.folder.iterdir()}


@pytest.mark.parametrize(("seconds", "error"), [(170, ""), (190, "suspended for 19")])
def test_a_trial_has_no_score_if_the_run_was_suspended_for_a_twentieth_of_its_clock(
    tmp_path, monkeypatch, seconds, error
):
    def suspend():
        monkeypatch.setattr(suspensions, "time", SimpleNamespace(time=lambda: time.time() + seconds, sleep=time.sleep))

    first, second = play(Scripted(suspend), tmp_path, count=2)
    assert (error in first.error) if error else not isinstance(first, ErroredTrial)
    assert not isinstance(second, ErroredTrial)


def test_the_errors_that_release_1_counted_stay_counted():
    error = replace(read_error(SAMPLES / "trial-error"), attempts=3)
    assert (len(error.errors), error.errors[-1]) == (3, error.error)


def test_a_halt_starts_no_more_trials_and_a_rerun_plays_the_others_first(tmp_path):
    halting = Scripted(StopRun("Spent.", RECORD))
    with pytest.raises(StopRun, match="Spent"):
        play(halting, tmp_path, 3)
    assert (halting.plays, len(list(tmp_path.iterdir()))) == (1, 1)
    assert [len(ended.earlier_errors) for ended in play(Scripted(), tmp_path, 3)] == [0, 0, 1]


def test_a_trial_that_is_withheld_leaves_no_trace_and_loses_none(tmp_path):
    agent = Scripted(NotStarted("Spent.", RECORD), Interrupted(), NotStarted("Spent.", RECORD))
    for stop, folders in ((NotStarted, 0), (Interrupted, 1), (NotStarted, 1)):
        with pytest.raises(stop):
            play(agent, tmp_path)
        assert len(list(tmp_path.iterdir())) == folders
    assert play(agent, tmp_path)[0].earlier_errors == (CUT_OFF,)


def test_a_second_run_waits_for_a_trial_that_is_being_played_and_takes_its_grade(tmp_path, monkeypatch):
    playing, refused, real = threading.Event(), threading.Event(), trial_lock._try_to_lock
    monkeypatch.setattr(trial_lock, "_POLL", 0.01)
    monkeypatch.setattr(trial_lock, "_try_to_lock", lambda path: real(path) or refused.set())
    first, second = Scripted(lambda: (playing.set(), refused.wait())), Scripted()
    with ThreadPoolExecutor() as pool:
        early = pool.submit(play, first, tmp_path)
        playing.wait()
        (late,) = play(second, tmp_path)
    assert (first.plays, second.plays, late.earlier_errors) == (1, 0, ())
    assert late.details == early.result()[0].details


@pytest.mark.parametrize("steps", [[], [ValueError()]])
def test_a_secret_trial_is_its_owners_alone(tmp_path, steps):
    (ended,) = play(Scripted(*steps), tmp_path, task=task_of(replace(GAME, secret=True)))
    assert isinstance(ended, ErroredTrial) == bool(steps)
    assert stat.S_IMODE(ended.folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in ended.folder.iterdir()} == {0o600}


def test_a_trial_from_outside_a_suite_is_not_taken_for_one_of_it(tmp_path):
    play(Scripted(), tmp_path)
    with pytest.raises(Conflict, match="not played in this suite"):
        play(Scripted(), tmp_path, task=replace(task_of(GAME), suite="abc"))


def test_a_trial_that_was_killed_after_its_log_is_made_whole_and_not_played_again(tmp_path):
    (graded,) = play(Scripted(), tmp_path)
    whole = {path: path.read_text() for path in graded.folder.iterdir()}
    for name in ("transcript.jsonl", "reward.json", "result.json"):
        (graded.folder / name).unlink()
    assert play(Scripted(), tmp_path) == []
    assert whole == {path: path.read_text() for path in graded.folder.iterdir()}
    assert json.loads(whole[graded.folder / "transcript.jsonl"])["message"] == "@chat finish"


@pytest.mark.parametrize("outcome", [int, lambda: 1 / 0])
def test_a_held_trial_is_passed_over_and_its_ending_is_taken_last(tmp_path, outcome):
    playing, passed = threading.Event(), threading.Event()
    first, second = Scripted(lambda: (playing.set(), passed.wait(), outcome())), Scripted(int, passed.set)
    with ThreadPoolExecutor() as pool:
        pool.submit(play, first, tmp_path)
        playing.wait()
        order = [ended.folder.name[-1] for ended in play(second, tmp_path, 3)]
    assert (order, first.plays, second.plays) == (["2", "3", "1"], 1, 2)


def test_a_leader_takes_the_steps_itself_while_it_is_entered(tmp_path):
    events = []

    class Leading(Scripted):
        def __enter__(self):
            events.append("entered")

        def __exit__(self, *_):
            events.append("left")

        def check(self, task):
            pass

        def lead(self, attempt):
            events.append(attempt.trial.number)
            return attempt.grade(self.play(attempt.begin()))

    assert len(play(Leading(), tmp_path, 2)) == 2
    assert events == ["entered", 1, 2, "left"]


def test_with_no_locks_a_trial_is_played_and_one_that_may_be_held_is_not(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert len(play(Scripted(), tmp_path)) == 1
    with pytest.raises(Interrupted):
        play(Scripted(Interrupted()), tmp_path, 2)
    with pytest.raises(BadInput, match="has no locks"):
        play(Scripted(), tmp_path, 2)


def test_no_trial_starts_that_the_cost_limit_is_not_expected_to_cover(tmp_path):
    bill = Bill(limit=3.5)
    agent = Scripted(*[lambda: setattr(bill, "dollars", bill.dollars + 1)] * 8)
    agent.record = replace(RECORD, dollars=1.0)
    with pytest.raises(StopRun, match=r"one costs about .1\.00"):
        play(agent, tmp_path, 8, jobs=8, budget=Budget(bill))
    assert (bill.dollars, len(list(tmp_path.glob("*/result.json"))), len(list(tmp_path.iterdir()))) == (3, 3, 3)


def test_a_limit_that_cut_a_trial_off_is_not_spent_on_it_again(tmp_path):
    agent = Scripted(StopRun("The limit.", replace(RECORD, dollars=1.1)))
    for words in ("The limit", "more than"):
        with pytest.raises(StopRun, match=words):
            play(agent, tmp_path, 8, jobs=8, budget=Budget(Bill(limit=1.0)))
    assert agent.plays == 1


@pytest.mark.parametrize(
    ("name", "damaged"),
    [
        ("log.jsonl", None),
        ("game.json", None),
        ("log.jsonl", lambda text: text.partition("\n")[0]),
        ("result.json", lambda text: ""),
        ("result.json", lambda text: json.dumps(json.loads(text) | {"npv": 1})),
    ],
)
def test_a_resume_takes_no_score_from_a_trial_that_a_report_calls_damaged(tmp_path, name, damaged):
    (graded,) = play(agent := Scripted(), tmp_path)
    path = graded.folder / name
    path.write_text(damaged(path.read_text())) if damaged else path.unlink()
    with pytest.raises(BadInput, match=rf"{graded.folder.name}.*planproof grade.*delete"):
        play(agent, tmp_path)
    assert agent.plays == 1


def test_an_agent_never_inherits_the_bill_of_another_agents_error(tmp_path):
    play(Scripted(AgentError("Down.", replace(RECORD, dollars=3.3))), tmp_path)
    (other := Scripted()).record = replace(RECORD, fingerprint="other flags")
    with pytest.raises(Conflict, match="another agent"):
        play(other, tmp_path)
    assert play(Scripted(), tmp_path)[0].earlier_errors == ("Down.",)


def test_a_corrected_agent_replaces_an_error_that_cost_nothing_and_does_not_inherit_it(tmp_path):
    play(Scripted(AgentError("No such command.", replace(RECORD, retries=2))), tmp_path)
    (corrected := Scripted()).record = replace(RECORD, fingerprint="other flags")
    (graded,) = play(corrected, tmp_path)
    assert (graded.earlier_errors, graded.agent.retries) == ((), 0)


def test_a_corrected_agent_that_was_cut_off_resumes_with_its_own_bill(tmp_path):
    (errored,) = play(Scripted(AgentError("No such command.", RECORD)), tmp_path)
    (corrected := Scripted(Interrupted())).record = replace(RECORD, fingerprint="other flags")
    with pytest.raises(Interrupted):
        play(corrected, tmp_path)
    record_call(errored.folder, Usage(dollars=1))
    assert play(corrected, tmp_path)[0].earlier_errors == (CUT_OFF,)
