"""`planproof alloc`: make AllocBench tasks, solve requests and verify submissions."""

import json
import os
import sys
from collections import Counter
from dataclasses import asdict, astuple
from pathlib import Path
from typing import Annotated

import typer

from planproof.benchmarks.allocbench.factory.new_task import new_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.task_writer import batch_task, check_destination, write_task
from planproof.benchmarks.allocbench.taskfolder import WORKSPACE, read_task
from planproof.benchmarks.allocbench.verdict_archive import author_of, make_room
from planproof.benchmarks.allocbench.verdictfile import FILE_NAME, dump_verdict
from planproof.benchmarks.allocbench.verification import local_verifier, remote_verifier, verdict_of
from planproof.cli import options
from planproof.cli.progress import progress_bar
from planproof.harness.seeds import batch_seed, chosen_seed, is_secret
from planproof_allocator_verifier.api import open_sandbox
from planproof_core.allocbench.misspellings import check_names
from planproof_core.allocbench.parser import parse_policy, parse_request
from planproof_core.allocbench.request import rows_to_json
from planproof_core.allocbench.submission import read_submission
from planproof_core.allocbench.verdict import CaseVerdict, Verdict
from planproof_core.errors import Unproved
from planproof_core.files import make_folder, read_json, write_text
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE
from planproof_core.text import printable
from planproof_optimum.allocation_api import AllocationProver

app = typer.Typer(help="AllocBench: recover a hidden allocation policy from an archive.", no_args_is_help=True)


@app.command()
def new(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder, or with --count any folder.")],
    seed: options.Seed = None,
    count: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, help="Make this many, each in a folder under DIR. Run again to resume."),
    ] = None,
    level: Annotated[
        int, typer.Option(min=1, max=4, help="1 has no house rules. 2, 3 and 4 have more of them, and harder ones.")
    ] = 1,
) -> None:
    """Make a task whose archive is proved to hold enough to find its policy."""
    if count is not None:
        _new_batch(out, seed, count, level)
        return
    salt = salt_from(chosen_seed(seed))
    check_destination(out)
    with progress_bar() as show:
        fair = new_task(
            salt, lambda step: print(f"{step} ...", file=sys.stderr), level, lambda share: show(round(100 * share), 100)
        )
    write_task(fair, out)
    visibility = "secret" if salt.public_seed is None else "public"
    typer.echo(f"{fair.name} ({visibility}): {len(fair.archive)} archived runs, {len(fair.cases)} hidden cases.")
    typer.echo(f"Give the agent a copy of {out / 'workspace'} and nothing else. Then:")
    typer.echo(f"  planproof alloc verify {out} COPY")


def _new_batch(out: Path, given_seed: str | None, count: int, level: int) -> None:

    seed = batch_seed(given_seed, out)
    tasks = [batch_task(seed, index, out, level) for index in range(count)]
    make_folder(out)
    missing = [task for task in tasks if not task.is_made()]
    if made := count - len(missing):
        typer.echo(f"Resuming: {made} of {count} tasks are already made.", err=True)
    with progress_bar() as show:
        show(made, count)
        for done, task in enumerate(missing, made + 1):
            task.make()
            show(done, count, task.name)
    typer.echo(
        f"{count} {'secret' if is_secret(seed) else 'public'} {'task is' if count == 1 else 'tasks are'} in {out}."
    )


@app.command()
def solve(
    request: Annotated[Path, typer.Argument(help="A request, or a run from an archive.")],
    policy: Annotated[Path, typer.Option(metavar="FILE", help="Such as a task's private/policy.json.")],
    seconds: Annotated[float, typer.Option(help="The limit on the search.")] = 120.0,
) -> None:
    """Print the proved optimum of a request under a policy, as JSON."""
    data = read_json(request)
    if isinstance(data, dict) and "request" in data and "demand" not in data:
        data = data["request"]
    asked, rules = parse_request(data, str(request)), parse_policy(read_json(policy), str(policy))
    for note in check_names(rules, asked, str(policy)):
        typer.echo(note, err=True)
    found = AllocationProver().solve(asked, rules, seconds)
    if not found.proved:
        raise Unproved(
            f"No optimum was proved in {seconds:g} seconds: the best plan has (fill, lateness, cost) = "
            f"{astuple(found.value)} and the bound is {astuple(found.bound)}. Raise --seconds."
        )
    typer.echo(json.dumps({"assignments": rows_to_json(found.rows), **asdict(found.value)}, indent=2))


@app.command()
def verify(
    task: Annotated[Path, typer.Argument(help="A folder from `alloc new`.")],
    submission: Annotated[Path, typer.Argument(help="A folder that holds allocator/solve.py.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where verdict.json goes.")] = Path(),
    sandbox: Annotated[
        str, typer.Option(help="auto (bubblewrap, else Docker), a sandbox by name, or none for code that you trust.")
    ] = "auto",
    server: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A verifier's control port. Reads PLANPROOF_CONTROL_TOKEN.")
    ] = None,
    label: Annotated[
        str | None,
        typer.Option(
            help="The agent's name in reports; by default, the submission folder's.", callback=options.label_or_default
        ),
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Leave out the line for each case.")] = False,
) -> None:
    """Grade a submission on the hidden cases. Exits 0 on a pass, 1 on a fail and 2 on an error."""
    private_task = read_task(task)
    destination = out / FILE_NAME
    files, author = read_submission(submission), author_of(submission, label)
    make_room(out, private_task.digest, author, submission)
    if server:
        verifier = remote_verifier(server, os.environ.get(CONTROL_TOKEN_VARIABLE, ""), sandbox)
    else:
        verifier = local_verifier(open_sandbox(sandbox, hidden=[task]))
    verdict = verdict_of(
        verifier(private_task, files), lambda case: None if quiet else typer.echo(_case_line(case), err=True)
    )
    write_text(destination, dump_verdict(verdict, author.name, agent_record=asdict(author)), private=not verdict.public)
    typer.echo(f"{_summary(verdict)} See {destination}.")
    if any(out.resolve().is_relative_to(seen.resolve()) for seen in (submission, task / WORKSPACE)):
        typer.echo(f"Warning: {destination} reveals the policy, and lies where an agent works. Move it.", err=True)
    raise typer.Exit(0 if verdict.passed else 1)


def _case_line(case: CaseVerdict) -> str:
    if case.failure is None:
        return f"{case.name}  pass"
    # The message can quote the submission, which must not get to steer the terminal.
    message = printable(case.failure.message)
    return f"{case.name}  FAIL  {case.stage}/{case.failure.rule}: {message}"


def _summary(verdict: Verdict) -> str:
    failures = Counter(case.failure.rule for case in verdict.cases if case.failure)
    where = f"in {verdict.sandbox}" if verdict.isolated else "with NO sandbox"
    passes = len(verdict.cases) - failures.total()
    text = f"{'PASS' if verdict.passed else 'FAIL'} {verdict.task}: {passes} of {len(verdict.cases)} cases, {where}."
    if failures:
        text += f" Failed on {', '.join(f'{rule} ({count})' for rule, count in failures.most_common())}."
    if findings := verdict.findings:
        missed = [finding.rule.name for finding in findings if not finding.found]
        text += f" Score {verdict.score:.2f}, with {len(findings) - len(missed)} of {len(findings)} house rules found"
        text += f"; it missed {', '.join(missed)}." if missed else "."
    if verdict.explained_by:
        text += f" Its plans are optimal for: {'; '.join(verdict.explained_by)}."
    return text
