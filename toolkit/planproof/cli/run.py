"""`planproof run`."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from planproof.cli import options
from planproof.cli.progress import progress_bar
from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.proof import PROOF_SECONDS

if TYPE_CHECKING:
    from planproof.harness.agents import Agent
    from planproof.harness.benchmark import Trial
    from planproof.harness.records import EndedTrial
    from planproof_core.clients.operator import Operator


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
    from planproof.benchmarks.gauntlet.benchmark import Gauntlet
    from planproof.cli.summary import print_summary
    from planproof.harness.loop import Run
    from planproof.harness.records import ErroredTrial
    from planproof_core.files import make_folder
    from planproof_core.gauntlet.log import Settings

    gauntlet = Gauntlet(Settings(planner, clock), seconds)
    tasks = gauntlet.find_tasks(games or [])
    fingerprint = sha256(ascii((player, agent, model, token_limit, seed)).encode()).hexdigest()[:12]
    playing = Run(gauntlet, _agent(player, agent, model, token_limit, label, planner), fingerprint)
    planned = playing.plan(tasks, trials, out, seed)
    make_folder(out)
    ended = {trial.folder: earlier for trial in planned if (earlier := playing.recall(trial))}
    if ended:
        print(f"Resuming: {len(ended)} of {len(planned)} trials are already played.", file=sys.stderr)
    if waiting := [trial for trial in planned if trial.folder not in ended]:
        with (
            _operator(server, chat_server) as gauntlet.operator,
            progress_bar() as show,
            closing(playing.play(waiting, jobs)) as results,
        ):
            for done, (trial, result) in enumerate(results, 1):
                ended[trial.folder] = result
                show(done, len(waiting), _line(trial, result))
    print_summary([ended[trial.folder] for trial in planned])
    print(f"Trials are in {out}.")
    if errors := [trial for trial in ended.values() if isinstance(trial, ErroredTrial)]:
        raise Fault(f"{len(errors)} of {len(planned)} trials have no score. {errors[0].error}")


def _agent(
    player: str | None, command: str | None, model: str | None, token_limit: int | None, label: str, planner: bool
) -> "Agent[Any]":
    from planproof.benchmarks.gauntlet.built_in import BuiltIn
    from planproof.extras import require
    from planproof.harness.command import ShellCommand

    if sum(choice is not None for choice in (player, command, model)) != 1:
        raise BadInput("Give exactly one of --player NAME, --agent 'CMD' and --model NAME.")
    if model is not None:
        require("inspect_ai", "inspect")
        from planproof.integrations.inspect.agent import model_agent

        return model_agent(model, label, token_limit)
    if token_limit is not None:
        raise BadInput("--token-limit goes with --model.")
    return BuiltIn(player, label, planner=planner) if player is not None else ShellCommand(command or "", label)


@contextmanager
def _operator(server: str, chat_server: str) -> Iterator["Operator"]:
    from planproof.deployment.process import embedded
    from planproof_core.clients.operator import PATIENCE, Operator, checked_token

    with ExitStack() as stack:
        if server:
            token = checked_token(server)
        else:
            addresses, token = stack.enter_context(embedded())
            server = addresses["control"]
        yield stack.enter_context(Operator(server, token, chat_server, PATIENCE))


def _line(trial: "Trial[Any]", ended: "EndedTrial") -> str:
    from planproof.cli.summary import verdict
    from planproof.harness.command import AGENT_LOG
    from planproof.harness.records import GradedTrial

    note = ended.agent.stop if isinstance(ended, GradedTrial) else ended.error
    if note and (trial.folder / AGENT_LOG).exists():
        silent = isinstance(ended, GradedTrial) and ended.measures.messages == 0
        note += f"{', with no message sent' * silent}; see {trial.folder / AGENT_LOG}"
    line = f"{ended.task}, trial {trial.number}: {verdict(ended)}"
    return f"{line} ({note})" if note else line
