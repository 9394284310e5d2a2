"""Draws a policy, an archive and hidden cases until they make a fair task."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from planproof.benchmarks.allocbench.factory import training_task
from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, FairnessCertificate, Unfair, certify
from planproof.benchmarks.allocbench.factory.house import certificate as house_certificate
from planproof.benchmarks.allocbench.factory.house import levels
from planproof.benchmarks.allocbench.factory.house.archive import ArchiveBuilder, draw_staircase
from planproof.benchmarks.allocbench.factory.house.cases import CaseBuilder, may_pass_without_rules
from planproof.benchmarks.allocbench.factory.house.certificate import HouseCertificate
from planproof.benchmarks.allocbench.factory.house.levels import LEVELS, Level
from planproof.benchmarks.allocbench.factory.house.policies import PolicyBuilder
from planproof.benchmarks.allocbench.factory.policy_family import draw_policy
from planproof.benchmarks.allocbench.factory.request_set import EASY_FLOWS, RequestSet, contradicts, separates
from planproof.benchmarks.allocbench.factory.requests import NEW_LOTS_A_TYPE, Size, draw_new_lots
from planproof.benchmarks.allocbench.factory.salt import Salt
from planproof_allocator_verifier.api import tempted_phase
from planproof_core.allocbench.house.rule_variants import house_rivals
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.policy_variants import near_variants, neighbour_rules, omissions
from planproof_core.allocbench.request import Request, Row, by_equipment
from planproof_core.allocbench.rules import Rules
from planproof_core.allocbench.task import Case, follow_up
from planproof_core.errors import BadInput, Fault
from planproof_optimum.allocation_api import AllocationProver, search

LARGEST = Size(types=6, phases=10, demands=10, lots=30 + NEW_LOTS_A_TYPE)
# How many requests there are of each size: (in the archive, among the hidden cases).
_COUNTS = {
    Size(types=4, phases=4, demands=2, lots=6): (10, 2),
    Size(types=4, phases=5, demands=3, lots=9): (12, 5),
    Size(types=4, phases=5, demands=4, lots=12): (8, 4),
    Size(types=5, phases=6, demands=5, lots=15): (4, 3),
    Size(types=5, phases=8, demands=7, lots=21): (2, 2),
    Size(types=5, phases=10, demands=10, lots=30): (2, 2),
    Size(types=6, phases=10, demands=10, lots=30): (0, 2),
    LARGEST: (2, 0),  # a hidden case reaches it once its new lots have landed
}
# One witness would meet the checks. More let an agent tell a rule from a coincidence.
_ARCHIVE_WITNESSES, _HIDDEN_WITNESSES = 3, 2
_DRAWS, _DRAWS_FOR_A_VARIANT = 2000, 250
_DRAWS_OF_NEW_LOTS = 40
_ATTEMPTS, _ATTEMPTS_A_POLICY = 60, 3

Certificate = FairnessCertificate | HouseCertificate | training_task.TrainingCertificate
Drawn = tuple[Policy, tuple[ArchivedRun, ...], tuple[Case, ...], Certificate]


@dataclass(frozen=True, slots=True)
class FairTask:
    salt: Salt
    policy: Policy
    archive: tuple[ArchivedRun, ...]
    cases: tuple[Case, ...]
    certificate: Certificate
    attempts: int
    level: int = 1

    @property
    def name(self) -> str:
        return self.salt.task_name(self.level)

    @property
    def largest(self) -> Size:
        """The size that no request passes, and that some archived run has."""
        return {0: training_task.LARGEST, 1: LARGEST}.get(self.level, levels.LARGEST)


def new_task(
    salt: Salt,
    progress: Callable[[str], None] = lambda step: None,
    level: int = 1,
    advance: Callable[[float], None] = lambda share: None,
) -> FairTask:
    """`progress` is told each step in words and, above level 1, `advance` the share of the draw that is done."""
    check_level(level)
    if level == 1:
        return _first_fair(salt, level, lambda attempt: _draw_plain_task(salt, attempt, progress), progress)
    return _first_fair(salt, level, lambda attempt: draw_house_task(salt, level, attempt, progress, advance), progress)


def new_training_task(salt: Salt) -> FairTask:
    """A task of level 0, on which nothing is scored."""
    return _first_fair(salt, 0, partial(training_task.draw_training_task, salt), lambda step: None)


def _first_fair(salt: Salt, level: int, draw: Callable[[int], Drawn], progress: Callable[[str], None]) -> FairTask:
    for attempt in range(_ATTEMPTS):
        try:
            policy, archive, cases, certificate = draw(attempt)
            return FairTask(salt, policy, archive, cases, certificate, attempt + 1, level)
        except Unfair:
            progress("That draw was not fair")  # its reason would name the policy
    raise Fault(f"No fair task came of {_ATTEMPTS} draws.")


def check_level(level: int) -> None:
    if level != 1 and level not in LEVELS:
        raise BadInput(f"The level must be from 1 to {max(LEVELS)}, not {level}.")


def _draw_plain_task(salt: Salt, attempt: int, progress: Callable[[str], None]) -> Drawn:
    policy = draw_policy(salt.stream(f"policy {attempt // _ATTEMPTS_A_POLICY}"))
    progress("Drawing the archive")
    archive, open_variants = _draw_archive(salt.stream(f"archive {attempt}"), policy)
    progress("Drawing the hidden cases")
    cases = _draw_cases(salt.stream(f"hidden {attempt}"), policy, open_variants)
    progress("Proving that the task is fair")
    return policy, archive, cases, certify(policy, archive, cases)


def _draw_archive(rng: Random, policy: Policy) -> tuple[tuple[ArchivedRun, ...], dict[str, Rules]]:
    requests = RequestSet(rng, policy, [size for size, (count, _) in _COUNTS.items() for _ in range(count)])
    for name, rival in (neighbour_rules(policy) | omissions(policy)).items():
        if not requests.gather(rival, contradicts, _ARCHIVE_WITNESSES, _DRAWS):
            raise Unfair(f"Found no pair against {name}.")
    unseen = {
        name: variant
        for name, variant in near_variants(policy).items()
        if not requests.gather(variant, contradicts, _ARCHIVE_WITNESSES, _DRAWS_FOR_A_VARIANT)
    }
    # A variant that only a large pair contradicts is spared all the same: that evidence is hard to read.
    pairs = requests.pairs()
    rng.shuffle(pairs)
    return tuple(ArchivedRun(f"run-{n:02d}", request, plan) for n, (request, plan) in enumerate(pairs, 1)), unseen


def _draw_cases(rng: Random, policy: Policy, spared: dict[str, Rules]) -> tuple[Case, ...]:
    requests = RequestSet(
        rng, policy, [size for size, (_, count) in _COUNTS.items() for _ in range(count)], [*spared.values()]
    )
    for name, rival in (neighbour_rules(policy) | omissions(policy)).items():
        if not requests.gather(rival, separates, _HIDDEN_WITNESSES, _DRAWS):
            raise Unfair(f"Found no case against {name}.")
    return tuple(
        _with_follow_up(rng, f"case-{number:02d}", request, plan, policy, tuple(spared))
        for number, (request, plan) in enumerate(requests.pairs(), 1)
    )


def _with_follow_up(
    rng: Random, name: str, request: Request, plan: tuple[Row, ...], policy: Policy, spared: tuple[str, ...]
) -> Case:
    optimum = AllocationProver()
    phases = sorted({demand.phase for demand in request.demands})
    for _ in range(_DRAWS_OF_NEW_LOTS):
        new_lots = draw_new_lots(rng, request)
        if not _easy(follow_up(request, plan, new_lots), policy):
            continue
        phase = tempted_phase(request, plan, new_lots, rng.sample(phases, len(phases)), policy, optimum)
        if phase is not None:
            perturbed = follow_up(request, plan, new_lots, phase)
            if _easy(perturbed, policy) and not optimum.unfair_to(perturbed, policy, spared):
                return Case(name, request, plan, new_lots, phase)
    raise Unfair(f"Found no fair follow-up to {name}.")


def _easy(request: Request, policy: Policy) -> bool:
    return all(search(Rules(policy).market(part), 3 * EASY_FLOWS).proved for part in by_equipment(request).values())


def draw_house_task(
    salt: Salt, level: int, attempt: int, progress: Callable[[str], None], advance: Callable[[float], None]
) -> Drawn:
    """One attempt, which may raise `Unfair`. `advance` is told what share of it is done."""
    spec, draw = LEVELS[level], f"{attempt} at level {level}"
    progress("Drawing the rules")
    advance(0)
    policy_builder, rng = PolicyBuilder(salt.stream(f"policy {draw}"), spec), salt.stream(f"archive {draw}")
    policy, steps = draw_staircase(rng, policy_builder)
    progress("Drawing the archive")
    archive = ArchiveBuilder(rng, policy).draw(steps, spec.ordinary_runs, lambda share: advance(0.1 + 0.45 * share))
    progress("Drawing the hidden cases")
    open_variants = [name for name in house_rivals(policy) if name not in archive.contradicted]
    case_builder = CaseBuilder(salt.stream(f"hidden {draw}"), policy, open_variants)
    cases = case_builder.draw(spec, lambda share: advance(0.55 + 0.3 * share))
    progress("Proving that the task is fair")
    advance(0.85)
    certificate = house_certificate.certify(policy, archive.runs, cases, archive.staircase, archive.contradicted)
    check_rules_matter(policy, cases, spec)
    return policy, archive.runs, cases, certificate


def check_rules_matter(policy: Policy, cases: Sequence[Case], level: Level) -> None:
    """Raises `Unfair` for a draw that is too easy. That is no flaw in a stored task, so `certify` does not ask."""
    if (limit := level.score_without_rules) is not None:
        passable = sum(may_pass_without_rules(policy, case) for case in cases)
        if passable / len(cases) >= limit:
            raise Unfair(f"{passable} of {len(cases)} cases could be passed with no house rules.")
