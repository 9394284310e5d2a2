"""`planproof run`."""

import sys

from planproof.cli.options import flags_from
from planproof.cli.run_flags import RunFlags
from planproof_core.errors import BadInput


@flags_from(RunFlags)
def run(flags: RunFlags) -> None:
    """Have an agent play a suite, games or AllocBench tasks, and grade them."""
    from planproof.benchmarks.gauntlet.seats import default_seed
    from planproof.cli.dry_run import print_plan
    from planproof.cli.run_agents import agents_for, spending_of
    from planproof.cli.run_context import RunContext
    from planproof.cli.run_plan import RunPlan
    from planproof.harness.identity import AgentChoice
    from planproof.harness.shards import Shard
    from planproof.harness.trial_loop import Run

    share, tags = None if flags.shard is None else Shard.parse(flags.shard), _read_tags(flags.tag or [])
    choice = AgentChoice(
        player=flags.player, command=flags.agent, model=flags.model, label=flags.label, seed=flags.seed or 0, tags=tags
    )
    context, spending = RunContext(flags), spending_of(flags)
    planned, first_seed = [], default_seed(flags.player) if flags.seed is None else flags.seed
    for name, agent in agents_for(context, spending).items():
        part = Run(context.benchmarks[name], agent, choice.fields(agent.record, name) | {"shard": str(share or "")})
        planned += [(part, trial) for trial in part.plan(context.tasks[name], flags.trials, flags.out, first_seed)]
    plan = RunPlan(planned, share)
    if plan.ended:
        print(f"Resuming: {len(plan.ended)} of {len(plan.trials)} trials are already played.", file=sys.stderr)
    if flags.dry_run:
        print_plan(plan.waiting, flags, spending)
    else:
        plan.play(context, flags.jobs, spending)


def _read_tags(given: list[str]) -> dict[str, str]:
    tags: dict[str, str] = {}
    for text in given:
        key, _, value = (part.strip() for part in text.partition("="))
        if not (key and value):
            raise BadInput(f"--tag takes KEY=VALUE, such as step=400, not {text!r}.")
        if tags.setdefault(key, value) != value:
            raise BadInput(f"--tag {key} is given twice.")
    return tags
