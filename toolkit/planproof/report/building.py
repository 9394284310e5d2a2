"""Making a report. Each trial's page is written as it is read, so memory holds only its summary."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from planproof.operator import Operator, control_token
from planproof.report import outfolder, pages
from planproof.report.entries import ALLOCBENCH, Case, Conditions, Damaged, Entry, Errored, Played, Trial, Verified
from planproof.report.finding import Found, Kind, find_trials
from planproof.report.harbor import retries_in
from planproof.report.history import history_of, optimal_history
from planproof.report.outfolder import OutFolder, page_of
from planproof.report.reading import GradedGame, Submission, read_trial
from planproof.report.regret import Regret, best_by_week
from planproof.report.replay import replay_of
from planproof.report.searches import Searches, SolveFrom
from planproof.report.summary import Summary, as_csv, as_json
from planproof_core.contracts.schedule import RemoteSchedules
from planproof_core.errors import BadInput, Fault, PlanproofError
from planproof_core.gauntlet.game import Game
from planproof_core.rpc.client import Peer
from planproof_optimum.schedule import ScheduleSolver

_PATIENCE = 60.0  # seconds for which a call to a busy or restarting server is retried


@dataclass(frozen=True)
class Options:
    seconds: float  # the limit on each week's search; 0 for no search
    jobs: int = 1
    server: str = ""  # a control address; by default the optimum runs in this process
    cache: Path | None = None  # by default, in the report's folder


def build_report(
    roots: Sequence[Path], out: Path, options: Options, progress: Callable[[int, int], None] = lambda done, total: None
) -> Summary:
    found, stopping = find_trials(roots), threading.Event()
    entries: list[Entry] = []
    with ExitStack() as stack:
        solve_from = stack.enter_context(_optimum(options.server, stopping))
        site = OutFolder(out, map(page_of, found))
        cache = options.cache or out / outfolder.CACHE
        searches = stack.enter_context(closing(Searches(cache, solve_from, options.seconds, stopping)))
        pool = ThreadPoolExecutor(options.jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(stopping.set)
        for entry in pool.map(partial(_entry, site=site, searches=searches), found):
            entries.append(entry)
            progress(len(entries), len(found))
        if options.cache is None:
            searches.keep_only({entry.digest for entry in entries if isinstance(entry, Played)})
    jobs = sorted({place.folder.parent for place in found if place.kind is Kind.HARBOR})
    summary = Summary.of(_with_errors_placed(found, entries), {str(job): n for job in jobs if (n := retries_in(job))})
    site.write(outfolder.SUMMARY, as_json(summary))
    site.write(outfolder.TABLE, as_csv(summary))
    site.write(outfolder.INDEX, pages.index_page(summary))
    site.finish()
    return summary


@contextmanager
def _optimum(server: str, stopping: threading.Event) -> Iterator[SolveFrom]:
    if not server:
        yield partial(ScheduleSolver(remembered=256).solve_from, stopped=stopping.is_set)
        return
    token = control_token()
    with Operator(server, token) as operator:
        operator.check()
    with Peer(server, token, patience=_PATIENCE) as peer:
        yield RemoteSchedules(peer).solve_from


def _entry(found: Found, site: OutFolder, searches: Searches) -> Entry:
    try:
        trial = read_trial(found)
    except PlanproofError as error:
        return Damaged(str(found.folder), str(error))
    except OSError as error:
        return Damaged(str(found.folder), f"Cannot read {error.filename}: {error.strerror}.")
    except Exception as error:  # no check foresees every way to damage a file, and the rest must still be reported
        return Damaged(str(found.folder), f"Its files could not be read: {type(error).__name__}: {error}")
    if isinstance(trial, GradedGame):
        return _played(found, trial, site, searches)
    return _verified(found, trial, site) if isinstance(trial, Submission) else trial


def _played(found: Found, game: GradedGame, site: OutFolder, searches: Searches) -> Played | Damaged:
    setup, result, instance = game.log.setup, game.result, game.log.setup.instance
    assert setup.proof is not None
    turns = Game(setup).replay(game.log.turns)
    history, optimal = history_of(instance, turns), optimal_history(instance, setup.proof)
    try:
        best = best_by_week(history, optimal, searches.about(instance, result.optimum))
    except (BadInput, Fault) as error:
        advice = "`planproof grade --reprove` proves it again."
        return Damaged(str(found.folder), f"The search for its regret disputes its optimum. {error} {advice}")
    played = Played(
        folder=str(found.folder),
        page=page_of(found),
        task=result.task,
        digest=result.digest,
        agent=result.agent,
        conditions=Conditions.of_game(result.visibility, result.agent, result.settings, result.rules_version),
        passed=result.passed,
        result=result,
        size=(len(instance.founders), len(instance.gatekeepers)),
        regret=Regret.of(best),
    )
    site.write(played.page, pages.replay_page(played, replay_of(turns, history, optimal, best)))
    return played


def _verified(found: Found, submission: Submission, site: OutFolder) -> Verified:
    verdict, agent = submission.verdict, submission.agent
    visibility = "public" if verdict.public else "secret"
    verified = Verified(
        folder=str(found.folder),
        page=page_of(found),
        task=verdict.task,
        digest=verdict.digest,
        agent=agent,
        conditions=Conditions(ALLOCBENCH, visibility, agent.isolated, sandboxed=verdict.isolated),
        passed=verdict.passed,
        cases=tuple(
            Case(case.name, case.passed, case.stage, case.failure.rule if case.failure else None, case.explained_by)
            for case in verdict.cases
        ),
        explained_by=verdict.explained_by,
    )
    site.write(verified.page, pages.verdict_page(verified, verdict))
    return verified


def _with_errors_placed(found: Sequence[Found], entries: Sequence[Entry]) -> list[Entry]:
    """A Harbor error takes the conditions of its job's graded trials, if those all have the same."""
    jobs: dict[Path, set[Conditions]] = defaultdict(set)
    for place, entry in zip(found, entries, strict=True):
        if place.kind is Kind.HARBOR and isinstance(entry, Trial):
            jobs[place.folder.parent].add(entry.conditions)
    return [
        replace(entry, conditions=next(iter(jobs[place.folder.parent])))
        if isinstance(entry, Errored) and not entry.conditions and len(jobs[place.folder.parent]) == 1
        else entry
        for place, entry in zip(found, entries, strict=True)
    ]
