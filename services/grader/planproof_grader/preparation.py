"""A game's bar, which comes only from a proved optimum."""

from collections.abc import Callable
from functools import lru_cache

from planproof_core.errors import Fault
from planproof_core.gauntlet.bar import Bar, best_fixed
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Settings, Setup
from planproof_core.gauntlet.proof import Proof, Solution, holds, proof_from

Solve = Callable[[Instance], Solution]


def prepare(game: GameFile, settings: Settings, solve: Solve) -> Setup:
    """Use the file's proof if it holds, and otherwise prove the optimum now."""
    instance, proof = game.instance, game.proof
    bar = bar_from(proof, instance) if proof else None
    if bar is None:
        proof = proof_from(solve(instance), instance)
        bar = bar_from(proof, instance)
        if bar is None:
            raise Fault(f"The solver's optimum for {instance.name} does not hold when it is replayed.")
    return Setup(instance, settings, bar, proof, game.secret)


@lru_cache(maxsize=256)
def bar_from(proof: Proof, instance: Instance) -> Bar | None:
    """None if the proof is about another game, does not replay, or is beaten by a fixed player."""
    if not holds(proof, instance):
        return None
    bar = Bar(best_fixed(instance), proof.npv)
    return bar if bar.best_fixed <= bar.optimum else None
