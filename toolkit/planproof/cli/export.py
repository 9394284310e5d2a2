"""`planproof export`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from planproof.cli.options import Clock
from planproof_core.gauntlet import limits

app = typer.Typer(help="Write tasks in the format of another harness.", no_args_is_help=True)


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
    from planproof.integrations.harbor.export import export

    datasets = export(tasks or [], out, shared_verifier=shared_verifier, clock_seconds=clock)
    for dataset in datasets:
        count = len(dataset.tasks)
        warning = " It holds secret tasks: do not publish it." * dataset.secret
        typer.echo(f"{dataset.folder}: {count} task{'s' * (count != 1)}.{warning}")
    if shared_verifier and datasets[-1].folder.name == "allocbench":
        typer.echo(
            "AllocBench keeps its separate verifier, so that its hidden cases never enter the agent's container."
        )
    typer.echo(f"Try it: harbor run -p {shlex.quote(str(datasets[0].folder))} -a oracle")
