"""The four checks that make a task fair, run on the finished requests, and the certificate that records them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from planproof.benchmarks.allocbench.factory.policy_family import FAMILY_SIZE, fitting_policies
from planproof.benchmarks.allocbench.factory.request_set import Part, Refutes, contradicts, separates, spares
from planproof_core.allocbench.policy import Policy, canonical, policy_to_json
from planproof_core.allocbench.policy_variants import near_variants, neighbour_rules, omissions
from planproof_core.allocbench.request import Request, Row, by_equipment
from planproof_core.allocbench.rules import Rules
from planproof_core.allocbench.task import Case, certified
from planproof_core.errors import Fault, NotReady
from planproof_optimum.allocation_api import flow_from, policy_comparison


class Unfair(NotReady):
    """A fairness check does not hold."""


@dataclass(frozen=True, slots=True)
class ArchivedRun:
    name: str
    request: Request
    plan: tuple[Row, ...]


@dataclass(frozen=True, slots=True)
class FairnessCertificate:
    """A witness is a pair or a case and the equipment type in it, such as `run-07 eq-pdu`."""

    neighbours_contradicted: dict[str, str]  # check 1: each neighbour's witness in the archive
    family_size: int  # check 2: of these, only the policy and its equivalents fit the archive
    wrong_policies_caught: dict[str, str]  # check 3: each one's witness among the cases
    variants_contradicted: dict[str, str]  # check 4: witnesses in the archive ...
    open_variants: tuple[str, ...]  # ... and the variants with none, whose optima pass every graded request


def certify(policy: Policy, archive: Sequence[ArchivedRun], cases: Sequence[Case]) -> FairnessCertificate:
    """Raises `Unfair`, naming the first check that fails."""
    archived = _optimal_parts(policy, archive)
    hidden = _optimal_parts(policy, cases)

    neighbours = _witnesses(neighbour_rules(policy), archived, contradicts)
    for name in sorted(neighbour_rules(policy).keys() - neighbours):
        raise Unfair(f"Check 1: the archive does not contradict {name}.")

    fitting = fitting_policies(list(archived.values()))
    if canonical(policy) not in fitting:
        raise Fault("The search of the family lost the true policy.")
    for other in fitting - {canonical(policy)}:
        raise Unfair(f"Check 2: the archive also fits {policy_to_json(other)}.")

    wrong = neighbour_rules(policy) | omissions(policy)
    caught = _witnesses(wrong, hidden, separates)
    for name in sorted(wrong.keys() - caught):
        raise Unfair(f"Check 3: no hidden case catches {name}.")

    variants = near_variants(policy)
    contradicted = _witnesses(variants, archived, contradicts)
    open_variants = tuple(name for name in variants if name not in contradicted)
    graded = hidden | _parts(policy, [ArchivedRun(f"{case.name} perturbed", certified(case), ()) for case in cases])
    for name in open_variants:
        for where, part in graded.items():
            if not spares(part, variants[name]):
                raise Unfair(f"Check 4: {where} turns on {name!r}, which the archive leaves open.")

    return FairnessCertificate(neighbours, FAMILY_SIZE, caught, contradicted, open_variants)


def _parts(policy: Policy, pairs: Sequence[ArchivedRun] | Sequence[Case]) -> dict[str, Part]:
    """Smallest first."""
    rules = Rules(policy)
    parts = {
        f"{pair.name} {equipment}": Part(request, rules.market(request), flow_from(request, pair.plan))
        for pair in pairs
        for equipment, request in by_equipment(pair.request).items()
    }
    return dict(sorted(parts.items(), key=lambda item: item[1].truth.eligible.size))


def _optimal_parts(policy: Policy, pairs: Sequence[ArchivedRun] | Sequence[Case]) -> dict[str, Part]:
    parts = _parts(policy, pairs)
    for where, part in parts.items():
        if not policy_comparison.is_optimal(part.truth, part.plan, most_flows=None):
            raise Fault(f"The stored plan of {where} is not an optimum.")
    return parts


def _witnesses(rivals: Mapping[str, Rules], parts: Mapping[str, Part], refutes: Refutes) -> dict[str, str]:
    found = {
        name: next((where for where, part in parts.items() if refutes(part, rival)), None)
        for name, rival in rivals.items()
    }
    return {name: where for name, where in found.items() if where}
