"""Draws the replay pages of one report."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from planproof.benchmarks.gauntlet.replay.history import history_of, optimal_history
from planproof.benchmarks.gauntlet.replay.losses import TERMS, losses_of
from planproof.benchmarks.gauntlet.replay.page_content import replay_of, weeks_of
from planproof.benchmarks.gauntlet.replay.regret import Regret, best_by_week
from planproof.benchmarks.gauntlet.replay.search_cache import SearchCache, SolveFrom
from planproof.benchmarks.gauntlet.trial_folder import TRANSCRIPT, read_log, read_transcript
from planproof.harness.benchmark import PageOptions, TrialPage
from planproof.harness.errorfile import REWARD
from planproof.harness.records import Cell, GradedTrial
from planproof_core.clients.operator import PATIENCE, checked_token
from planproof_core.clients.optimum import RemoteSchedules
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.money import short_dollars
from planproof_core.rpc.client import Client
from planproof_optimum.api import ScheduleSolver

CACHE = "regret-cache.sqlite"
_TEMPLATE = Path(__file__).with_name("templates") / "replay.html"


@contextmanager
def replay_pages(options: PageOptions, stopping: threading.Event) -> Iterator["ReplayDrawer"]:
    with ExitStack() as stack:
        solve_from: SolveFrom
        if options.server:
            peer = stack.enter_context(Client(options.server, checked_token(options.server), patience=PATIENCE))
            solve_from = RemoteSchedules(peer).solve_from
        else:
            solve_from = partial(ScheduleSolver(remembered=256).solve_from, stopped=stopping.is_set)
        searches = SearchCache(options.cache or options.folder / CACHE, solve_from, options.seconds, stopping)
        yield ReplayDrawer(stack.enter_context(closing(searches)), options)


class ReplayDrawer:
    def __init__(self, searches: SearchCache, options: PageOptions) -> None:
        self._searches = searches
        self._options = options
        self._drawn: dict[Path, tuple[str, int]] = {}  # each game's digest, and its weeks that are not proved

    def draw(self, trial: GradedTrial) -> TrialPage:
        log, _ = read_log(trial.source)
        setup, instance, result = log.setup, log.setup.instance, trial.details
        assert setup.proof is not None
        turns = start_game(setup).replay(log.turns)
        history, optimal = history_of(instance, turns), optimal_history(instance, setup.proof)
        try:
            best = best_by_week(history, optimal, self._searches.solver_for(instance, result["optimum"]))
        except (BadInput, Fault) as error:
            advice = "`planproof grade --reprove` proves it again."
            raise BadInput(f"The search for its regret disputes its optimum. {error} {advice}") from None
        said, flaws = _transcript_and_flaws(trial.source, sum(turn.message is not None for turn in turns))
        regret, replay = Regret.of(best), replay_of(turns, said, history, optimal, best)
        self._drawn[trial.source] = trial.digest, regret.unproved_weeks
        return TrialPage(
            _TEMPLATE,
            context={"result": result, "regret": regret, "replay": replay, "loss_terms": TERMS, "weeks_of": weeks_of},
            cells={
                "Worst week": _worst_week(regret),
                "Questions": Cell.of(result["questions"]),
                "Refused": Cell.of(result["refused"]),
                "Seconds": Cell.of(trial.agent.seconds, "{:,.1f}"),
                "Ended by": Cell(result["ended_by"]),
            },
            details={
                "size": "{}x{}".format(*trial.measures.size),
                "share_of_optimum": trial.measures.share_of_optimum,
                "regret_by_week": regret.by_week,
                "regret_bounds": regret.bounds,
                "worst_week": regret.worst_week,
            },
            columns={
                "worst_week_regret": None if regret.worst_week is None else regret.by_week[regret.worst_week],
                "unproved_weeks": regret.unproved_weeks,
                "finished_at": datetime.fromtimestamp(turns[-1].at_ms / 1000, UTC),
            },
            flaws=flaws,
            losses=losses_of(instance, history.ends, setup.proof),
        )

    def finish(self) -> list[str]:
        drawn = self._drawn.values()
        if self._options.cache is None:
            self._searches.keep_only({digest for digest, _ in drawn})
        if not (unproved := sum(weeks for _, weeks in drawn)):
            return []
        games, seconds = sum(weeks > 0 for _, weeks in drawn), self._options.seconds
        return [
            f"In {games} of {len(drawn)} games, the regret of {unproved} weeks in all was not proved within "
            f"{seconds:g} s, and shows as unknown. No score depends on it. Run again with more --seconds to prove it."
        ]


def _transcript_and_flaws(folder: Path, messages: int) -> tuple[list[tuple[str, str]], list[str]]:
    """The grade comes from the log, so it stands even where the files that are derived from the log are lost."""
    lost = [f"There is no {name}." for name in (TRANSCRIPT, REWARD) if not (folder / name).exists()]
    try:
        said, torn = read_transcript(folder)
    except BadInput as error:
        return [], lost or [str(error)]
    if len(said) != messages and not torn:
        torn = [f"{TRANSCRIPT} has {len(said)} replies, and the log has {messages} messages."]
    return said, lost + torn[:1]


def _worst_week(regret: Regret) -> Cell:
    if (week := regret.worst_week) is None:
        return Cell("unknown") if regret.unproved_weeks else Cell("none", 0)
    lost = regret.bounds[week][0]
    doubt = ", or worse" if regret.unproved_weeks else ""
    return Cell(f"{short_dollars(lost)} in week {week}{doubt}", lost, f"week-{week}")
