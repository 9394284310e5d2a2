"""The expert's weekly loop: sample worlds, ask questions, search for a plan, give orders and step."""

from collections.abc import Callable, Sequence

import numpy as np

from planproof.benchmarks.gauntlet.players.evidence import Evidence
from planproof.benchmarks.gauntlet.players.expert import tuning
from planproof.benchmarks.gauntlet.players.expert.questions import choose_questions
from planproof.benchmarks.gauntlet.players.expert.rollout import Kept, Order
from planproof.benchmarks.gauntlet.players.expert.rollout_inputs import RolloutInputs, rollout_inputs
from planproof.benchmarks.gauntlet.players.expert.search import Search
from planproof.benchmarks.gauntlet.players.expert.simd import LANES
from planproof.benchmarks.gauntlet.players.expert.world_sampling import Worlds, outlived, redraw
from planproof_core.gauntlet.commands import Command, Step, StepToEvent
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.outcome import Answer, Briefing, EventKind, Outcome, Stepped

Send = Callable[[Sequence[Command]], Outcome]

_MOST_QUESTIONS = 100  # in a message
_QUEUE_LENGTH = 8  # only a queue's head acts before the next plan; the rest shows a reader what is meant
_SLOW_PACE = 3  # from here on, most weeks hold nothing to decide
_GLANCE = 0.3  # the effort of a plan that only guides questions


class Expert:
    """It is given the briefing and the outcomes of its own messages, and nothing else."""

    def __init__(self, briefing: Briefing, send: Send, seed: int, *, asks: bool = True) -> None:
        self._send = send
        self._evidence = evidence = Evidence(briefing)
        self._asks = asks and evidence.terms.noise > 0
        self._random = np.random.default_rng(seed % 2**128)
        count = tuning.WORLDS if evidence.terms.noise else LANES
        self._worlds = Worlds.blank(evidence, count)
        self._search = Search(evidence, count, self._random)
        self._news = set(evidence.names)  # founders with a number learnt since their worlds were drawn
        self._benched = np.zeros(len(evidence.names), int)  # weeks in a row outside the best plan
        self._queues: dict[int, list[int]] = {}  # the reviews that each gatekeeper was last told to do
        self._over = False

    def play(self) -> None:
        evidence = self._evidence
        while not self._over:
            inputs = self._resample()
            if not self._search.plans:
                self._search.replan(inputs, _GLANCE)
            if self._asks and evidence.week < tuning.SPLIT_WEEKS and evidence.questions_left > 1:
                inputs = self._ask(inputs, evidence.questions_left // 2)
                self._search.replan(inputs, _GLANCE)
            if self._asks and not self._over:
                inputs = self._ask(inputs, evidence.questions_left)
            if not self._over:
                self._search.replan(inputs)
                step = Step() if inputs.pace < _SLOW_PACE else StepToEvent()
                staying = self._staying(inputs)
                leaving = tuple(evidence.names[f] for f in np.flatnonzero(evidence.open() & ~staying))
                orders = self._orders(self._search.with_gaps_filled(inputs, staying))
                self._say([*([Drop(leaving)] if leaving else []), *orders, step])

    def _say(self, commands: Sequence[Command]) -> None:
        outcome = self._send(commands)
        self._over = outcome.ending is not None
        self._evidence.read(outcome)
        for effect in outcome.effects:
            if isinstance(effect, Answer):
                self._news.add(effect.founder)
            elif isinstance(effect, Stepped):
                self._news.update(event.founder for event in effect.events if event.kind is not EventKind.STARTED)

    def _resample(self) -> RolloutInputs:
        """Draws new worlds for each founder of whom something has been learnt."""
        evidence = self._evidence
        stale = outlived(self._worlds, evidence) | np.isin(evidence.names, list(self._news))
        redraw(self._worlds, evidence, np.flatnonzero(stale).tolist(), self._random)
        self._news.clear()
        return rollout_inputs(evidence, self._worlds, self._search.starts)

    def _ask(self, inputs: RolloutInputs, most: int) -> RolloutInputs:
        questions = choose_questions(self._evidence, self._worlds, inputs, self._search, min(most, _MOST_QUESTIONS))
        if not questions:
            return inputs
        self._say(questions)
        return inputs if self._over else self._resample()

    def _staying(self, inputs: RolloutInputs) -> Kept:
        """Those in the best plan, and those on the bench: outside it, but worth their burn in case it changes."""
        profile, (best, *rivals) = self._search.profile, self._search.plans
        if not self._evidence.terms.noise:
            return best.kept
        left_out = self._evidence.open() & ~best.kept
        self._benched = (self._benched + 1) * left_out
        wanted = self._benched <= (profile.bench_weeks if self._asks else 0)
        for rival in rivals:
            wanted |= rival.kept & (best.worth - rival.worth < profile.close_call * inputs.points)
        return np.asarray(best.kept | (wanted & inputs.hopeful))

    def _orders(self, order: Order) -> list[Queue]:
        """A new queue for each free gatekeeper whose standing one would not start with the right founder."""
        evidence = self._evidence
        unstarted, busy = evidence.unstarted(), evidence.gatekeeper_of[list(evidence.running())]
        orders = []
        for g, gatekeeper in enumerate(evidence.gatekeepers):
            planned = order[evidence.gatekeeper_of[order] == g][:_QUEUE_LENGTH].tolist()
            standing = [review for review in self._queues.get(g, ()) if unstarted[review]]
            if planned and g not in busy and planned[:1] != standing[:1]:
                self._queues[g] = planned
                names = tuple(evidence.names[f] for f in evidence.founder_of[planned])
                orders.append(Queue(gatekeeper, Mode.STRICT, names))
        return orders
