"""Makes the agent that `--player`, `--agent` and `--model` choose. A dry run needs no key or sandbox."""

import math
import sys
from typing import TYPE_CHECKING

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.seat import PLAYERS, StoredSolver
from planproof.benchmarks.gauntlet.prompts import command_instruction
from planproof.benchmarks.gauntlet.seats import PlayerAgent
from planproof.cli.run_context import RunContext
from planproof.cli.run_flags import RunFlags
from planproof.extras import require
from planproof.harness.command_agent import ShellCommand
from planproof.harness.identity import clock_setting
from planproof.harness.sealing import check_exists, choose_sandbox
from planproof.harness.trial_loop import AnyAgent
from planproof_core.errors import BadInput
from planproof_core.sandbox.spec import AUTO, Spec

if TYPE_CHECKING:
    from planproof.integrations.inspect.usage_meter import Spending


def agents_for(context: RunContext, spending: "Spending | None") -> dict[str, AnyAgent]:
    """The agent as it plays each benchmark that has tasks, by the benchmark's name."""
    flags = context.flags
    check_exists(flags.mount or ())
    if flags.model is not None:
        return _models(flags.model, context, spending)
    if flags.player is not None:
        return _players(flags.player, context)
    sealed = context.secret if flags.sealed is None else flags.sealed
    spec = _sandbox(context, network=True) if sealed else None
    return {benchmark: _shell_command(context, benchmark, spec) for benchmark in context.tasks}


def spending_of(flags: RunFlags) -> "Spending | None":
    if flags.cost_limit is not None and not 0 < flags.cost_limit < math.inf:
        raise BadInput(f"--cost-limit takes dollars, more than 0, not {flags.cost_limit}.")
    if flags.prices is None:
        if flags.cost_limit is not None:
            raise BadInput("--cost-limit needs the model's prices, as in --prices input=3,output=15.")
        return None
    require("inspect_ai", "inspect")
    from planproof.integrations.inspect.usage_meter import Spending, read_prices

    return Spending(read_prices(flags.prices), limit=flags.cost_limit)


def _players(name: str, context: RunContext) -> dict[str, AnyAgent]:
    agents: dict[str, AnyAgent] = {}
    if "gauntlet" in context.tasks:
        agents["gauntlet"] = PlayerAgent(name, context.flags.label, planner=context.flags.planner)
    if "allocbench" in context.tasks:
        if name in PLAYERS:
            agents["allocbench"] = StoredSolver(name, context.flags.label)
        elif agents:
            print(f"Only {' and '.join(PLAYERS)} play AllocBench, so its tasks are left out.", file=sys.stderr)
        else:
            raise BadInput(f"AllocBench has no player called {name!r}. Choose {' or '.join(PLAYERS)}.")
    return agents


def _models(name: str, context: RunContext, spending: "Spending | None") -> dict[str, AnyAgent]:
    require("inspect_ai", "inspect")
    from planproof.integrations.inspect.agent import ModelAgent, ModelConfig
    from planproof.integrations.inspect.sample_trial import Scaffold
    from planproof.integrations.inspect.settings import read_options

    flags, has_command = context.flags, context.flags.agent is not None
    if has_command and flags.tools:
        raise BadInput("--tools is for a model alone, since an --agent brings its own.")
    if flags.sealed is False:
        raise BadInput("--agent reaches --model only from inside the sandbox, so leave out --unsealed or --model.")
    if flags.tools not in (None, "none", "code"):
        raise BadInput(f"--tools takes none or code, not {flags.tools!r}.")
    config = read_options(flags.option or (), flags.system_prompt)
    model = ModelConfig(name, config, flags.out, token_limit=flags.token_limit, private=context.secret)
    if not flags.dry_run:
        model.connect()
    with_code = {each for each in context.tasks if has_command or flags.tools == "code" or each == "allocbench"}
    spec = _sandbox(context, network=False) if with_code else None
    agents: dict[str, AnyAgent] = {}
    for each in context.tasks:
        command = _shell_command(context, each, spec) if has_command else None
        scaffold = Scaffold(sandbox=spec if each in with_code else None, command=command, spending=spending)
        agents[each] = ModelAgent(model, each, context.clocks[each], scaffold, _settings(context, each))
    return agents


def _sandbox(context: RunContext, *, network: bool) -> Spec:
    if context.flags.dry_run:
        return Spec(AUTO, network=network)
    mounts = context.flags.mount or ()
    return choose_sandbox(context.flags.sandbox, mounts=mounts, hidden=context.hidden, network=network)


def _shell_command(context: RunContext, benchmark: str, spec: Spec | None) -> ShellCommand:
    return ShellCommand(
        context.flags.agent or "",
        benchmark,
        spec=spec,
        error_exits=context.flags.error_exit or (),
        instruction=command_instruction(context.clocks[benchmark]) if benchmark == "gauntlet" else workspace.WHERE,
        settings=_settings(context, benchmark),
    )


def _settings(context: RunContext, benchmark: str) -> dict[str, int]:
    """A game's clock is no setting, since it is among the game's conditions."""
    return {} if benchmark == "gauntlet" else clock_setting(context.clocks[benchmark], workspace.CLOCK_SECONDS)
