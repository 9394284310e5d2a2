"""`planproof run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from planproof.cli import model_flags, options
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.proof import PROOF_SECONDS


def run(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the trials go. Run again to resume.")],
    tasks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TASK]...",
            help="Suites, public tasks, game files, AllocBench tasks or folders of them. Default: the public games.",
        ),
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="oracle or nop. For games also fcfs, random, list-strict, list-loose (each may end in -drop-K), "
            "triage, planner, expert or expert-no-questions.",
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="CMD",
            help="A shell command, given PLANPROOF_BENCHMARK. For a game it gets PLANPROOF_SERVER and "
            "PLANPROOF_GAME_TOKEN, and for AllocBench it starts in a copy of the workspace.",
        ),
    ] = None,
    error_exit: Annotated[
        list[int] | None,
        typer.Option(
            metavar="CODE", min=1, max=255, help="With --agent: this exit status is an error, not a score. Repeatable."
        ),
    ] = None,
    mount: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="With --agent: let a sealed command read this file or folder. Repeatable."),
    ] = None,
    sealed: Annotated[
        bool | None,
        typer.Option(
            "--sealed/--unsealed",
            help="With --agent: run it in a sandbox, or with all your access. Default: sealed on secret tasks or with "
            "--model.",
            show_default=False,
        ),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model, as Inspect names it.")] = None,
    token_limit: model_flags.TokenLimit = None,
    tools: model_flags.Tools = None,
    option: model_flags.Options = None,
    system_prompt: model_flags.SystemPrompt = None,
    prices: model_flags.Prices = None,
    cost_limit: model_flags.CostLimit = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the trials, estimate a model's tokens, and play nothing.")
    ] = False,
    label: Annotated[str, typer.Option(metavar="NAME", help="The agent's name in results and reports.")] = "",
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Record a fact about the agent, such as step=400. Repeatable."),
    ] = None,
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Play only one of N shares of the trials, counting I from 0.")
    ] = None,
    only: Annotated[str, typer.Option(metavar="BENCHMARK", help="Play only the gauntlet or allocbench tasks.")] = "",
    planner: options.Planner = False,
    trials: Annotated[int, typer.Option(min=1, max=100_000, help="Of each task.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, max=1024, help="Trials at once.")] = 1,
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, help="For a built-in player's first trial; each next adds one. Default: 0, or 100 for the expert."
        ),
    ] = None,
    clock: Annotated[
        int | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            max=limits.LONGEST_CLOCK,
            help="Real time for a trial; 0 for no limit. Default: an hour for a game, and two for AllocBench.",
        ),
    ] = None,
    seconds: options.ProofSeconds = PROOF_SECONDS,
    sandbox: Annotated[
        str, typer.Option(help="For submissions and a model's code: auto, a name, or none for submissions you trust.")
    ] = "auto",
    server: Annotated[
        str, typer.Option(metavar="CONTROL_ADDRESS", help="Use this deployment, and not embedded services.")
    ] = "",
    chat_server: options.ChatServer = "",
) -> None:
    """Have an agent play a suite, games or AllocBench tasks, and grade them."""
    from planproof.benchmarks.gauntlet.player_agent import default_seed
    from planproof.cli.agent_flags import AgentFlags
    from planproof.cli.run_context import RunContext
    from planproof.cli.run_plan import RunPlan
    from planproof.harness.shards import Shard
    from planproof.harness.trial_loop import Run

    share = None if shard is None else Shard.parse(shard)
    context = RunContext(
        tasks or [],
        out,
        only=only,
        planner=planner,
        clock=clock,
        proof_seconds=seconds,
        sandbox=sandbox,
        server=server,
        chat_server=chat_server,
    )
    with_model = model_flags.ModelFlags(
        token_limit=token_limit,
        tools=tools,
        option=option,
        system_prompt=system_prompt,
        prices=prices,
        cost_limit=cost_limit,
    )
    flags = AgentFlags(
        player=player,
        command=agent,
        model=model,
        label=label,
        seed=seed or 0,
        tags=_read_tags(tag or []),
        context=context,
        with_model=with_model,
        error_exits=error_exit or (),
        mounts=mount or (),
        sealed=sealed,
        dry_run=dry_run,
    )
    planned, first_seed = [], default_seed(player) if seed is None else seed
    for name, playing in flags.agents().items():
        part = Run(context.benchmarks[name], playing, flags.fields(playing.record, name) | {"shard": str(share or "")})
        planned += [(part, trial) for trial in part.plan(context.tasks[name], trials, out, first_seed)]
    plan = RunPlan(planned, share)
    if plan.ended:
        print(f"Resuming: {len(plan.ended)} of {len(plan.trials)} trials are already played.", file=sys.stderr)
    if dry_run:
        from planproof.cli.dry_run import print_plan

        print_plan(plan.waiting, None if model is None else with_model)
        return
    plan.play(context, jobs, with_model.spending)


def _read_tags(given: list[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for text in given:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise BadInput(f"--tag takes KEY=VALUE, such as step=400, not {text!r}.")
        if tags.setdefault(key, value) != value:
            raise BadInput(f"--tag {key} is given twice.")
    return tags
