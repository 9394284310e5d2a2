"""The flags of `planproof run`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from planproof.cli import options
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.proof import PROOF_SECONDS

_GO_WITH = {
    "agent": ("error_exit", "mount", "sealed"),
    "model": ("token_limit", "tools", "option", "system_prompt", "prices", "cost_limit"),
}


def _with_model(what: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(help=what, metavar=metavar, rich_help_panel="With --model", **limits)


@dataclass(frozen=True)
class RunFlags:
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the trials go. Run again to resume.")]
    tasks: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[TASK]...",
            help="Suites, public tasks, game files, AllocBench tasks or folders of them. Default: the public games.",
        ),
    ] = None
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="oracle or nop. For games also fcfs, random, list-strict, list-loose (each may end in -drop-K), "
            "triage, planner, expert or expert-no-questions.",
        ),
    ] = None
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="CMD",
            help="A shell command, given PLANPROOF_BENCHMARK. For a game it gets PLANPROOF_SERVER and "
            "PLANPROOF_GAME_TOKEN, and for AllocBench it starts in a copy of the workspace.",
        ),
    ] = None
    error_exit: Annotated[
        list[int] | None,
        typer.Option(
            metavar="CODE", min=1, max=255, help="With --agent: this exit status is an error, not a score. Repeatable."
        ),
    ] = None
    mount: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="With --agent: let a sealed command read this file or folder. Repeatable."),
    ] = None
    sealed: Annotated[
        bool | None,
        typer.Option(
            "--sealed/--unsealed",
            help="With --agent: run it in a sandbox, or with all your access. Default: sealed on secret tasks or with "
            "--model.",
            show_default=False,
        ),
    ] = None
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model, as Inspect names it.")] = None
    token_limit: Annotated[int | None, _with_model("Stop it after this many tokens in one trial.", min=1)] = None
    tools: Annotated[
        str | None,
        _with_model(
            "code gives it a bash tool in a sandbox while it plays a game. Default: none. AllocBench always has one.",
            metavar="none|code",
        ),
    ] = None
    option: Annotated[
        list[str] | None,
        _with_model(
            "A generation setting of Inspect's, such as temperature, reasoning_effort or max_tokens. Repeatable.",
            metavar="KEY=VALUE",
        ),
    ] = None
    system_prompt: Annotated[Path | None, _with_model("A system prompt, before our instruction.", "FILE")] = None
    prices: Annotated[
        str | None,
        _with_model(
            "Dollars for a million tokens. Add cached=D and cache_write=D where they differ from input.",
            metavar="input=D,output=D",
        ),
    ] = None
    cost_limit: Annotated[float | None, _with_model("Stop when this command has spent so much.", "DOLLARS")] = None
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the trials, estimate a model's tokens, and play nothing.")
    ] = False
    label: options.Label = ""
    tag: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Record a fact about the agent, such as step=400. Repeatable."),
    ] = None
    shard: Annotated[
        str | None, typer.Option(metavar="I/N", help="Play only one of N shares of the trials, counting I from 0.")
    ] = None
    only: Annotated[str, typer.Option(metavar="BENCHMARK", help="Play only the gauntlet or allocbench tasks.")] = ""
    planner: options.Planner = False
    trials: Annotated[int, typer.Option(min=1, max=100_000, help="Of each task.")] = 1
    jobs: Annotated[int, typer.Option(min=1, max=1024, help="Trials at once.")] = 1
    seed: Annotated[
        int | None,
        typer.Option(
            min=0, help="For a built-in player's first trial; each next adds one. Default: 0, or 100 for the expert."
        ),
    ] = None
    clock: Annotated[
        int | None,
        typer.Option(
            metavar="SECONDS",
            min=0,
            max=limits.LONGEST_CLOCK,
            help="Real time for a trial; 0 for no limit. Default: an hour for a game, and two for AllocBench.",
        ),
    ] = None
    seconds: options.ProofSeconds = PROOF_SECONDS
    sandbox: Annotated[
        str, typer.Option(help="For submissions and a model's code: auto, a name, or none for submissions you trust.")
    ] = "auto"
    server: Annotated[
        str, typer.Option(metavar="CONTROL_ADDRESS", help="Use this deployment, and not embedded services.")
    ] = ""
    chat_server: options.ChatServer = ""

    def __post_init__(self) -> None:
        if (self.player is None) == (self.agent is None and self.model is None):
            raise BadInput("Give --player NAME, or else --agent 'CMD', --model PROVIDER/MODEL or both of those.")
        for main, names in _GO_WITH.items():
            for name in names:
                if getattr(self, main) is None and getattr(self, name) not in (None, []):
                    flag = "--sealed or --unsealed" if name == "sealed" else f"--{name.replace('_', '-')}"
                    raise BadInput(f"{flag} goes with --{main}.")
