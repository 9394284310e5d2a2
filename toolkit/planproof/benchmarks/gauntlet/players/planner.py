"""Leaves the planning to `@planner`: asks, states its best guesses as beliefs, and follows the advice."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from planproof.benchmarks.gauntlet.players.chat import Chat, read_briefing, say
from planproof.benchmarks.gauntlet.players.evidence import Evidence, FounderEvidence
from planproof_core.errors import BadInput, Unavailable
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.advice import Advice, AdviceStatus
from planproof_core.gauntlet.commands import Ask, Believe, Command, Plan, Step
from planproof_core.gauntlet.orders import Drop
from planproof_core.gauntlet.terms import Fact

_REPLAN_WEEKS = 4
_MOST_PLANS = 50  # a very long game is replanned less often, so that it ends within the clock
_MOST_QUESTIONS = 100  # a week
_ORDERS_A_MESSAGE = 14  # the longest lists allowed still fit
_BELIEFS_A_MESSAGE = 400


def play(chat: Chat, seed: int) -> None:
    evidence = Evidence(read_briefing(chat))
    if not evidence.terms.planner:
        raise BadInput("The planner player needs a game with the planner. Add --planner.")
    longest = max(record.briefed.cash // record.briefed.burn for record in evidence.records)
    weeks_a_plan = max(_REPLAN_WEEKS, min(longest, limits.RUNWAY_WEEKS) // _MOST_PLANS)
    asked: Counter[Ask] = Counter()
    unstated: dict[Ask, None] = {}

    def send(commands: Sequence[Command], most: int) -> bool:
        """Whether the game goes on."""
        for first in range(0, len(commands), most):
            evidence.read(outcome := say(chat, commands[first : first + most]))
            if outcome.ending:
                return False
        return True

    while True:
        # The facts asked least often come first, and among those the ones that matter soonest.
        questions = sorted(_facts(evidence), key=asked.__getitem__)[: min(evidence.questions_left, _MOST_QUESTIONS)]
        asked.update(questions)
        unstated.update(dict.fromkeys(questions))
        if not send(questions, _MOST_QUESTIONS):
            return
        orders: list[Command] = []
        if evidence.week % weeks_a_plan == 0:
            beliefs = [_belief(evidence, fact) for fact in _facts(evidence) if fact in unstated]
            unstated.clear()
            if not send(beliefs, _BELIEFS_A_MESSAGE) or (outcome := say(chat, [Plan()])).ending:
                return
            (advice,) = outcome.effects
            if not isinstance(advice, Advice) or advice.status is AdviceStatus.UNAVAILABLE:
                raise Unavailable("The planner did not answer, so the planner player cannot play.")
            orders = [*([Drop(advice.drops)] if advice.drops else []), *advice.queues]
        if not send([*orders, Step()], _ORDERS_A_MESSAGE):
            return


def _facts(evidence: Evidence) -> Iterator[Ask]:
    """Open founders' cash, burn and round, biggest round first; then their reviews, next first."""
    records = sorted((d for d in evidence.records if d.ended is None), key=lambda record: -record.round.log)
    for record in records:
        yield from (Ask(record.briefed.name, fact) for fact in (Fact.CASH, Fact.BURN, Fact.ROUND))
    for ahead in range(len(evidence.gatekeepers)):
        for record in records:
            if (stop := len(record.lengths) + ahead) < len(record.briefed.route):
                yield Ask(record.briefed.name, Fact.REVIEW, record.briefed.route[stop])


def _belief(evidence: Evidence, fact: Ask) -> Believe:
    record = evidence.records[evidence.names.index(fact.founder)]
    if fact.fact is Fact.REVIEW:
        weeks = math.exp(record.reviews[record.briefed.route.index(fact.gatekeeper)].log)
        return Believe(fact.founder, fact.fact, min(max(round(weeks), 1), limits.RUNWAY_WEEKS), fact.gatekeeper)
    if fact.fact is Fact.CASH:
        dollars = _cash_left(record, evidence.week)
    else:
        dollars = math.exp((record.round if fact.fact is Fact.ROUND else record.burn).log)
    return Believe(fact.founder, fact.fact, min(max(round(dollars), 1), limits.DOLLARS))


def _cash_left(record: FounderEvidence, now: int) -> float:
    """The mean of all sightings, each brought up to date. An open founder has at least a week's burn."""
    burn = math.exp(record.burn.log)
    sightings = [(math.exp(cash.log) - burn * (now - week), cash.precision) for week, cash in record.cash.items()]
    return max(sum(left * weight for left, weight in sightings) / sum(weight for _, weight in sightings), burn)
