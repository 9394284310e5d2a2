"""Gauntlet's score, and the two players that give it a scale: the best fixed player and the expert."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from planproof.benchmarks.gauntlet.folder import read_log
from planproof.benchmarks.gauntlet.replay import losses
from planproof.harness.records import GradedTrial
from planproof.harness.scoring import Allowance, ByTask, Scoring
from planproof.harness.workers import as_done
from planproof.version import __version__
from planproof_core.errors import PlanproofError
from planproof_core.files import read_record, write_json
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.rules import start_game

FIXED, EXPERT = "best fixed player", "expert"
EXPERT_SEED = 100  # a task is certified by seeds 0 to 7, and chosen because one of them passes
FORMAT = "planproof.reference/1"
CACHE_VARIABLE = "PLANPROOF_CACHE"


@dataclass(frozen=True)
class _Kept:
    """The expert's score on one game. It holds no dollar value, and so tells nothing of a secret game."""

    format: str
    score: float


class GauntletScoring(Scoring):
    def references(self, trials: Sequence[GradedTrial], allowance: Allowance | None = None) -> dict[str, ByTask]:
        games = {trial.digest: trial for trial in trials}
        expert = {digest: score for digest in games if (score := _recall(digest)) is not None}
        if allowance and (waiting := [trial.source for digest, trial in games.items() if digest not in expert]):
            total = len(waiting)
            allowance.progress(0, total)
            for done, (_, (digest, score)) in enumerate(as_done(_play, waiting, allowance.jobs), 1):
                expert[digest] = score
                with suppress(PlanproofError):  # with nowhere to keep it, it is played again next time
                    write_json(kept_file(digest), asdict(_Kept(FORMAT, score)))
                allowance.progress(done, total)
        fixed = {digest: share(t.details["best_fixed"], t.details["optimum"]) for digest, t in games.items()}
        return {FIXED: fixed, EXPERT: expert}

    def losses(self, trial: GradedTrial) -> dict[str, int]:
        log, _ = read_log(trial.source)
        assert log.setup.proof is not None
        game = start_game(log.setup)
        game.replay(log.turns)
        return losses.losses_of(log.setup.instance, game.desk.founder_places(), log.setup.proof)


SCORING = GauntletScoring(
    meaning="the money earned (NPV), as a percentage of the most that could be earned with every hidden number known",
    reference_terms={
        FIXED: "on each task, the best of the simple priority lists that never change once the game has begun",
        EXPERT: "a built-in planning program that sees only what an agent sees",
    },
    loss_terms=losses.TERMS,
)


def share(npv: int, optimum: int) -> float:
    """A game's score from 0 to 1. Where nothing can be earned, losing nothing is perfect."""
    return max(0.0, npv / optimum) if optimum else float(npv == 0)


def kept_file(digest: str) -> Path:
    """In the user's cache, so that every run and report on a game shares it. A release's expert may play otherwise."""
    users = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "planproof")
    return (
        Path(os.environ.get(CACHE_VARIABLE) or users) / f"expert-{__version__}-rules-{RULES_VERSION}" / f"{digest}.json"
    )


def _recall(digest: str) -> float | None:
    try:
        return read_record(kept_file(digest), _Kept, FORMAT).score
    except PlanproofError:
        return None


def _play(folder: Path) -> tuple[str, float]:
    from planproof.benchmarks.gauntlet.factory.certification import played  # it loads numpy
    from planproof.benchmarks.gauntlet.players import player_for

    setup = read_log(folder)[0].setup
    assert setup.proof is not None
    npv, _ = played(setup.instance, player_for(EXPERT, GameFile(setup.instance)), EXPERT_SEED)
    return setup.instance.digest, share(npv, setup.proof.npv)
