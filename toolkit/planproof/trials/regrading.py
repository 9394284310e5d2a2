"""Grading a saved trial again, from its log."""

from dataclasses import replace
from pathlib import Path

from planproof.local import prove
from planproof.trials.folder import RESULT, read_log, read_result, save_grade
from planproof.trials.result import Result
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet.proof import PROOF_SECONDS, proof_from
from planproof_grader.grading import grade


def regrade(folder: Path, *, reprove: bool = False, seconds: float = PROOF_SECONDS) -> tuple[Result, bool]:
    """Write the grade that the log gives. Also returns whether the saved result said something else."""
    log, agent = read_log(folder)
    graded = grade(log)
    if reprove:
        optimum = proof_from(prove(log.setup.instance, seconds), log.setup.instance).npv
        if optimum != graded.optimum:
            raise Fault(f"The optimum of {graded.task} is {optimum}, but the game was played against {graded.optimum}.")
    try:
        before = read_result(folder) if (folder / RESULT).exists() else None
    except BadInput:
        before = None
    result = save_grade(folder, graded, agent)
    return result, before is None or replace(before, planproof_version=result.planproof_version) != result
