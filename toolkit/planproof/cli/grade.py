"""`planproof grade`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.registry import BENCHMARKS
from planproof.cli import options
from planproof.cli.summary import print_summary
from planproof.harness.errorfile import ERROR, read_error
from planproof.harness.harbor_jobs import read_harbor_trial
from planproof.harness.records import EndedTrial, ErroredTrial
from planproof.harness.trial_reader import TrialFolder, find_trials
from planproof_core.errors import Fault, NotFound, PlanproofError
from planproof_core.gauntlet.proof import PROOF_SECONDS


def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A trial's folder, or one that holds trials.")],
    reprove: Annotated[bool, typer.Option("--reprove", help="Prove each optimum again.")] = False,
    seconds: options.ProofSeconds = PROOF_SECONDS,
) -> None:
    """Grade saved trials again from their logs, and rewrite reward.json and result.json."""
    trials, failures = [], []
    for found in find_trials([folder], BENCHMARKS):
        try:
            trial = _regrade(Gauntlet(proof_seconds=seconds), found, reprove)
        except PlanproofError as error:
            failures.append(str(error) if str(found.path) in str(error) else f"{found.path}: {error}")
            continue
        if trial:
            trials.append(trial)
        if isinstance(trial, ErroredTrial):
            failures.append(f"{found.path}: {trial.error}")
    if not trials and not failures:
        raise NotFound(f"There is no played game in {folder}.")
    print_summary(trials)
    if failures:
        raise Fault("\n".join(failures))


def _regrade(gauntlet: Gauntlet, found: TrialFolder, reprove: bool) -> EndedTrial | None:
    """None where no game was played to its end. In a Harbor trial only the verifier's folder counts."""
    harbor = read_harbor_trial(found.path) if found.harbor else None
    if harbor and harbor.error:
        raise Fault(f"It has no score. {harbor.error}")
    folder = harbor.left_by_verifier(gauntlet.played_file) if harbor else found.path
    if not folder or not (
        any((folder / name).exists() for name in (gauntlet.played_file, gauntlet.graded_file))
        or ((folder / ERROR).exists() and read_error(folder).benchmark == gauntlet.name)
    ):
        return None
    trial, changed = gauntlet.regrade(folder, reprove=reprove)
    if changed:
        print(f"{folder}: the saved result was missing or wrong, and was rewritten.", file=sys.stderr)
    return harbor.ended(trial) if harbor else trial
