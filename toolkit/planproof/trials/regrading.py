"""Grading a saved trial again, from its log."""

from dataclasses import replace
from pathlib import Path

from planproof.local import prove
from planproof.trials.folder import ERROR, LOG, RESULT, read_error, read_log, read_result, save_error, save_grade
from planproof.trials.result import Result, TrialError
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.proof import PROOF_SECONDS, proof_from
from planproof_grader.grading import grade


def regrade(folder: Path, *, reprove: bool = False, seconds: float = PROOF_SECONDS) -> tuple[Result | TrialError, bool]:
    """Write what the log earns: a grade, or an error if its bar is wrong. Also returns whether that is news.

    A damaged trial raises, and is left as it is.
    """
    error = read_error(folder) if (folder / ERROR).exists() and not (folder / RESULT).exists() else None
    if error and (error.disproved or not (folder / LOG).exists()):
        return error, False
    log, agent = read_log(folder)
    setup, before = log.setup, _saved_result(folder)
    game = Game(setup)
    game.replay(log.turns)
    if game.ending and setup.bar:
        best = proof_from(prove(setup.instance, seconds), setup.instance).npv if reprove else setup.bar.optimum
        if (best := max(best, game.ending.npv)) > setup.bar.optimum:
            cause = (
                f"{setup.instance.name} was played against an optimum of {setup.bar.optimum}, but {best} can be "
                "reached. That is an error in the benchmark: take the proof out of the game's file, and play afresh."
            )
            file = GameFile(setup.instance, secret=setup.secret)
            return save_error(folder, file, setup.settings, agent, cause, disproved=True), True
        if best < setup.bar.optimum:
            raise Fault(f"The solver's optimum of {best} is below the {setup.bar.optimum} on file.")
    result = save_grade(folder, grade(log), agent)
    return result, before is None or replace(before, planproof_version=result.planproof_version) != result


def _saved_result(folder: Path) -> Result | None:
    """One from a newer release raises, so that it is not written over."""
    try:
        return read_result(folder)
    except BadInput:
        return None
