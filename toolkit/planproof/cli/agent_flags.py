"""The flags of `planproof run` that choose who plays, and the agents that they make."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.seat import PLAYERS, StoredSolver
from planproof.benchmarks.gauntlet.player_agent import PlayerAgent
from planproof.benchmarks.gauntlet.prompts import command_instruction
from planproof.cli.model_flags import ModelFlags
from planproof.cli.run_context import RunContext
from planproof.extras import require
from planproof.harness.command_agent import ShellCommand
from planproof.harness.identity import AgentChoice, clock_setting
from planproof.harness.sealing import check_exists, choose_sandbox
from planproof.harness.trial_loop import AnyAgent
from planproof_core.errors import BadInput
from planproof_core.sandbox.spec import AUTO, Spec


@dataclass(frozen=True, kw_only=True)
class AgentFlags(AgentChoice):
    """`--player`, `--agent` and `--model`, with the flags that go with them. A dry run needs no key or sandbox."""

    context: RunContext
    with_model: ModelFlags
    error_exits: Sequence[int]
    mounts: Sequence[Path]
    sealed: bool | None  # None: on secret tasks, or with a model
    dry_run: bool

    def agents(self) -> dict[str, AnyAgent]:
        """The agent as it plays each benchmark that has tasks, by the benchmark's name."""
        if (self.player is None) == (self.command is None and self.model is None):
            raise BadInput("Give --player NAME, or else --agent 'CMD', --model PROVIDER/MODEL or both of those.")
        given = {
            "--error-exit": self.error_exits,
            "--mount": self.mounts,
            "--sealed or --unsealed": self.sealed is not None,
        }
        if self.command is None and (flag := next(filter(given.get, given), None)):
            raise BadInput(f"{flag} goes with --agent.")
        check_exists(self.mounts)
        if self.model is not None:
            return self._models(self.model)
        self.with_model.refuse_any()
        if self.player is not None:
            return self._players(self.player)
        sealed = self.context.secret if self.sealed is None else self.sealed
        spec = self._sandbox(network=True) if sealed else None
        return {benchmark: self._shell_command(benchmark, spec) for benchmark in self.context.tasks}

    def _players(self, name: str) -> dict[str, AnyAgent]:
        agents: dict[str, AnyAgent] = {}
        if "gauntlet" in self.context.tasks:
            agents["gauntlet"] = PlayerAgent(name, self.label, planner=self.context.planner)
        if "allocbench" in self.context.tasks:
            if name in PLAYERS:
                agents["allocbench"] = StoredSolver(name, self.label)
            elif agents:
                print(f"Only {' and '.join(PLAYERS)} play AllocBench, so its tasks are left out.", file=sys.stderr)
            else:
                raise BadInput(f"AllocBench has no player called {name!r}. Choose {' or '.join(PLAYERS)}.")
        return agents

    def _models(self, name: str) -> dict[str, AnyAgent]:
        require("inspect_ai", "inspect")
        from planproof.integrations.inspect.agent import ModelAgent, ModelConfig
        from planproof.integrations.inspect.sample_trial import Scaffold
        from planproof.integrations.inspect.settings import read_options

        context, flags, has_command = self.context, self.with_model, self.command is not None
        if has_command and flags.tools:
            raise BadInput("--tools is for a model alone, since an --agent brings its own.")
        if self.sealed is False:
            raise BadInput("--agent reaches --model only from inside the sandbox, so leave out --unsealed or --model.")
        if flags.tools not in (None, "none", "code"):
            raise BadInput(f"--tools takes none or code, not {flags.tools!r}.")
        config, spending = read_options(flags.option or (), flags.system_prompt), flags.spending
        model = ModelConfig(name, config, context.out, token_limit=flags.token_limit, private=context.secret)
        if not self.dry_run:
            model.connect()
        with_code = {each for each in context.tasks if has_command or flags.tools == "code" or each == "allocbench"}
        spec = self._sandbox(network=False) if with_code else None
        agents: dict[str, AnyAgent] = {}
        for each in context.tasks:
            command = self._shell_command(each, spec) if has_command else None
            scaffold = Scaffold(sandbox=spec if each in with_code else None, command=command, spending=spending)
            agents[each] = ModelAgent(model, each, context.clocks[each], scaffold, self._settings(each))
        return agents

    def _sandbox(self, *, network: bool) -> Spec:
        if self.dry_run:
            return Spec(AUTO, network=network)
        return choose_sandbox(self.context.sandbox, mounts=self.mounts, hidden=self.context.hidden, network=network)

    def _shell_command(self, benchmark: str, spec: Spec | None) -> ShellCommand:
        is_game = benchmark == "gauntlet"
        return ShellCommand(
            self.command or "",
            benchmark,
            spec=spec,
            error_exits=self.error_exits,
            instruction=command_instruction(self.context.clocks[benchmark]) if is_game else workspace.WHERE,
            settings=self._settings(benchmark),
        )

    def _settings(self, benchmark: str) -> dict[str, int]:
        """A game's clock is no setting, since it is among the game's conditions."""
        return {} if benchmark == "gauntlet" else clock_setting(self.context.clocks[benchmark], workspace.CLOCK_SECONDS)
