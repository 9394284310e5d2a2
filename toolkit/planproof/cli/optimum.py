"""`planproof optimum`: the best that can be done in a game with every hidden number known."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.cli import options
from planproof_core.gauntlet.commands import spell
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import PROOF_SECONDS, Solution, Status, orders_for
from planproof_optimum.api import solve


def optimum(
    game: options.Game,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    seconds: Annotated[float, typer.Option(help="Past this, give the best value found and a bound.")] = PROOF_SECONDS,
) -> None:
    """Prove a game's optimum, and show a schedule that earns it."""
    instance = read_game(game).instance
    solution = solve(instance, seconds)
    if as_json:
        typer.echo(json.dumps({**asdict(solution), "status": solution.status.value}))
    else:
        typer.echo(_describe(instance, solution, seconds))


def _describe(instance: Instance, solution: Solution, seconds: float) -> str:
    caveat = "" if solution.status is Status.OPTIMAL else f" (not proved in {seconds:g} s; --seconds allows more)"
    lines = [f"status  {solution.status.value}{caveat}", f"npv     {solution.npv}", f"bound   {solution.bound}"]
    lines += ["", "schedule (gatekeeper, and the weeks at which the review starts and ends)"]
    width = max(map(len, instance.founder_index))
    for name in instance.founder_index:
        reviews = [f"{b.gatekeeper} {b.start}-{b.end}" for b in solution.schedule if b.founder == name]
        lines.append(f"  {name:<{width}}  {', '.join(reviews) or 'dropped at week 0'}")
    lines += ["", "orders that play it"]
    lines += [f"  {spell(order)}" for order in orders_for(instance.founder_index, solution.schedule)]
    return "\n".join(lines)
