"""Draws a policy with house rules, an archive and hidden cases until they make a fair task."""

from collections.abc import Callable, Sequence

from planproof.benchmarks.allocbench.factory.fairness import ArchivedRun, Unfair
from planproof.benchmarks.allocbench.factory.house.archive import ArchiveBuilder, draw_staircase
from planproof.benchmarks.allocbench.factory.house.cases import CaseBuilder, may_pass_without_rules
from planproof.benchmarks.allocbench.factory.house.certificate import HouseCertificate, certify
from planproof.benchmarks.allocbench.factory.house.levels import LEVELS, Level
from planproof.benchmarks.allocbench.factory.house.policies import PolicyBuilder
from planproof.benchmarks.allocbench.factory.salt import Salt
from planproof_core.allocbench.house.rule_variants import house_rivals
from planproof_core.allocbench.policy import Policy
from planproof_core.allocbench.task import Case


def draw_house_task(
    salt: Salt, level: int, attempt: int, progress: Callable[[str], None], advance: Callable[[float], None]
) -> tuple[Policy, tuple[ArchivedRun, ...], tuple[Case, ...], HouseCertificate]:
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
    certificate = certify(policy, archive.runs, cases, archive.staircase, archive.contradicted)
    check_rules_matter(policy, cases, spec)
    return policy, archive.runs, cases, certificate


def check_rules_matter(policy: Policy, cases: Sequence[Case], level: Level) -> None:
    """Raises `Unfair` for a draw that is too easy. That is no flaw in a stored task, so `certify` does not ask."""
    if (limit := level.score_without_rules) is not None:
        passable = sum(may_pass_without_rules(policy, case) for case in cases)
        if passable / len(cases) >= limit:
            raise Unfair(f"{passable} of {len(cases)} cases could be passed with no house rules.")
