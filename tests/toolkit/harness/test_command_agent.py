"""A shell command as an agent, in a seat that belongs to no benchmark."""

import threading
from contextlib import nullcontext
from dataclasses import dataclass, field

import pytest

from planproof.harness import command_agent
from planproof.harness.agents import AgentError, StopRun
from planproof.harness.benchmark import Task, Trial
from planproof.harness.command_agent import ShellCommand, TaskSetup
from planproof.harness.endings import Evidence
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec
from tests.processes import wait_until_gone


@dataclass
class Stool:
    trial: Trial
    started: bool = True
    stopping: threading.Event = field(default_factory=threading.Event)

    @property
    def log(self):
        return (self.trial.folder / "agent.log").read_text()

    def hosting(self, sandbox):
        return nullcontext(TaskSetup("Add up.", in_workspace=False))

    def overdue(self, seconds):
        return "too slow" if (self.trial.folder / "overdue").exists() else ""

    def evidence(self):
        return Evidence(started=self.started)


@pytest.fixture
def seat(tmp_path, monkeypatch):
    monkeypatch.setattr(command_agent, "_LOOK", 0)
    monkeypatch.chdir(tmp_path)
    return Stool(Trial(Task("task", "digest", False, None), 1, tmp_path))


def test_a_command_is_told_its_benchmark_and_instruction_and_no_other_setting(seat, monkeypatch):
    monkeypatch.setenv("PLANPROOF_TASK_SECRET", "hidden")
    ShellCommand('cat "$PLANPROOF_PROMPT_FILE"; env | grep ^PLANPROOF | grep -v _PROMPT_FILE', "sums").play(seat)
    assert seat.log == "Add up.PLANPROOF_BENCHMARK=sums\n"


def test_a_command_that_fails_before_it_begins_halts_the_run_with_what_it_printed(seat):
    seat.started = False
    with pytest.raises(StopRun, match=r"exit status 2\)\.\nIt printed:\n  no such \[2Jfile\n"):
        ShellCommand(r"printf 'no such\033[2Jfile' >&2; exit 2", "sums").play(seat)


def test_a_command_that_has_worked_before_does_not_halt_the_run(seat):
    agent = ShellCommand("exit 2", "sums")
    assert agent.play(seat).stop == "exit status 2"
    seat.started = False
    with pytest.raises(AgentError) as error:
        agent.play(seat)
    assert not isinstance(error.value, StopRun)


def test_a_crash_that_may_be_a_providers_gets_advice_once(seat, capsys):
    agent = ShellCommand("exit 41", "sums")
    assert [agent.play(seat).stop, agent.play(seat).stop] == ["exit status 41"] * 2
    assert capsys.readouterr().err.count("add --model") == 1


def test_a_command_can_be_stopped_from_outside_and_lost_time_is_not_held_against_it(seat):
    asked = []
    seat.overdue = lambda seconds: asked.append(seconds) or ""
    with Sandbox(Spec("none")) as sandbox:
        evidence = ShellCommand("sleep 999", "sums").run_in(
            sandbox, seat, {}, stop=lambda: "token limit" if asked else "", lost_seconds=lambda: 1000
        )
    assert (evidence.stop, evidence.crashed, asked[0] < 0) == ("token limit", False, True)


def test_only_the_chosen_exit_status_is_an_error(seat):
    assert ShellCommand("exit 74", "sums", error_exits=[75]).play(seat).stop == "exit status 74"
    with pytest.raises(AgentError, match="exit status 75, which --error-exit"):
        ShellCommand("exit 75", "sums", error_exits=[75]).play(seat)


def test_an_overdue_command_is_stopped_with_its_children(seat):
    played = ShellCommand("sleep 999 & echo $!; touch overdue; wait", "sums").play(seat)
    assert played.stop == "too slow"
    wait_until_gone(int(seat.log))


def test_a_long_log_keeps_both_its_ends(seat, monkeypatch):
    monkeypatch.setattr(command_agent, "END_BYTES", 6)
    ShellCommand("echo first; head -c 3000000 /dev/zero; echo final", "sums").play(seat)
    assert seat.log == "first\n\n[planproof left out 3,000,000 bytes here]\nfinal\n"


def test_a_log_that_just_fits_is_whole(seat, monkeypatch):
    monkeypatch.setattr(command_agent, "END_BYTES", 6)
    ShellCommand("echo first; echo final", "sums").play(seat)
    assert seat.log == "first\nfinal\n"


def test_a_process_that_leaves_the_group_and_prints_on_does_not_hold_up_the_trial(seat):
    escape = "mkfifo left; setsid sh -c 'echo $$ > left; exec yes' & read pid < left; echo $pid > pid"
    assert ShellCommand(escape, "sums").play(seat).stop == ""
    wait_until_gone(int((seat.trial.folder / "pid").read_text()))
