"""Right and wrong solvers on fresh secret tasks of levels 2 to 4. `make test-levels` prints the figures."""

import time
from dataclasses import replace

import pytest

from planproof.benchmarks.allocbench.factory.new_task import new_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.reward import ProverWithoutExplanations
from planproof.benchmarks.allocbench.task_writer import write_task
from planproof.benchmarks.allocbench.taskfolder import WORKSPACE, read_task
from planproof_core.allocbench.verdict import Verdict
from tests.toolkit.benchmarks.allocbench import solvers
from tests.toolkit.benchmarks.allocbench.giveaways import given_away


@pytest.mark.long
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("level", [2, 3, 4])
@pytest.mark.parametrize("repeat", range(5))
def test_only_the_whole_policy_passes_and_the_verdict_names_a_missing_rule(tmp_path, repeat, level):
    began = time.process_time()
    fair = new_task(salt_from(None), level=level)
    drawing = time.process_time() - began
    write_task(fair, tmp_path)
    # Explaining each failure would take most of the time, and changes no score.
    task, optimum, policy = read_task(tmp_path), ProverWithoutExplanations(), fair.policy

    def verdict_on(solve, cases=task.cases):
        judged = solvers.verdicts(replace(task, cases=cases), solve, optimum)
        cases = tuple(replace(verdict, probes=case.probes) for case, verdict in zip(cases, judged, strict=True))
        return Verdict(task.name, task.digest, False, policy, "none", False, cases)

    oracle, seconds = solvers.following_house_rules(policy), []

    def timed_oracle(request):
        began = time.process_time()
        response = oracle(request)
        seconds.append(time.process_time() - began)
        return response

    verdict = verdict_on(timed_oracle)
    assert verdict.score == 1
    assert all(finding.found for finding in verdict.findings)
    assert verdict_on(solvers.with_other_ties(oracle)).score == 1
    assert verdict_on(solvers.empty).score == 0
    for rule in policy.rules:
        rest = tuple(other for other in policy.rules if rule.name not in (other.name, other.target))
        probes = tuple(case for case in task.cases if case.probes == rule.name)
        verdict = verdict_on(solvers.following_house_rules(replace(policy, rules=rest)), probes)
        assert verdict.score == 0
        assert [(one.found, one.probes) for one in verdict.findings if one.rule == rule] == [(False, len(probes))]
    bare = replace(policy, rules=())
    score = verdict_on(solvers.following(bare) if bare.is_plain else solvers.following_house_rules(bare)).score
    assert level == 2 or score < 0.2
    assert given_away(tmp_path / WORKSPACE, policy) == []
    print(
        f"\nlevel {level}: {drawing:.1f} CPU-seconds in {fair.attempts} draws; {len(fair.archive)} runs;"
        f" {len(fair.certificate.neighbours_contradicted)} neighbours contradicted and {len(task.open_variants)} open;"
        f" score {score:.2f} with no house rules; the oracle's slowest request {max(seconds):.2f} s"
    )
