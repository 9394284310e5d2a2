"""A grade from a log. It rests on a replay of the commands, never on an outcome that the log records."""

from planproof_core.errors import Fault, NotReady
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.game import Game
from planproof_core.gauntlet.grade import Grade
from planproof_core.gauntlet.log import Log
from planproof_core.gauntlet.outcome import Answer, Verdict
from planproof_grader.preparation import bar_from


def grade(log: Log) -> Grade:
    setup, instance = log.setup, log.setup.instance
    if setup.bar is None or setup.proof is None:
        raise NotReady("The game was opened without a bar, so it cannot be graded.")
    game = Game(setup)
    outcomes = [turn.outcome for turn in game.replay(log.turns) if turn.outcome]
    effects = [effect for outcome in outcomes for effect in outcome.effects]
    if game.ending is None:
        raise NotReady("The game has not ended, so it has no grade yet.")
    bar, npv = setup.bar, game.ending.npv
    if bar_from(setup.proof, instance) != bar:
        raise Fault(f"The bar stored with this game of {instance.name} does not follow from its proof.")
    if bar.verdict(npv) is Verdict.ERROR:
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
        passed=bar.verdict(npv) is Verdict.PASS,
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
