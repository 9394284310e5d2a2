"""Grading a saved trial again, from its log."""

from dataclasses import replace
from pathlib import Path

from planproof.local import prove
from planproof.report.finding import Kind, find_trials
from planproof.trials.folder import LOG, RESULT, read_log, read_result, save_grade
from planproof.trials.result import Result
from planproof_core.errors import BadInput, Fault, NotFound
from planproof_core.gauntlet.proof import PROOF_SECONDS, proof_from
from planproof_grader.grading import grade


def logged_folders(root: Path) -> list[Path]:
    """The folders of the games that were played under `root`. In a Harbor trial, only the verifier's counts."""
    folders = []
    for found in find_trials([root]):
        if found.kind is Kind.HARBOR:
            folders += [log.parent for log in sorted((found.folder / "verifier").rglob(LOG))]
        elif found.kind is not Kind.VERDICT and any((found.folder / name).exists() for name in (LOG, RESULT)):
            folders.append(found.folder)
    if not folders:
        raise NotFound(f"There is no played game in {root}: no folder there holds {LOG}.")
    return folders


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
