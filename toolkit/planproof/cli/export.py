"""`planproof export`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from planproof.cli.options import Clock
from planproof.integrations.chat_dataset import export_chats
from planproof.integrations.harbor.export import export
from planproof_core.gauntlet import limits
from planproof_core.text import printable

_SECRET_WARNING = " It holds secret tasks: do not publish it."

app = typer.Typer(help="Write tasks and trials in the formats of other tools.", no_args_is_help=True)


@app.command()
def harbor(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets gauntlet/, gauntlet-planner/ and allocbench/.")],
    tasks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GAME or TASK]...",
            help="Certified games, AllocBench tasks, or folders of either. Default: the public tasks.",
            show_default=False,
        ),
    ] = None,
    shared_verifier: Annotated[
        bool, typer.Option("--shared-verifier", help="Verify games from the agent's container, with a control token.")
    ] = False,
    clock: Clock = limits.CLOCK_SECONDS,
) -> None:
    """Write Harbor datasets. They build with no published planproof package or image."""
    datasets = export(tasks or [], out, shared_verifier=shared_verifier, clock_seconds=clock)
    for dataset in datasets:
        count = len(dataset.tasks)
        warning = _SECRET_WARNING if dataset.secret else ""
        print(f"{dataset.folder}: {count} task{'' if count == 1 else 's'}.{warning}")
    if shared_verifier and datasets[-1].folder.name == "allocbench":
        print("AllocBench keeps its separate verifier, so that its hidden cases never enter the agent's container.")
    print(f"Try it: harbor run -p {shlex.quote(str(datasets[0].folder))} -a oracle")


@app.command()
def chats(
    trials: Annotated[list[Path], typer.Argument(metavar="TRIALS...", help="Folders of trials, or Harbor jobs.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Gets a line of JSON for each graded trial.")],
    passed: Annotated[bool, typer.Option("--passed", help="Only the trials that passed.")] = False,
    include_secret: Annotated[
        bool, typer.Option("--include-secret", help="Also export trials of secret tasks, which spoils them as tests.")
    ] = False,
) -> None:
    """Write trials as chat messages with roles, for supervised training."""
    done = export_chats(trials, out, include_secret=include_secret, passed_only=passed)
    for folder, why in done.left_out.items():
        print(printable(f"Left out {folder}: {why}"), file=sys.stderr)
    warning = _SECRET_WARNING if done.secret else ""
    print(f"{out}: {done.written} chat{'' if done.written == 1 else 's'}.{warning}")
