"""Checks a finished task's fairness again, from its files alone."""

import json
from pathlib import Path

from planproof.benchmarks.allocbench.factory import fairness
from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair
from planproof.benchmarks.allocbench.factory.house import certificate
from planproof.benchmarks.allocbench.taskfolder import read_task_files
from planproof_core import jsontext
from planproof_core.allocbench.parser import parse_plan, parse_request


def flaw_of(folder: Path) -> str | None:
    """Why the task is not fair, or None if it is. For a secret task the reason names only the check that failed."""
    source = read_task_files(folder)
    task, archive = source.task, []
    for path, text in source.workspace.items():
        if path.startswith("archive/"):
            run = jsontext.loads(text, path)
            archive.append(
                ArchivedRun(Path(path).stem, parse_request(run["request"], path), parse_plan(run["response"], path))
            )
    try:
        if task.level:
            claims = json.loads(source.private["certificate.json"])
            witnesses = claims["staircase"], claims["neighbours_contradicted"]
            left_open = certificate.certify(task.policy, archive, task.cases, *witnesses).open_variants
        else:
            left_open = fairness.certify(task.policy, archive, task.cases).open_variants
        # The verifier keeps only the listed ones out of the follow-ups that it builds on a submission's own plan.
        for name in sorted(set(left_open) - set(task.open_variants)):
            raise Unfair(f"Open variants: the certificate does not list {name!r}.")
    except Unfair as unfair:
        return str(unfair) if task.public else f"{str(unfair).partition(':')[0]}: this check fails."
    return None
