"""Verifies a submission on each hidden case, in four stages: run, check, compare and perturb."""

import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

from planproof_allocator_verifier.check import Checker, read_rows
from planproof_allocator_verifier.compare import compare, proved_optimum
from planproof_allocator_verifier.perturb import perturbed
from planproof_allocator_verifier.run import CallReport, SubmissionCaller
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_core.allocbench.house.rule_variants import explanations
from planproof_core.allocbench.optimum_protocol import AllocationOptimum
from planproof_core.allocbench.policy_variants import rivals
from planproof_core.allocbench.request import Allocation, Request, Row, request_to_json
from planproof_core.allocbench.submission import File, vet
from planproof_core.allocbench.task import Case, PrivateTask, validated
from planproof_core.allocbench.verdict import CaseVerdict, Failed, Failure, Verdict
from planproof_core.cores import usable_cores
from planproof_core.errors import Fault

Call = Callable[[Request], CallReport]
JOBS = min(4, usable_cores())  # cases at a time
_SKIPPED = Failure("run", "skipped", "Not run: the submission ran out of time on the cases before it.")
# With house rules, each case earns credit, so a solver is given up on only when it is slow again and again.
_SLOW_CASES_IN_A_ROW = 5


def verify(
    task: PrivateTask, files: tuple[File, ...], sandbox: Sandbox, optimum: AllocationOptimum, jobs: int = JOBS
) -> Generator[CaseVerdict | Verdict, None, None]:
    """Each case's verdict in order, and then the task's. Closing the generator starts no further case."""
    validated(task)
    cases: list[CaseVerdict] = []
    with closing(_cases(task, files, sandbox, optimum, jobs)) as judged:
        for case, verdict in zip(task.cases, judged, strict=True):
            cases.append(replace(verdict, probes=case.probes))
            yield cases[-1]
    yield Verdict(
        task=task.name,
        digest=task.digest,
        public=task.public,
        policy=task.policy,
        sandbox=sandbox.name,
        isolated=sandbox.isolated,
        cases=tuple(cases),
        explained_by=_common_explanations(task, cases, optimum),
        level=task.level,
    )


def judge(task: PrivateTask, case: Case, call: Call, optimum: AllocationOptimum) -> CaseVerdict:
    """All four stages of one case. `call` runs the submission once."""
    best = proved_optimum(case.request, task.policy, optimum)
    if Checker(case.request, task.policy).value(case.plan) != best.value:
        raise Fault(f"The stored plan of {case.name} does not have the value that was just proved.")
    first = _judge_request(task, case.name, case.request, best, call, optimum)
    if not first.passed:
        return first
    request = perturbed(task, case, first.plan, optimum)
    second = _judge_request(task, case.name, request, proved_optimum(request, task.policy, optimum), call, optimum)
    shown = first if second.passed else replace(second, perturbed=True)
    return replace(shown, seconds=max(first.seconds, second.seconds))


def _cases(
    task: PrivateTask, files: tuple[File, ...], sandbox: Sandbox, optimum: AllocationOptimum, jobs: int
) -> Generator[CaseVerdict, None, None]:
    try:
        vet(files)
    except Failed as unfit:
        yield from (CaseVerdict(case.name, unfit.failure) for case in task.cases)
        return
    abandoned, caller = threading.Event(), SubmissionCaller(sandbox, files, task.limits, jobs)

    def call(request: Request) -> CallReport:
        if abandoned.is_set():
            raise CancelledError
        return caller(request_to_json(request))

    pool = ThreadPoolExecutor(jobs, thread_name_prefix="case")
    try:
        verdicts = pool.map(lambda case: judge(task, case, call, optimum), task.cases)
        slow, most_slow = 0, _SLOW_CASES_IN_A_ROW if task.level else 1
        for case in task.cases:
            # Cases that were already under way are skipped too, so that a verdict does not depend on `jobs`.
            if slow == most_slow:
                yield CaseVerdict(case.name, _SKIPPED)
                continue
            yield (verdict := next(verdicts))
            slow = slow + 1 if verdict.failure and verdict.failure.rule == "time" else 0
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
        caller.close()


def _judge_request(
    task: PrivateTask, name: str, request: Request, best: Allocation, call: Call, optimum: AllocationOptimum
) -> CaseVerdict:
    verdict = CaseVerdict(name, optimum_plan=best.rows, optimum=best.value)
    try:
        plans: list[tuple[Row, ...]] = []
        for _ in range(2):
            report = call(request)
            verdict = replace(verdict, log=report.log, seconds=max(verdict.seconds, report.seconds))
            if report.failure:
                return replace(verdict, failure=report.failure, request=request)
            plans.append(read_rows(report.assignments, request))
        verdict = replace(verdict, plan=plans[0])
        if differing := tuple(sorted(set(plans[0]) ^ set(plans[1]))):
            raise Failed("run", "determinism", "Two runs on one request gave different rows.", differing)
        checker = Checker(request, task.policy)
        checker.check(verdict.plan)
        verdict = replace(verdict, value=checker.value(verdict.plan))
        compare(request, task.policy, verdict.plan, best)
    except Failed as failed:
        verdict = replace(verdict, failure=failed.failure, request=request)
        if _is_explicable(failed.failure):
            wrong = rivals(task.policy) if task.policy.is_plain else explanations(task.policy)
            names = optimum.explain(request, task.policy, verdict.plan, tuple(wrong))
            verdict = replace(verdict, explained_by=names)
    return verdict


def _is_explicable(failure: Failure) -> bool:
    """Whether the submission gave a plan at all, which a wrong policy might then explain."""
    return failure.step != "run" and failure.rule not in ("row", "equipment", "quantity")


def _common_explanations(task: PrivateTask, cases: list[CaseVerdict], optimum: AllocationOptimum) -> tuple[str, ...]:
    failed = [case for case in cases if case.failure and _is_explicable(case.failure)]
    if not failed:
        return ()
    names = tuple(name for name in failed[0].explained_by if all(name in case.explained_by for case in failed))
    for case, verdict in zip(task.cases, cases, strict=True):
        if names and verdict.passed:
            names = optimum.explain(case.request, task.policy, verdict.plan, names)
    return names
