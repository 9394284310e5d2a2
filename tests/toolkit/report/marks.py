"""A benchmark whose trials score whatever a test says, for tests that need many trials or exact scores."""

import json
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from planproof.harness.benchmark import PageOptions, TrialPage
from planproof.harness.errorfile import ERROR_FORMAT, ErrorFile
from planproof.harness.records import AgentRecord, Conditions, GradedTrial, Measures
from planproof.harness.scoring import Scoring
from planproof.report.site import build_report
from tests.toolkit.report.trials import AGENT

ERROR, TORN = "error", "torn"


class Marks:
    name, title, noun, listed_as = "marks", "Marks", "mark", "marks"
    played_file = graded_file = "mark.json"
    scoring = Scoring("the mark")

    def conditions(self, visibility, agent, settings):
        return Conditions(self.name, visibility, agent.isolated, agent.can_run_code)

    def read(self, folder):
        task, score, agent, earlier = json.loads((folder / self.played_file).read_text())
        who = AgentRecord(**agent)
        about = folder, folder, task, f"digest of {task}", who, self.conditions("public", who, {})
        return GradedTrial(*about, score > 0.5, Measures(score), earlier_errors=tuple(earlier))

    def pages(self, options, stopping):
        return nullcontext(self)

    def draw(self, trial):
        return TrialPage(Path(__file__).with_name("mark.html"))

    def finish(self):
        return []


def play(out, name, tasks, earlier_errors=(), **agent):
    """`tasks` has a list of trials for each task, or one trial. A trial is a score, ERROR or TORN."""
    who = replace(AGENT, name=name, **agent)
    for index, trials in enumerate(tasks):
        task = f"task-{index}"
        for number, score in enumerate(trials if isinstance(trials, list) else [trials], 1):
            (folder := out / f"{task}__{name}__{number}").mkdir(parents=True)
            if score == ERROR:
                error = ErrorFile(
                    ERROR_FORMAT, task, f"digest of {task}", "public", {}, who, "Down.", 1, False, "marks"
                )
                (folder / "error.json").write_text(json.dumps(asdict(error)))
            else:
                record = json.dumps([task, score, asdict(who), earlier_errors])
                (folder / Marks.played_file).write_text(record[:-9] if score == TORN else record)
    return out


def report(*roots, out):
    build_report(roots, [Marks()], PageOptions(out, 0))
    return json.loads((out / "report.json").read_text())
