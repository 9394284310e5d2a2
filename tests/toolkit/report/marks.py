"""A benchmark whose trials score whatever a test says, for tests that need many trials or exact scores."""

import json
from contextlib import nullcontext
from dataclasses import asdict, replace
from pathlib import Path

from planproof.harness.benchmark import PageOptions, Scoring, SuitePlace, Task, TrialPage
from planproof.harness.errorfile import ERROR_FORMAT, ErrorFile
from planproof.harness.records import AgentRecord, Conditions, GradedTrial, Measures
from planproof.harness.suite import link_suite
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
        task, score, agent, earlier, visibility, suite, level = json.loads((folder / self.played_file).read_text())
        who = AgentRecord(**agent)
        about = folder, folder, task, f"digest of {task}", who, self.conditions(visibility, who, {})
        return GradedTrial(
            *about, score > 0.5, Measures(score, level=level), suite=suite, earlier_errors=tuple(earlier)
        )

    def pages(self, options, stopping):
        return nullcontext(self)

    def draw(self, trial):
        return TrialPage(Path(__file__).with_name("mark.html"))

    def finish(self):
        return []


def play(out, name, tasks, earlier_errors=(), visibility="public", suite="", size=0, **agent):
    """`tasks` has a list of trials for each task, or one trial. A trial is a score, ERROR or TORN.

    The tasks are of levels 1 and 2 in turn. `size` is the suite's number of tasks, where that is recorded.
    """
    who = replace(AGENT, name=name, **agent)
    for index, trials in enumerate(tasks):
        task = f"task-{index}"
        for number, score in enumerate(trials if isinstance(trials, list) else [trials], 1):
            (folder := out / f"{task}__{name}__{number}").mkdir(parents=True)
            if size:
                link_suite(folder, Task(task, "", False, None, suite, SuitePlace(out, size)))
            if score == ERROR:
                about = task, f"digest of {task}", visibility, {}, who
                error = ErrorFile(ERROR_FORMAT, *about, "Down.", 1, benchmark="marks", suite=suite)
                (folder / "error.json").write_text(json.dumps(asdict(error)))
            else:
                record = json.dumps([task, score, asdict(who), earlier_errors, visibility, suite, 1 + index % 2])
                (folder / Marks.played_file).write_text(record[:-9] if score == TORN else record)
    return out


def report(*roots, out, by=""):
    build_report(roots, [Marks()], PageOptions(out, 0), by=by)
    return json.loads((out / "report.json").read_text())
