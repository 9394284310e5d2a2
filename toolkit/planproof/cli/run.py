"""`planproof run`."""

import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from planproof.cli import options
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.proof import PROOF_SECONDS

if TYPE_CHECKING:
    from planproof.operator import Operator
    from planproof.trials.agents import Agent
    from planproof.trials.result import Result, TrialError
    from planproof.trials.running import Run, Trial


def run(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the trials go. Run again to resume.")],
    games: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GAME]...", help="Public tasks, game files or folders. Default: the public tasks."),
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="nop, fcfs, random, list-strict|loose[-drop-K], triage, planner, expert or oracle."
        ),
    ] = None,
    agent: Annotated[
        str | None,
        typer.Option(metavar="CMD", help="A shell command, given PLANPROOF_SERVER and PLANPROOF_GAME_TOKEN."),
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="A model, as Inspect names it.")] = None,
    token_limit: Annotated[
        int | None, typer.Option(min=1, help="With --model: stop it after this many tokens in one game.")
    ] = None,
    label: Annotated[str, typer.Option(metavar="NAME", help="The agent's name in results and reports.")] = "",
    planner: options.Planner = False,
    trials: Annotated[int, typer.Option(min=1, max=100_000, help="Of each game.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, max=1024, help="Trials at once.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="For a built-in player's first trial; each next adds one.")] = 0,
    clock: options.Clock = limits.CLOCK_SECONDS,
    seconds: options.ProofSeconds = PROOF_SECONDS,
    server: Annotated[
        str, typer.Option(metavar="CONTROL_ADDRESS", help="Use this deployment, and not embedded services.")
    ] = "",
    chat_server: options.ChatServer = "",
) -> None:
    """Have an agent play games, and grade them."""
    from planproof.cli.summary import print_summary
    from planproof.files import make_folder
    from planproof.tasks.catalog import read_games
    from planproof.trials.result import TrialError
    from planproof.trials.running import Run, finished, plan_trials
    from planproof_core.gauntlet.log import Settings

    files, settings = read_games(games or []), Settings(planner, clock)
    seated = _agent(player, agent, model, token_limit, label)
    for file in files:
        seated.check(file, settings)
    make_folder(out)
    fingerprint = sha256(ascii((player, agent, model, token_limit, seed)).encode()).hexdigest()[:12]
    record = replace(seated.record, fingerprint=fingerprint)
    planned = plan_trials(files, seated.record.name, settings, trials, out)
    ended: dict[Path, Result | TrialError] = {
        trial.folder: result for trial in planned if (result := finished(trial, record, settings))
    }
    if ended:
        print(f"Resuming: {len(ended)} of {len(planned)} trials are already played.", file=sys.stderr)
    if waiting := [trial for trial in planned if trial.folder not in ended]:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that agents are stopped either way
        with _operator(server, chat_server) as operator:
            ended |= _with_progress(Run(operator, seated, fingerprint, settings, seed, seconds), waiting, jobs)
    print_summary([ended[trial.folder] for trial in planned])
    print(f"Trials are in {out}.")
    if errors := [trial for trial in ended.values() if isinstance(trial, TrialError)]:
        raise Fault(f"{len(errors)} of {len(planned)} trials have no score. {errors[0].error}")


def _agent(player: str | None, command: str | None, model: str | None, token_limit: int | None, label: str) -> "Agent":
    from planproof.trials.agents import BuiltIn, ShellCommand

    if sum(choice is not None for choice in (player, command, model)) != 1:
        raise BadInput("Give exactly one of --player NAME, --agent 'CMD' and --model NAME.")
    if model is not None:
        from planproof.models import model_agent

        return model_agent(model, label, token_limit)
    if token_limit is not None:
        raise BadInput("--token-limit goes with --model.")
    return BuiltIn(player, label) if player is not None else ShellCommand(command or "", label)


@contextmanager
def _operator(server: str, chat_server: str) -> Iterator["Operator"]:
    from planproof.operator import Operator, control_token
    from planproof.testing import services
    from planproof.trials.agents import PATIENCE

    with ExitStack() as stack:
        if server:
            token = control_token()
            with Operator(server, token) as impatient:
                impatient.check()
        else:
            embedded = stack.enter_context(services())
            server, token = embedded.control_address, embedded.control_token
        yield stack.enter_context(Operator(server, token, chat_server, PATIENCE))


def _with_progress(playing: "Run", trials: Sequence["Trial"], jobs: int) -> dict[Path, "Result | TrialError"]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    from planproof.cli.summary import verdict
    from planproof.trials.agents import AGENT_LOG
    from planproof.trials.result import Result, TrialError

    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    columns = (BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    ended: dict[Path, Result | TrialError] = {}
    with (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
        closing(playing.play(trials, jobs)) as results,
    ):
        bar = progress.add_task("", total=len(trials))
        for trial, result in results:
            ended[trial.folder] = result
            note = result.error if isinstance(result, TrialError) else result.agent.stop
            if note and (trial.folder / AGENT_LOG).exists():
                silent = isinstance(result, Result) and not result.messages
                note += f"{', with no message sent' * silent}; see {trial.folder / AGENT_LOG}"
            line = f"[{len(ended)}/{len(trials)}] {result.task}, trial {trial.number}: {verdict(result)}"
            console.print(f"{line} ({note})" if note else line)
            progress.advance(bar)
    return ended
