"""A deterministic agent plays while the store, the planner, the sandbox and its provider fail, and `run` is killed."""

import os
import random
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from planproof.benchmarks.registry import BENCHMARKS
from planproof.harness.effort_curve import doublings
from planproof.harness.records import ErroredTrial, GradedTrial
from planproof.harness.trial_reader import find_trials, read_trials
from tests.suites import ORACLE, SAMPLES, small_suite
from tests.toolkit.integrations.inspect.scripted import MODEL, Failure, Provider, in_turn, runs

ROOT = Path(__file__).parents[3]
SEED = os.environ.get("SEED") or "1"
MESSAGES = ["@chat drop bo", "@planner plan", "@chat step 2", "@chat drop cy", "@chat finish"]
MORE_GAMES = ["gauntlet-8x8-s8013", SAMPLES / "certified-task-1.json", ROOT / "examples/small-game.json"]
_SPARED = 3  # calls at first, so that `run` finds the sandbox working and begins
# Succeeds when its own call's number is listed in the file.
FAILS = 'fails() {{ echo >> "$1.calls"; grep -qx "$(wc -l < "$1.calls")" "$1"; }}; PATH={path}\n'
SANDBOX = (
    'if fails {folder}/sandbox; then echo "bwrap: Creating new namespace failed" >&2; exit 1; fi\nexec {real} "$@"\n'
)
# The worst kind of agent for an outage: it goes on after a message that was lost, and exits as if all were well.
AGENT = """fails {folder}/provider && exit 75
test "$PLANPROOF_BENCHMARK" = allocbench && exec cp {oracle} allocator
for message in {messages}; do planproof chat "$message"; done
exit 0
"""


class Rig:
    """Runs one agent on the tasks, with each part failing at `rate` or a small multiple of it."""

    def __init__(self, folder, tasks, agent="command", provider=None):
        self.folder, self.chance, self.rate = folder, random.Random(SEED), 0.0
        suite = small_suite(folder / "suite").folder
        facts = {"folder": folder, "path": shlex.quote(os.environ["PATH"]), "real": shutil.which("bwrap")}
        facts |= {"oracle": suite / ORACLE, "messages": shlex.join(MESSAGES)}
        for name, script in (("bwrap", SANDBOX), ("agent", AGENT)):
            (folder / name).write_text(f"#!/bin/sh\n{FAILS}{script}".format(**facts))
            (folder / name).chmod(0o755)
        self.env = os.environ | {"PATH": f"{folder}:{os.environ['PATH']}", "TMPDIR": str(folder)}
        self.flags = [suite, *tasks, "--planner", "--jobs", 2, "--label", "steady"]
        self.sandbox_share = {"command": 8, "sealed": 1, "model": 4}[agent]  # more where fewer sandboxes start
        if agent == "command":
            self.flags += ["--agent", folder / "agent", "--error-exit", 75]
            return
        self.env |= provider.env
        if agent == "model":
            self.flags += ["--model", MODEL]
            game = in_turn(*MESSAGES)
        else:  # it calls its provider itself, and goes on after a message that was lost
            (mount := folder / "mount").mkdir()
            script = shutil.copy(ROOT / "tests/toolkit/integrations/inspect/bridged_agent.py", mount)
            self.flags += ["--agent", f"python3 -S {script} 75", "--mount", mount, "--sealed", "--error-exit", 75]
            game = in_turn(runs(f'for message in {shlex.join(MESSAGES)}; do chat "$message"; done'), "Done.")
        provider.script = self.faulty_model(game, (suite / ORACLE).read_text())

    def faulty_model(self, game, oracle):
        allocation = in_turn(runs(f"cat > allocator/solve.py <<'END'\n{oracle}\nEND"), "Done.")

        def answer(messages):
            if self.chance.random() < 4 * self.rate:
                return Failure(self.chance.choice([429, 500, 503, 400]))
            return (allocation if "allocator/solve.py" in str(messages[0]) else game)(messages)

        return answer

    def run(self, out, trials, rate=0.0, killed_after=None):
        """Returns the exit status, and each trial that is on disk. `killed_after` counts trials that have ended."""
        self.rate = rate
        for part, share in (("sandbox", self.sandbox_share * rate), ("provider", 4 * rate)):
            (self.folder / f"{part}.calls").write_text("")
            failing = (f"{call}\n" for call in range(_SPARED + 1, 10_000) if self.chance.random() < share)
            (self.folder / part).write_text("".join(failing))
        flags = [self.chance.random(), rate, "run", *self.flags, "--trials", trials, "--out", self.folder / out]
        command = [sys.executable, "-m", "tests.toolkit.cli.faulty", *map(str, flags)]
        with subprocess.Popen(
            command, cwd=ROOT, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as running:
            self.said = ""
            for line in running.stderr:
                self.said += line
                if line.startswith(f"[{killed_after}/"):
                    running.kill()
        assert "Traceback" not in self.said, self.said
        return running.returncode, read_trials(find_trials([self.folder / out], BENCHMARKS), BENCHMARKS)


def outcome(trial):
    """All of a trial that a fault could have changed. Real time is never the same twice, so it counts by its mark."""
    curve = tuple(replace(point, minutes=doublings(point.minutes)) for point in trial.measures.curve)
    measures = replace(trial.measures, curve=curve)
    transcript = trial.folder / "transcript.jsonl"
    return trial.passed, measures, trial.cells, trial.agent.stop, transcript.exists() and transcript.read_text()


def play_through_faults(rig, trials, rate, kills):
    """Returns the final trials, once every one has been seen to hold its undisturbed grade or none at each step."""
    status, calm = rig.run("calm", 1)
    undisturbed = {trial.digest: outcome(trial) for trial in calm}
    assert status == 0, rig.said
    assert [trial.agent.stop for trial in calm] == [""] * len(calm)
    assert any(trial.passed for trial in calm)
    most = trials * len(calm) // (kills + 1)
    rounds = [*((rate, rig.chance.randint(1, most)) for _ in range(kills)), (rate, None), (0.0, None)]
    errors = Counter()
    for round_rate, killed_after in rounds:
        status, found = rig.run("rough", trials, round_rate, killed_after)
        assert status in (0, 2, -9), rig.said
        for trial in found:
            if isinstance(trial, GradedTrial):
                assert outcome(trial) == undisturbed[trial.digest], trial.folder
                assert len(trial.earlier_errors) >= errors[trial.folder], "An error has left the record."
            elif isinstance(trial, ErroredTrial):
                errors[trial.folder] = trial.attempts
            else:
                left = {path.name for path in trial.folder.iterdir()}
                assert ".playing" in left or not left, trial  # it was cut off, and the next round takes it up
    assert status == 0, rig.said
    assert [type(trial) for trial in found] == [GradedTrial] * trials * len(calm)
    return found


def test_a_few_trials_end_with_their_undisturbed_grade_or_none(tmp_path):
    found = play_through_faults(Rig(tmp_path, []), trials=3, rate=0.06, kills=1)
    assert any(trial.earlier_errors for trial in found)


@pytest.mark.long
@pytest.mark.parametrize("agent", ["command", "sealed", "model"])
def test_a_hundred_trials_end_with_their_undisturbed_grade_or_none(tmp_path, agent):
    with Provider() as provider:
        rig = Rig(tmp_path, MORE_GAMES, agent, provider)
        found = play_through_faults(rig, trials=20, rate=0.06 if agent == "model" else 0.02, kills=5)
    causes = Counter(error[:72] for trial in found for error in trial.earlier_errors)
    print(f"\nSeed {SEED}, {agent}: {len(found)} trials, {causes.total()} errors overcome.")
    print("\n".join(f"{count:4}  {cause}" for cause, count in causes.most_common()))
    for fault in ("store", "planner", "sandbox", "run was stopped", "provider" if agent == "model" else "status 75"):
        assert any(fault in cause for cause in causes), fault
