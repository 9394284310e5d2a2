"""Builds a report. Each trial's page is written as it is drawn, so memory holds only its summary."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from planproof.harness.benchmark import AnyBenchmark, PageDrawer, PageOptions
from planproof.harness.folders import TrialFolder, find_trials
from planproof.harness.harbor_jobs import retries_in
from planproof.harness.reader import read_trials
from planproof.harness.records import DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.report import outfolder, pages
from planproof.report.outfolder import OutFolder, page_of
from planproof.report.summary import ListedTrial, Summary, as_csv, as_json
from planproof_core.errors import BadInput


def build_report(
    roots: Sequence[Path],
    benchmarks: Sequence[AnyBenchmark],
    options: PageOptions,
    jobs: int = 1,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Summary:
    """Writes a report on the trials under `roots` into `options.folder`."""
    found, stopping = find_trials(roots, benchmarks), threading.Event()
    site = OutFolder(options.folder, map(page_of, found))
    entries: list[ListedTrial | ErroredTrial | DamagedTrial] = []
    with ExitStack() as stack:
        drawers = {each.name: stack.enter_context(each.pages(options, stopping)) for each in benchmarks}
        site.claim()
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopping.set)
        for entry in pool.map(partial(_entry, drawers=drawers, site=site), found, read_trials(found, benchmarks)):
            entries.append(entry)
            progress(len(entries), len(found))
        warnings = {name: drawer.finish() for name, drawer in drawers.items()}
    harbor_jobs = sorted({folder.path.parent for folder in found if folder.harbor})
    retries = {str(job): count for job in harbor_jobs if (count := retries_in(job))}
    summary = Summary.of(benchmarks, entries, warnings, retries)
    site.write(outfolder.SUMMARY, as_json(summary))
    site.write(outfolder.TABLE, as_csv(summary))
    site.write(outfolder.INDEX, pages.index_page(summary))
    site.finish()
    return summary


def _entry(
    found: TrialFolder, trial: EndedTrial | DamagedTrial, drawers: Mapping[str, PageDrawer], site: OutFolder
) -> ListedTrial | ErroredTrial | DamagedTrial:
    if not isinstance(trial, GradedTrial):
        return trial
    try:
        page = drawers[trial.conditions.benchmark].draw(trial)
    except BadInput as error:
        return DamagedTrial(trial.folder, str(error))
    site.write(page_of(found), pages.trial_page(trial, page))
    return ListedTrial(trial, page_of(found), {**trial.cells, **page.cells}, page.details, page.columns)
