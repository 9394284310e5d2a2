"""Draws the hidden cases of a task with house rules: small probes for each rule, and then ordinary requests."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random

from planproof.benchmarks.allocbench.factory.fairness import Unfair
from planproof.benchmarks.allocbench.factory.house.archive import ORDINARY_UNTIDINESS
from planproof.benchmarks.allocbench.factory.house.certificate import first_unspared
from planproof.benchmarks.allocbench.factory.house.levels import ORDINARY, SMALL, Level
from planproof.benchmarks.allocbench.factory.house.request_search import RequestSearch
from planproof.benchmarks.allocbench.factory.house.requests import draw_new_lots, untidy
from planproof.benchmarks.allocbench.factory.requests import Size
from planproof_core.allocbench.house.rule_variants import NO_HOUSE_RULES, Rewrite, dropping, house_rivals
from planproof_core.allocbench.language.rule import HouseRule
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.request import Demand, Row, rows_of
from planproof_core.allocbench.task import Case, certified, follow_up
from planproof_core.errors import Unproved
from planproof_optimum.allocation_api import RivalAnalysis

_PROBE_SHAPES = (Size(1, 1, 1, 4), Size(1, 1, 1, 5), Size(1, 2, 2, 4))
_CANDIDATES = 2  # for each probe that is kept
_STRICT_TRIES, _TRIES_A_SIZE = 40, 4
_TRIES_A_RULE, _TRIES_A_CASE, _TRIES_A_FOLLOW_UP = 250, 60, 4


def may_pass_without_rules(policy: Policy, case: Case) -> bool:
    """Whether a solver that has the plain keys right, and no house rule, could pass by breaking ties luckily."""
    no_rules, analysis = house_rivals(policy)[NO_HOUSE_RULES], RivalAnalysis(case.request, policy)
    plans = {analysis.problem.rows(plan) for plan in analysis.optima if analysis.allows(plan, no_rules)}
    if plans == {case.plan}:  # only then is the follow-up known, since any other plan gets one of its own
        return not RivalAnalysis(certified(case), policy).separates(no_rules)
    return bool(plans)


class CaseBuilder:
    """Draws hidden cases whose optima do not depend on any of the `open_variants`."""

    def __init__(self, rng: Random, policy: Policy, open_variants: Sequence[str]) -> None:
        self._rng, self._policy, self._open = rng, policy, open_variants
        self._search, self._rivals = RequestSearch(rng, policy), house_rivals(policy)
        self._dropped = {rule.name: dropping(policy, rule) for rule in policy.rules}

    def draw(self, level: Level, progress: Callable[[float], None]) -> tuple[Case, ...]:
        cases: list[Case] = []
        total = level.probes * len(self._policy.rules) + level.ordinary_cases
        for rule in self._policy.rules:
            progress(len(cases) / total)
            cases += self._probes(rule, level.probes)
        for index in range(level.ordinary_cases):
            progress(len(cases) / total)
            cases.append(self._ordinary(ORDINARY[(index + 1) * len(ORDINARY) // level.ordinary_cases - 1]))
        return tuple(replace(case, name=f"case-{number:02d}") for number, case in enumerate(cases, 1))

    def _probes(self, rule: HouseRule, count: int) -> list[Case]:
        """Of several, those that need the fewest other rules, and then catch the most near misses."""
        found = sorted(self._candidates(rule, count), key=lambda ranked: ranked[0])
        if len(found) < count:
            raise Unfair(f"Found too few probes for {rule.name}.")
        return [replace(case, probes=rule.name) for _, case in found[:count]]

    def _candidates(self, rule: HouseRule, count: int) -> Iterator[tuple[tuple[int, ...], Case]]:
        dropped = self._dropped[rule.name]
        amended = [self._dropped[rule.target]] if rule.target else []
        near = [
            rival
            for name, rival in self._rivals.items()
            if isinstance(rival, Rewrite) and rival.rule == rule and rival.becomes and name not in self._open
            if set(rival.becomes.when) <= set(rule.when)
        ]
        others = [other for other in self._policy.rules if other.name not in (rule.name, rule.target)]
        found = 0
        for attempt in range(_TRIES_A_RULE):
            # A solver that lacks the amended rule, or every rule, should fail too. That cannot always be had: for an
            # exception it takes a request in which the rule is lifted in one place and bites in another.
            strict = attempt < _STRICT_TRIES
            if found == _CANDIDATES * count or (found >= count and not strict):
                return
            # At the last, a probe is sought as the staircase's runs were, and with other rules in play.
            avoided, shapes = (others, _PROBE_SHAPES) if attempt < 2 * _STRICT_TRIES else ([], SMALL)
            analysis = self._search.refuting(dropped, avoided, shapes, also=amended if strict else (), wished=near)
            if analysis and (not strict or analysis.separates(self._rivals[NO_HOUSE_RULES])) and self._fair(analysis):
                needs = self._needs(analysis)
                followed = [(len(needs | self._needs(after)), case) for case, after in self._follow_ups(analysis)]
                if followed:
                    size, case = min(followed, key=lambda pair: pair[0])
                    found += 1
                    yield (not strict, len(needs) + size, -sum(map(analysis.separates, near))), case

    def _ordinary(self, shape: Size) -> Case:
        rewrites = [rival for name in self._open if isinstance(rival := self._rivals[name], Rewrite)]
        for attempt in range(_TRIES_A_CASE):
            # The larger a request, the likelier it is to turn on some open variant.
            tidy = self._search.plain_request(shape if attempt < _TRIES_A_SIZE else ORDINARY[0], rewrites)
            # Each one that reads it differently costs a search.
            analyses = (RivalAnalysis(untidy(self._rng, tidy, ORDINARY_UNTIDINESS), self._policy) for _ in range(3))
            if self._fair(analysis := min(analyses, key=self._doubts)):
                for case, _ in self._follow_ups(analysis):
                    return case
        raise Unfair("Found no fair ordinary case.")

    def _follow_ups(self, analysis: RivalAnalysis) -> Iterator[tuple[Case, RivalAnalysis]]:
        """Each with new lots that tempt the phase which then locks."""
        request, plan = analysis.request, analysis.problem.rows(self._rng.choice(analysis.optima))
        for _ in range(_TRIES_A_FOLLOW_UP):
            new_lots = draw_new_lots(self._rng, request)
            with suppress(Unproved):
                if tempted := self._tempted(RivalAnalysis(follow_up(request, plan, new_lots), self._policy), plan):
                    phase = self._rng.choice(tempted)
                    after = RivalAnalysis(follow_up(request, plan, new_lots, phase), self._policy)
                    if self._fair(after):
                        yield Case("", request, plan, new_lots, phase), after

    def _tempted(self, unlocked: RivalAnalysis, plan: tuple[Row, ...]) -> list[str]:
        """The phases that have rows in the plan, and other rows in every optimum."""
        phases: dict[str, list[Demand]] = {}
        for demand in unlocked.request.demands:
            phases.setdefault(demand.phase, []).append(demand)
        optima = list(map(unlocked.problem.rows, unlocked.optima))
        return [
            phase
            for phase, demands in phases.items()
            if (had := rows_of(plan, demands)) and all(rows_of(rows, demands) != had for rows in optima)
        ]

    def _doubts(self, analysis: RivalAnalysis) -> int:
        return sum(not analysis.alike(self._rivals[name]) for name in self._open)

    def _needs(self, analysis: RivalAnalysis) -> set[str]:
        """The rules without which a solver may fail the request."""
        return {name for name, dropped in self._dropped.items() if not analysis.spares(dropped)}

    def _fair(self, analysis: RivalAnalysis) -> bool:
        try:
            return not analysis.starves_a_pin() and first_unspared(analysis, self._policy, self._open) is None
        except Unproved:
            return False
