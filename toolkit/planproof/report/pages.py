"""The HTML pages. Each may run no script but its own, and those that it loads its long texts from."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from planproof.harness.benchmark import PageDrawer, TrialPage
from planproof.harness.records import EndedTrial, GradedTrial
from planproof.report import charts, sentences
from planproof.report.agent_files import AgentFiles
from planproof.report.content import Summary
from planproof.report.entries import AgentKey
from planproof.report.folded_text import Folds
from planproof.report.leaderboard import Leaderboard, Rank
from planproof.report.leaderboard_rows import task_score
from planproof.report.output_folder import task_page_of
from planproof.version import __version__
from planproof_core.money import dollars, short_dollars

_OURS = Path(__file__).with_name("templates")
ERROR_PAGE = TrialPage(_OURS / "error.html")

Page = tuple[str, list[str]]  # its HTML, and the scripts that hold its long texts


@dataclass(frozen=True)
class Side:
    """One agent's trials of a task, on the page that sets agents side by side."""

    number: int  # on its leaderboard
    rank: Rank
    trials: list[GradedTrial]

    @property
    def typical(self) -> GradedTrial:
        """The one whose score is nearest their mean."""
        mean = task_score(self.trials)
        return min(self.trials, key=lambda trial: abs(task_score([trial]) - mean))


def index_page(summary: Summary) -> str:
    labels = {id(t): rank.label for board in summary.leaderboards for rank in board.ranks for t in rank.entry.graded}
    return _templates(_OURS).get_template("index.html").render(summary=summary, label_of=lambda t: labels[id(t)])


def trial_page(name: str, trial: EndedTrial, page: TrialPage, files: AgentFiles) -> Page:
    template = _templates(page.template.parent).get_template(page.template.name)
    return _page(name, template, **page.context, trial=trial, losses=page.losses, flaws=page.flaws, files=files)


def sides_by_task(board: Leaderboard) -> list[list[Side]]:
    """The tasks that get a page are those in which some two agents differ most. It shows all such agents."""
    tasks: dict[str, dict[int, Side]] = {}
    for pair in board.pairs:
        numbers = board.number_of(pair.first), board.number_of(pair.second)
        for task in pair.differ_most:
            for number, trials in zip(numbers, (task.first, task.second), strict=True):
                tasks.setdefault(trials[0].digest, {})[number] = Side(number, board.ranks[number - 1], trials)
    return [[sides[number] for number in sorted(sides)] for sides in tasks.values()]


def task_page(name: str, sides: Sequence[Side], drawer: PageDrawer, links: Mapping[int, str]) -> Page:
    """A benchmark shows more than the scores in a side_by_side.html beside its trial's template.

    `links` has each trial's page, by the trial's `id`.
    """
    drawn = [(side, drawer.draw(side.typical)) for side in sides]  # again: keeping every drawing would fill the memory
    template = _templates(drawn[0][1].template.parent).select_template(["side_by_side.html", "task.html"])
    return _page(name, template, sides=drawn, link_of=lambda trial: Path(links[id(trial)]).name)


def _page(name: str, template: Template, /, **context: Any) -> Page:
    folds = Folds()
    return template.render(context, folds=folds, page_id=Path(name).stem), folds.scripts()


@cache
def _templates(folder: Path) -> Environment:
    """The templates in a benchmark's folder, which may use the report's own."""
    templates = Environment(
        loader=FileSystemLoader([_OURS, folder]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    style, script = ((_OURS / name).read_text("utf-8") for name in ("site.css", "site.js"))
    templates.globals |= {
        "style": Markup(style),
        "script": Markup(script),
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),
        "version": __version__,
        "charts": charts,
        "sentences": sentences,
        "key_of": AgentKey.of,
        "task_score": task_score,
        "task_page_of": task_page_of,
    }
    templates.filters |= {"dollars": dollars, "short": short_dollars, "counted": sentences.counted}
    return templates
