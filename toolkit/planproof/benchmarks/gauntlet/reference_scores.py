"""Gauntlet's score, and the players that give it a scale: one simple rule, the best fixed player and the expert."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.factory.certification import played
from planproof.benchmarks.gauntlet.players import player_for
from planproof.benchmarks.gauntlet.players.fixed import founders_kept
from planproof.benchmarks.gauntlet.replay import losses
from planproof.benchmarks.gauntlet.trial_folder import GAME, read_log
from planproof.harness.benchmark import ByTask, ReferenceOptions, Scoring
from planproof.harness.process_pool import as_done
from planproof.harness.records import GradedTrial, visibility_of
from planproof.harness.suite import suite_of
from planproof.version import __version__
from planproof_core.errors import PlanproofError
from planproof_core.files import read_record, write_json
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.bar import biggest_first, list_orders
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import level_of
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.orders import Mode
from planproof_core.gauntlet.rules_versions import start_game
from planproof_core.gauntlet.simulation import play_out

RULE, FIXED, EXPERT = "keep-the-biggest rule", "best fixed player", "expert program"
EXPERT_SEED = 100  # a task is certified by seeds 0 to 7, and chosen because one of them passes
FORMAT = "planproof.reference/1"
CACHE_VARIABLE = "PLANPROOF_CACHE"


@dataclass(frozen=True)
class _Kept:
    """The expert's score on one game."""

    format: str
    score: float


class GauntletScoring(Scoring):
    def references(
        self, trials: Sequence[GradedTrial], reference_options: ReferenceOptions | None = None
    ) -> dict[str, ByTask]:
        games = {trial.digest: trial for trial in trials}
        fixed = {digest: share(t.details["best_fixed"], t.details["optimum"]) for digest, t in games.items()}
        rule = {
            digest: share(rule_npv(read_game(trial.source / GAME).instance), trial.details["optimum"])
            for digest, trial in games.items()
        }
        return {RULE: rule, FIXED: fixed, EXPERT: _expert_scores(games.values(), reference_options)}

    def losses(self, trial: GradedTrial) -> dict[str, int]:
        log, _ = read_log(trial.source)
        assert log.setup.proof is not None
        game = start_game(log.setup)
        game.replay(log.turns)
        return losses.losses_of(log.setup.instance, game.desk.founder_places(), log.setup.proof)


SCORING = GauntletScoring(
    meaning="the money earned (net present value, NPV), as a percentage of the optimum, which is the most that "
    "could be earned with every hidden number known",
    about="a planning game. The agent sees only noisy estimates, and must schedule founders through reviews by "
    "gatekeepers. A founder who gets through them all closes a round of funding, one who runs out of cash first goes "
    "bust, and one who is not worth the time can be dropped",
    reference_terms={
        RULE: "what no planning earns. It keeps a set number of the founders with the biggest briefed rounds, and has "
        "them seen biggest first. The number is the same for all games of a level and size",
        FIXED: "not one competitor, but the best on each task, in hindsight, of several simple rules that never adapt",
        EXPERT: "the built-in player `expert`, planproof's own planning algorithm, which sees only what an agent sees",
    },
    loss_terms=losses.TERMS,
    column_terms={
        "NPV": "net present value, the dollars that the game earned",
        "Bar": "the NPV that passes, a little above the best fixed player's",
        "Optimum": "the most that could be earned with every hidden number known",
        "Worst week": "the week that lowered the best NPV still within reach the most",
    },
)


def share(npv: int, optimum: int) -> float:
    """A game's score from 0 to 1. Where nothing can be earned, losing nothing is perfect."""
    return max(0.0, npv / optimum) if optimum else float(npv == 0)


def rule_npv(instance: Instance) -> int:
    """What the keep-the-biggest rule earns."""
    ranking = biggest_first(list(instance.founder_index), Estimates(instance).briefed_rounds)
    drops = len(ranking) - founders_kept(level_of(instance), len(ranking))
    return play_out(instance, list_orders(ranking, Mode.LOOSE, drops)).npv()


def kept_files(trial: GradedTrial) -> list[Path]:
    """In the trial's suite, so that the score travels with it, and in the user's cache, for games outside one."""
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "planproof")
    folders = [Path(os.environ.get(CACHE_VARIABLE) or users)]
    if trial.suite and (suite := suite_of(trial)):
        folders.insert(0, suite.folder / "references")
    player = f"expert-{__version__}-rules-{RULES_VERSION}"  # another release's expert may play otherwise
    return [folder / player / f"{trial.digest}.json" for folder in folders]


def _expert_scores(games: Collection[GradedTrial], options: ReferenceOptions | None) -> ByTask:
    """Those that are kept. With `options`, the expert also plays the other games."""
    scores = {trial.digest: score for trial in games if (score := _recall(trial)) is not None}
    if options and (waiting := [trial for trial in games if trial.digest not in scores]):
        options.progress(0, total := len(waiting))
        for done, (trial, score) in enumerate(as_done(_play, waiting, options.jobs), 1):
            scores[trial.digest], secret = score, trial.conditions.visibility == visibility_of(True)
            for path in kept_files(trial):
                with suppress(PlanproofError):  # with nowhere to keep it, it is played again next time
                    write_json(path, asdict(_Kept(FORMAT, score)), private=secret)
            options.progress(done, total)
    return scores


def _recall(trial: GradedTrial) -> float | None:
    for path in kept_files(trial):
        with suppress(PlanproofError):
            return read_record(path, _Kept, FORMAT).score
    return None


def _play(trial: GradedTrial) -> float:
    instance = read_log(trial.source)[0].setup.instance
    npv, _ = played(instance, player_for("expert", GameFile(instance)), EXPERT_SEED)
    return share(npv, trial.details["optimum"])
