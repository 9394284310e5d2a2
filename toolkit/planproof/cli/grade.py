"""`planproof grade`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from planproof.cli import options
from planproof_core.errors import Fault, PlanproofError
from planproof_core.gauntlet.proof import PROOF_SECONDS


def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A trial's folder, or one that holds trials.")],
    reprove: Annotated[bool, typer.Option("--reprove", help="Prove each optimum again.")] = False,
    seconds: options.ProofSeconds = PROOF_SECONDS,
) -> None:
    """Grade saved trials again from their logs, and rewrite reward.json and result.json."""
    from planproof.cli.summary import print_summary
    from planproof.trials.regrading import logged_folders, regrade

    results, failures = [], []
    for trial in logged_folders(folder):
        try:
            result, changed = regrade(trial, reprove=reprove, seconds=seconds)
        except PlanproofError as error:
            failures.append(str(error) if str(trial) in str(error) else f"{trial}: {error}")
            continue
        results.append(result)
        if changed:
            print(
                f"{trial}: the saved result was missing or differed from the log's, and was rewritten.", file=sys.stderr
            )
    print_summary(results)
    if failures:
        raise Fault("\n".join(failures))
