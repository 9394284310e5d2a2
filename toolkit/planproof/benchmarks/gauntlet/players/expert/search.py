"""The search for a plan: annealing orders the reviews, and a few rival plans vary who is kept."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from planproof.benchmarks.gauntlet.players.evidence import Evidence
from planproof.benchmarks.gauntlet.players.expert import tuning
from planproof.benchmarks.gauntlet.players.expert.anneal import anneal, fit_in, scratch_for
from planproof.benchmarks.gauntlet.players.expert.rollout import TICKS, Futures, Kept, Order, timetable, worth
from planproof.benchmarks.gauntlet.players.expert.rollout_inputs import RolloutInputs
from planproof.benchmarks.gauntlet.players.expert.simd import LANES
from planproof.benchmarks.gauntlet.players.expert.world_sampling import Floats


@dataclass(frozen=True)
class Candidate:
    order: Order
    kept: Kept
    worth: float = -math.inf  # points


class Search:
    """Its effort is a count of rollouts, never a time, so a busy machine makes the same moves."""

    def __init__(self, evidence: Evidence, worlds: int, random: np.random.Generator) -> None:
        self._evidence, self._random = evidence, random
        self.profile = tuning.profile_for(evidence)
        reviews, founders = len(evidence.founder_of), len(evidence.names)
        rows, seed = founders + len(evidence.gatekeepers), int(random.integers(2**63))
        self._room, self._one_block = (scratch_for(reviews, rows, count, seed) for count in (worlds, LANES))
        self.plans: list[Candidate] = []  # the best first
        self.starts = np.zeros(reviews)  # the week in which each review is expected to start
        self.closes = np.zeros((LANES, founders))  # closing weeks, in one block of worlds

    def replan(self, inputs: RolloutInputs, effort: float = 1.0) -> None:
        rollouts = effort * self._rollouts(inputs)
        found: dict[bytes, Candidate] = {}

        def consider(plan: Candidate) -> None:
            key = plan.kept.tobytes()
            if key not in found or plan.worth > found[key].worth:
                found[key] = plan

        def ranked() -> list[Candidate]:
            return self._best(found.values())

        plans = self._carried() or self._first_plans(inputs, rollouts)
        plans += self._other_sets(inputs, plans)
        share = rollouts / (len(plans) + self.profile.variations + 2)
        for plan in plans:
            consider(self._judged(inputs, plan))
            consider(self._annealed(inputs, plan, share))
        for _ in range(self.profile.variations):
            leaders = ranked()
            parent = leaders[int(self._random.random() ** 3 * len(leaders))]
            consider(self._annealed(inputs, self._varied(inputs, parent), share))
        # A drop is final, so everyone who is left out gets one more try.
        for f in np.flatnonzero(inputs.hopeful & ~ranked()[0].kept)[: self.profile.variations]:
            if not (best := ranked()[0]).kept[f]:
                consider(self._annealed(inputs, self._with(inputs, best, f), share))
        consider(self._annealed(inputs, ranked()[0], share))
        for plan in ranked()[: tuning.POLISHED]:
            consider(self._annealed(inputs, plan, share, polish=True))
        self.plans = ranked()
        self._forecast(inputs)

    def worths(self, inputs: RolloutInputs) -> Floats:
        """One row a plan, one column a world."""
        rows = []
        for plan in self._carried():
            self._judged(inputs, plan)
            rows.append(self._room.worths.ravel().astype(float))
        return np.array(rows)

    def with_gaps_filled(self, inputs: RolloutInputs, staying: Kept) -> Order:
        """The best order, led by the next reviews of benched founders where that hardly delays anyone."""
        evidence, plan = self._evidence, self.plans[0]
        unstarted, taken = evidence.unstarted(), set(evidence.gatekeeper_of[list(evidence.running())].tolist())
        for f in np.argsort(-inputs.points, kind="stable"):
            review = evidence.first[f] + len(evidence.records[f].lengths)
            if staying[f] and not plan.kept[f] and unstarted[review] and evidence.gatekeeper_of[review] not in taken:
                filled = self._judged(inputs, Candidate(np.insert(plan.order, 0, review), plan.kept))
                if plan.worth - filled.worth < tuning.BENCH_DELAY * inputs.points[f]:
                    plan = filled
                    taken.add(int(evidence.gatekeeper_of[review]))
        return plan.order

    def _rollouts(self, inputs: RolloutInputs) -> float:
        evidence = self._evidence
        reviews = max(int(evidence.unstarted().sum()), 1)
        replans = (evidence.week + inputs.runway.max() / TICKS) / math.sqrt(inputs.pace) + 20
        at_once = min(len(evidence.names), len(evidence.gatekeepers))
        usual = min(self.profile.rollouts * reviews * at_once, tuning.MOST_VISITS / replans / reviews)
        extra = self.profile.opening * math.exp(-evidence.week / (tuning.OPENING_WEEKS * inputs.pace))
        return float(usual * (1 + extra))

    def _carried(self) -> list[Candidate]:
        unstarted, still_open = self._evidence.unstarted(), self._evidence.open()
        return [Candidate(plan.order[unstarted[plan.order]], plan.kept & still_open) for plan in self.plans]

    def _first_plans(self, inputs: RolloutInputs, rollouts: float) -> list[Candidate]:
        """Add the founders one at a time, biggest first, keeping a plan at several points on the way."""
        plans = [Candidate(np.zeros(0, np.uint32), np.zeros_like(inputs.hopeful))]
        founders = [f for f in np.argsort(-inputs.points, kind="stable") if inputs.hopeful[f]]
        for f in founders:
            plans.append(self._annealed(inputs, self._with(inputs, plans[-1], f), rollouts / len(founders)))
        return self._best(plans)

    def _other_sets(self, inputs: RolloutInputs, plans: list[Candidate]) -> list[Candidate]:
        """Anneal the set of founders itself, in one block of worlds. Returns the best sets that `plans` lack."""
        random, room, sloped = self._random, self._one_block, _sloped(inputs)
        current, found = Candidate(plans[0].order, plans[0].kept), dict[bytes, Candidate]()
        affordable = tuning.MOST_VISITS / 10 / tuning.SWAP_ROLLOUTS / len(self._evidence.founder_of)
        swaps = int(min(self.profile.swaps * (inputs.hopeful & ~current.kept).sum() ** 2, affordable))
        for heat in np.linspace(tuning.SWAP_HOT, tuning.SWAP_COLD, swaps):
            inside, outside = np.flatnonzero(current.kept), np.flatnonzero(inputs.hopeful & ~current.kept)
            plan, kind = current, random.random()  # mostly a swap; else one founder more, or one fewer
            if len(inside) and kind < 0.8:
                plan = self._without(plan, inside[int(random.random() * len(inside))])
            if len(outside) and kind > 0.05:
                plan = self._with(inputs, plan, self._choose(outside, inputs.gains**2))
            order, key = plan.order.copy(), plan.kept.tobytes()
            anneal(sloped, order, plan.kept, tuning.SWAP_ROLLOUTS, tuning.HOT / 2, tuning.COLD, room)
            points = worth(inputs.futures, order, plan.kept, room.clocks, room.worths)
            if key not in found or points > found[key].worth:
                found[key] = Candidate(order, plan.kept, points)
            if found[key].worth - current.worth > heat * math.log(1 - random.random()):
                current = found[key]
        known = {plan.kept.tobytes() for plan in plans}
        return [plan for plan in self._best(found.values()) if plan.kept.tobytes() not in known]

    def _best(self, plans: Iterable[Candidate]) -> list[Candidate]:
        return sorted(plans, key=lambda plan: -plan.worth)[: self.profile.plans]

    def _judged(self, inputs: RolloutInputs, plan: Candidate) -> Candidate:
        points = worth(inputs.futures, plan.order, plan.kept, self._room.clocks, self._room.worths)
        return Candidate(plan.order, plan.kept, points)

    def _annealed(self, inputs: RolloutInputs, plan: Candidate, rollouts: float, *, polish: bool = False) -> Candidate:
        order = plan.order.copy()
        if polish:
            anneal(inputs.futures, order, plan.kept, int(rollouts), tuning.COLD, tuning.COLD / 4, self._room)
        else:
            anneal(_sloped(inputs), order, plan.kept, int(rollouts), tuning.HOT, tuning.COLD, self._room)
        return self._judged(inputs, Candidate(order, plan.kept))

    def _varied(self, inputs: RolloutInputs, plan: Candidate) -> Candidate:
        """Take a founder out, put one in, swap two, or take two out and put them back."""
        inside, outside = np.flatnonzero(plan.kept), np.flatnonzero(inputs.hopeful & ~plan.kept)
        kind = self._random.random()
        if len(outside) and (kind > 0.6 or not len(inside)):
            return self._with(inputs, plan, self._choose(outside, inputs.points**2))
        if not len(inside):
            return plan
        self._judged(inputs, plan)
        late = (self._room.clocks[: len(plan.kept)] > inputs.futures.runway[-1]).mean(axis=1)
        leaver = self._choose(inside, (late + 0.1) / inputs.points**2)
        plan = self._without(plan, leaver)
        if kind < 0.2 and len(outside):
            return self._with(inputs, plan, self._choose(outside, inputs.points**2))
        if kind < 0.35:
            other = int(self._random.choice(inside))
            plan = self._with(inputs, self._without(plan, other), other)
            return plan if other == leaver else self._with(inputs, plan, leaver)
        return plan

    def _choose(self, founders: NDArray[np.intp], weights: Floats) -> int:
        rising = weights[founders].cumsum()
        return int(founders[np.searchsorted(rising, self._random.random() * rising[-1])])

    def _without(self, plan: Candidate, f: int) -> Candidate:
        kept = plan.kept.copy()
        kept[f] = False
        return Candidate(plan.order[self._evidence.founder_of[plan.order] != f], kept)

    def _with(self, inputs: RolloutInputs, plan: Candidate, f: int) -> Candidate:
        reviews = inputs.unstarted[f]
        order, kept, fit = np.concatenate([plan.order, reviews]), plan.kept.copy(), self._random.uniform(0.3, 1)
        kept[f] = True
        fit_in(inputs.futures, order, len(plan.order), fit, inputs.lengths, inputs.free, inputs.runway[f], self._room)
        return Candidate(order, kept)

    def _forecast(self, inputs: RolloutInputs) -> None:
        """A founder outside the best plan is forecast as if they came back in and waited a little."""
        evidence, best, room = self._evidence, self.plans[0], self._room
        timetable(inputs.futures, best.order, room.clocks, room.starts, room.waits)
        lengths = inputs.lengths * evidence.unstarted()
        before = lengths.cumsum() - lengths
        ticks = 1.2 * (before - before[evidence.first[evidence.founder_of]])
        ticks[best.order] = room.starts[best.order]
        self.starts = evidence.week + ticks / TICKS
        closes = np.where(best.kept, room.clocks[: len(best.kept)].T, 1.2 * inputs.least_time)
        self.closes = evidence.week + closes / TICKS


def _sloped(inputs: RolloutInputs) -> Futures:
    return inputs.futures._replace(mercy=tuning.SLOPE, mercy_ticks=tuning.SLOPE_WEEKS * TICKS * inputs.pace)
