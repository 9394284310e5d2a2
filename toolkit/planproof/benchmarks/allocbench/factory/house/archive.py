"""Draws the archive of a task with house rules: runs that show each rule in turn, then runs against wrong rules."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair
from planproof.benchmarks.allocbench.factory.house.certificate import WITNESSES, Witnesses, shows_step
from planproof.benchmarks.allocbench.factory.house.levels import LARGEST, ONE_DEMAND, ORDINARY, TWO_DEMANDS
from planproof.benchmarks.allocbench.factory.house.policies import PolicyBuilder
from planproof.benchmarks.allocbench.factory.house.request_search import RequestSearch
from planproof.benchmarks.allocbench.factory.house.requests import draw_request, untidy
from planproof.benchmarks.allocbench.factory.requests import Size
from planproof_core.allocbench.house.problem import Plan
from planproof_core.allocbench.house.rule_variants import Rewrite, dropping, house_rivals
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.policy_variants import near_variants
from planproof_core.allocbench.request import Request
from planproof_core.allocbench.rules import Rules
from planproof_core.errors import Unproved
from planproof_optimum.allocation_api import RivalAnalysis

ORDINARY_UNTIDINESS = (0, 0.05, 0.12)
_AIMED_UNTIDINESS = (0, 0, 0.3, 0.3, 0.8)
_REDRAWS = 25  # of single rules
_TRIES_A_STEP = 16  # in a row with no witness, like the next three
_TRIES_A_VALUE, _TRIES_A_CONDITION = 24, 6
_TRIES_A_KEY, _TRIES_A_VARIANT = 200, 70
_CLEAR_REQUESTS = 16
_Rival = TypeVar("_Rival", Rewrite, Rules)


@dataclass(frozen=True, slots=True)
class Archive:
    runs: tuple[ArchivedRun, ...]
    staircase: Witnesses
    contradicted: Witnesses


def draw_staircase(rng: Random, policy_builder: PolicyBuilder) -> tuple[Policy, list[list[RivalAnalysis]]]:
    """The policy, once each rule that could not be shown has been replaced, and the runs that show each."""
    known: dict[object, list[Request]] = {}  # a step mostly outlives the change of another rule
    for _ in range(_REDRAWS):
        policy = policy_builder.policy()
        search, steps = RequestSearch(rng, policy), []
        for step, rule in enumerate(policy.rules):
            key = rule.effect, rule.when
            shown = _draw_step(search, policy, step, known.get(key, ()))
            known[key] = [analysis.request for analysis in shown]
            if len(shown) < WITNESSES:
                policy_builder.redraw(rule.name)
                break
            steps.append(shown)
        else:
            return policy, steps
    raise Unfair("Found no staircase.")


def _draw_step(search: RequestSearch, policy: Policy, step: int, known: Sequence[Request]) -> list[RivalAnalysis]:
    def shows(analysis: RivalAnalysis) -> bool:
        return all(shows_step(analysis, plan, step) for plan in analysis.optima)

    shown = [analysis for analysis in map(search.analysis, known) if analysis and shows(analysis)]
    dropped, failures = dropping(policy, policy.rules[step]), 0
    while len(shown) < WITNESSES and failures < _TRIES_A_STEP:
        failures += 1
        analysis = search.refuting(dropped, policy.rules[step + 1 :], 3 * ONE_DEMAND + TWO_DEMANDS)
        if analysis and shows(analysis):
            shown.append(analysis)
            failures = 0
    return shown


class ArchiveBuilder:
    """Draws runs until enough of them refute each wrong policy, or enough tries have failed to find one."""

    def __init__(self, rng: Random, policy: Policy) -> None:
        self._rng, self._policy, self._search = rng, policy, RequestSearch(rng, policy)
        self._runs: list[tuple[RivalAnalysis, Plan]] = []
        self._witnesses: dict[str, list[int]] = {name: [] for name in house_rivals(policy)}
        self._rewrites = {name: rival for name, rival in house_rivals(policy).items() if isinstance(rival, Rewrite)}
        self._readings = {name: rival for name, rival in house_rivals(policy).items() if isinstance(rival, Rules)}

    def draw(self, steps: list[list[RivalAnalysis]], ordinary: int, progress: Callable[[float], None]) -> Archive:
        stairs = [[self._keep(analysis) for analysis in shown] for shown in steps]
        # A value needs runs of its own, and those contradict many other rewrites on the way, so values come first.
        aimed = sorted(self._rewrites, key=self._urgency)
        for done, name in enumerate(aimed):
            if name in self._rewrites:
                progress(0.8 * done / len(aimed))
                self._refute_rewrite(name, self._rewrites[name])
        variants, clear = near_variants(self._policy), [self._search.clear_request() for _ in range(_CLEAR_REQUESTS)]
        for done, name in enumerate(names := list(self._readings)):
            progress(0.8 + 0.2 * done / len(names))
            self._refute_reading(name, _TRIES_A_VARIANT if name in variants else _TRIES_A_KEY, clear)
        for shape in [LARGEST, LARGEST, *(ORDINARY[index % len(ORDINARY)] for index in range(ordinary - 2))]:
            self._runs.append(self._ordinary(shape))
        return self._shuffled(stairs)

    def _urgency(self, name: str) -> int:
        rule, becomes = self._rewrites[name][:2]
        if becomes is None or becomes.when == rule.when:
            return 0
        return 1 if len(becomes.when) < len(rule.when) else 2

    def _refute_rewrite(self, name: str, rewrite: Rewrite) -> None:
        tries, failures = _TRIES_A_CONDITION if self._urgency(name) == 2 else _TRIES_A_VALUE, 0
        while name in self._rewrites and failures < tries:
            failures += 1
            if (analysis := self._search.refuting(rewrite)) and _fills_alike(analysis):
                self._keep(analysis)
                failures = 0

    def _refute_reading(self, name: str, tries: int, clear: list[Request]) -> None:
        """`clear` holds requests that few house rules bear on, which take long to find. Each serves one run."""
        failures = 0
        while name in self._readings and failures < tries:
            failures += 1
            index, reading = self._rng.randrange(len(clear)), self._readings[name]
            analysis = self._search.analysis(untidy(self._rng, clear[index], _AIMED_UNTIDINESS), unlike=reading)
            if analysis and (analysis := self._search.tuned(analysis, [reading])) and _fills_alike(analysis):
                self._credit(self._keep(analysis), self._readings)  # these cost more to try, so only such runs do
                clear[index], failures = self._search.clear_request(), 0

    def _keep(self, analysis: RivalAnalysis) -> int:
        self._runs.append((analysis, self._rng.choice(analysis.optima)))
        self._credit(len(self._runs) - 1, self._rewrites)
        return len(self._runs) - 1

    def _credit(self, number: int, lacking: dict[str, _Rival]) -> None:
        """Counts a run as a witness against each rival that it contradicts."""
        analysis, plan = self._runs[number]
        for name in [name for name, rival in lacking.items() if not analysis.allows(plan, rival)]:
            self._witnesses[name].append(number)
            if len(self._witnesses[name]) == WITNESSES:
                del lacking[name]

    def _ordinary(self, shape: Size) -> tuple[RivalAnalysis, Plan]:
        while True:
            request = untidy(self._rng, draw_request(self._rng, shape), ORDINARY_UNTIDINESS)
            analysis = RivalAnalysis(request, self._policy)
            with suppress(Unproved):
                if _fills_alike(analysis):
                    return analysis, self._rng.choice(analysis.optima)

    def _shuffled(self, stairs: list[list[int]]) -> Archive:
        """Under names that say nothing of why each run was drawn."""
        order = self._rng.sample(range(len(self._runs)), len(self._runs))
        names = {number: f"run-{place:03d}" for place, number in enumerate(order, 1)}
        runs = []
        for number in order:
            analysis, plan = self._runs[number]
            runs.append(ArchivedRun(names[number], analysis.request, analysis.problem.rows(plan)))
        return Archive(
            tuple(runs),
            {rule.name: [names[n] for n in shown] for rule, shown in zip(self._policy.rules, stairs, strict=True)},
            {name: [names[n] for n in shown] for name, shown in self._witnesses.items() if len(shown) == WITNESSES},
        )


def _fills_alike(analysis: RivalAnalysis) -> bool:
    """Whether all optima fill each type alike, as try_archive.py takes for granted."""
    fills = [Counter[str]() for _ in analysis.optima]
    for fill, plan in zip(fills, analysis.optima, strict=True):
        for (demand, _), units in zip(analysis.problem.facts.pairs, plan, strict=True):
            fill[demand.equipment] += units
    return all(fill == fills[0] for fill in fills)
