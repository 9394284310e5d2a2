"""What the grader does in process: it sets a game's bar from a proved optimum, and grades its log."""

from collections.abc import Callable
from functools import lru_cache

from planproof_core.errors import Fault, NotReady
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.bar import Bar, best_fixed
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Grade, Log, Settings, Setup
from planproof_core.gauntlet.outcome import Answer, Ruling
from planproof_core.gauntlet.proof import Proof, Solution, holds, proof_from
from planproof_core.gauntlet.rules_versions import start_game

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


def grade(log: Log) -> Grade:
    """The grade of a finished game. It replays the commands, and believes no outcome that the log records."""
    setup, instance = log.setup, log.setup.instance
    if setup.bar is None or setup.proof is None:
        raise NotReady("The game was opened without a bar, so it cannot be graded.")
    game = start_game(setup)
    outcomes = [turn.outcome for turn in game.replay(log.turns) if turn.outcome]
    effects = [effect for outcome in outcomes for effect in outcome.effects]
    if game.ending is None:
        raise NotReady("The game has not ended, so it has no grade yet.")
    bar, npv = setup.bar, game.ending.npv
    if bar_from(setup.proof, instance) != bar:
        raise Fault(f"The bar stored with this game of {instance.name} does not follow from its proof.")
    if bar.verdict(npv) is Ruling.ERROR:
        raise Fault(
            f"An NPV of {npv} is above the optimum of {bar.optimum} on file for {instance.name}. "
            "That is an error in the benchmark, so there is no grade."
        )
    return Grade(
        task=instance.name,
        digest=instance.digest,
        rules_version=setup.rules_version,
        npv=npv,
        best_fixed=bar.best_fixed,
        optimum=bar.optimum,
        bar=bar.npv,
        passed=bar.verdict(npv) is Ruling.PASS,
        score_vs_naive=bar.score_vs_naive(npv),
        ended_by=game.ending.ended_by,
        settings=setup.settings,
        secret=setup.secret,
        messages=sum(turn.message is not None for turn in log.turns),
        refused=sum(bool(outcome.refusal) for outcome in outcomes),
        questions=sum(isinstance(effect, Answer) for effect in effects),
        weeks=game.desk.week,
        plans_unanswered=effects.count(Advice(AdviceStatus.UNAVAILABLE)),
    )
