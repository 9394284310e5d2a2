"""Builds a report. Each trial's page is written as it is drawn, so memory holds only its summary."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from planproof.harness.benchmark import AnyBenchmark, ByTask, PageDrawer, PageOptions, ReferenceOptions, share_of
from planproof.harness.harbor_jobs import retries_in
from planproof.harness.records import DamagedTrial, ErroredTrial, GradedTrial
from planproof.harness.trial_reader import TrialFolder, find_trials, read_trials
from planproof.report import output_folder, pages
from planproof.report.agent_files import read_agent_files
from planproof.report.content import ListedTrial, Section, Summary, is_secret
from planproof.report.entries import AnyTrial, Entry, by_task, entries_of, usage_of
from planproof.report.exports import as_csv, as_json
from planproof.report.leaderboard import leaderboards_of
from planproof.report.output_folder import OutFolder, page_of, task_page_of
from planproof.report.shareable import Redactor
from planproof_core.errors import BadInput


def build_report(
    roots: Sequence[Path],
    benchmarks: Sequence[AnyBenchmark],
    options: PageOptions,
    jobs: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
    references: ReferenceOptions | None = None,
    by: str = "",
) -> Summary:
    """Writes a report on the trials under `roots` into `options.folder`, with scores against the tag `by`."""
    found, stopping = find_trials(roots, benchmarks), threading.Event()
    read = read_trials(found, benchmarks)
    task_pages = {task_page_of(trial) for trial in read if isinstance(trial, GradedTrial)}
    private = any(is_secret(trial) for trial in read if not isinstance(trial, DamagedTrial))
    site = OutFolder(options.folder, [output_folder.TABLE, *map(page_of, found), *task_pages], private=private)
    drawn: list[ListedTrial | ErroredTrial | DamagedTrial] = []
    with ExitStack() as stack:
        drawers = {each.name: stack.enter_context(each.pages(options, stopping)) for each in benchmarks}
        site.claim()
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopping.set)
        for each in pool.map(partial(_draw, drawers=drawers, site=site), found, read):
            drawn.append(each)
            progress(len(drawn), len(found))
        trials = [each.trial if isinstance(each, ListedTrial) else each for each in drawn]
        listed = {id(each.trial): each for each in drawn if isinstance(each, ListedTrial)}
        entries = _measured(trials, benchmarks, lambda trial: listed[id(trial)].losses, references)
        leaderboards = leaderboards_of(list(entries), benchmarks)
        links = {key: each.page for key, each in listed.items()}
        for board in leaderboards:
            for sides in pages.sides_by_task(board):
                name = task_page_of(sides[0].trials[0])
                site.write(name, *pages.task_page(name, sides, drawers[board.benchmark.name], links))
        sections = {each.name: Section(each, [], drawers[each.name].finish()) for each in benchmarks}
    for one in listed.values():
        sections[one.trial.conditions.benchmark].trials.append(one)
    harbor_jobs = sorted({folder.path.parent for folder in found if folder.harbor})
    summary = Summary(
        leaderboards=leaderboards,
        counts=_counts(trials),
        sections=sections,
        errors=[trial for trial in trials if isinstance(trial, ErroredTrial)],
        damaged=[trial for trial in trials if isinstance(trial, DamagedTrial)],
        harbor_retries={str(job): count for job in harbor_jobs if (count := retries_in(job))},
        error_pages={at.path: page_of(at) for at, trial in zip(found, trials, strict=True) if _has_error_page(trial)},
        by=by,
    )
    site.write(output_folder.TABLE, as_csv(summary))
    return _finish(site, summary)


def build_shareable_report(
    roots: Sequence[Path],
    benchmarks: Sequence[AnyBenchmark],
    out: Path,
    references: ReferenceOptions | None = None,
    by: str = "",
) -> Summary:
    """Writes a report that holds each agent's figures, and nothing of any one task."""
    found, site = find_trials(roots, benchmarks), OutFolder(out, (), private=False)
    site.check_alone()
    trials, redactor = read_trials(found, benchmarks), Redactor(by)
    site.claim()
    scorings = {benchmark.name: benchmark.scoring for benchmark in benchmarks}
    entries = _measured(trials, benchmarks, lambda t: scorings[t.conditions.benchmark].losses(t), references)
    leaderboards = leaderboards_of([redactor.entry(entry) for entry in entries], benchmarks)
    notes = [f"Left out {each.folder}: {each.cause}" for each in trials if isinstance(each, DamagedTrial)]
    return _finish(site, Summary(leaderboards, _counts(trials), shareable=True, by=by, notes=[*notes, *redactor.notes]))


def _draw(
    found: TrialFolder, trial: AnyTrial, drawers: Mapping[str, PageDrawer], site: OutFolder
) -> ListedTrial | ErroredTrial | DamagedTrial:
    name = page_of(found)
    if isinstance(trial, ErroredTrial) and _has_error_page(trial):
        site.write(name, *pages.trial_page(name, trial, pages.ERROR_PAGE, read_agent_files(trial)))
    if not isinstance(trial, GradedTrial):
        return trial
    try:
        page = drawers[trial.conditions.benchmark].draw(trial)
    except BadInput as error:
        return DamagedTrial(trial.folder, str(error), trial.conditions.benchmark)
    files = read_agent_files(trial)
    site.write(name, *pages.trial_page(name, trial, page, files))
    cells, flaws = {**trial.cells, **page.cells}, [*page.flaws, *files.flaws]
    return ListedTrial(trial, name, cells, page.details, page.columns, flaws, page.losses, usage_of(trial))


def _has_error_page(trial: AnyTrial) -> bool:
    """With no conditions on record, nobody can tell whether its page would reveal a secret task."""
    return isinstance(trial, ErroredTrial) and trial.conditions is not None


def _measured(
    trials: Sequence[AnyTrial],
    benchmarks: Sequence[AnyBenchmark],
    losses: Callable[[GradedTrial], Mapping[str, int]],
    reference_options: ReferenceOptions | None,
) -> Iterator[Entry]:
    """The trials' entries, with their reference scores and losses."""
    entries = entries_of(trials)
    for benchmark in benchmarks:
        own = [entry for entry in entries if entry.key.conditions.benchmark == benchmark.name]
        references = benchmark.scoring.references([trial for entry in own for trial in entry.graded], reference_options)
        for entry in own:
            lost: dict[str, ByTask] = {part: {} for part in benchmark.scoring.loss_terms}
            for digest, repeats in by_task(entry.graded).items():
                shares = [_as_shares(losses(trial), trial) for trial in repeats]
                for part, by_digest in lost.items():
                    by_digest[digest] = fmean(each[part] for each in shares)
            yield replace(entry, references=references, losses=lost)


def _as_shares(losses: Mapping[str, int], trial: GradedTrial) -> dict[str, float]:
    """What the trial's score lacks, divided as its losses are. One that lost more than everything lacks only 1."""
    total = sum(losses.values())
    return {part: (1 - share_of(trial)) * lost / total if total else 0.0 for part, lost in losses.items()}


def _counts(trials: Sequence[AnyTrial]) -> dict[str, int]:
    kinds = {"graded": GradedTrial, "errors": ErroredTrial, "damaged": DamagedTrial}
    return {name: sum(isinstance(trial, kind) for trial in trials) for name, kind in kinds.items()}


def _finish(site: OutFolder, summary: Summary) -> Summary:
    site.write(output_folder.SUMMARY, as_json(summary))
    site.write(output_folder.INDEX, pages.index_page(summary))
    site.finish()
    return summary
