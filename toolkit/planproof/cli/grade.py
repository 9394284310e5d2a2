"""`planproof grade`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planproof.cli import options
from planproof_core.errors import Fault, NotFound, PlanproofError
from planproof_core.gauntlet.proof import PROOF_SECONDS

if TYPE_CHECKING:
    from planproof.report.finding import Found
    from planproof.trials.result import Result, TrialError


def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A trial's folder, or one that holds trials.")],
    reprove: Annotated[bool, typer.Option("--reprove", help="Prove each optimum again.")] = False,
    seconds: options.ProofSeconds = PROOF_SECONDS,
) -> None:
    """Grade saved trials again from their logs, and rewrite reward.json and result.json."""
    from planproof.cli.summary import print_summary
    from planproof.report.finding import find_trials
    from planproof.trials.result import TrialError

    trials, failures = [], []
    for found in find_trials([folder]):
        try:
            trial = _regrade(found, reprove, seconds)
        except PlanproofError as error:
            failures.append(str(error) if str(found.folder) in str(error) else f"{found.folder}: {error}")
            continue
        trials += [trial] if trial else []
        failures += [f"{found.folder}: {trial.error}"] if isinstance(trial, TrialError) else []
    if not trials and not failures:
        raise NotFound(f"There is no played game in {folder}.")
    print_summary(trials)
    if failures:
        raise Fault("\n".join(failures))


def _regrade(found: "Found", reprove: bool, seconds: float) -> "Result | TrialError | None":
    """None where no game was played to its end. In a Harbor trial only the verifier's folder counts."""
    from planproof.report.finding import Kind
    from planproof.report.harbor import read_harbor_trial
    from planproof.trials.folder import ERROR, LOG, RESULT
    from planproof.trials.regrading import regrade

    harbor = read_harbor_trial(found.folder) if found.kind is Kind.HARBOR else None
    if harbor and harbor.error:
        raise Fault(f"It has no score. {harbor.error}")
    folder = harbor.left_by_verifier(LOG) if harbor else found.folder
    if not folder or not any((folder / name).exists() for name in (LOG, RESULT, ERROR)):
        return None
    trial, changed = regrade(folder, reprove=reprove, seconds=seconds)
    if changed:
        print(f"{folder}: the saved result was missing or wrong, and was rewritten.", file=sys.stderr)
    return replace(trial, agent=harbor.seated(trial.agent)) if harbor else trial
