"""AllocBench under Inspect. The model's sandbox gets the workspace, and the hidden half stays in this process."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import anyio
from inspect_ai import Task
from inspect_ai.scorer import Score, stderr
from inspect_ai.solver import TaskState
from inspect_ai.util import sample_limits

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS
from planproof.benchmarks.allocbench.model_turns import MESSAGES, SURROUNDINGS, ModelTurns, opening
from planproof.benchmarks.allocbench.seat import WorkspaceSeat
from planproof.benchmarks.allocbench.verification import local_verifier
from planproof.harness.endings import Evidence
from planproof.harness.identity import clock_setting, digest_of
from planproof.harness.records import AgentRecord, GradedTrial
from planproof.harness.sealing import choose_sandbox
from planproof.harness.trial_loop import Attempt
from planproof.integrations.inspect import sandbox
from planproof.integrations.inspect.eval_attempts import EvalAttempts
from planproof.integrations.inspect.model_session import FULL_CONTEXT, OUT_OF_TIME
from planproof.integrations.inspect.sample_trial import SHARE, SampleTrial, Scaffold, build_task, mean_score, pass_rate
from planproof_allocator_verifier.api import open_sandbox


def allocbench_task(folders: Sequence[str], *, out: str, label: str, sandbox_name: str, mounts: Sequence[Path]) -> Task:
    """For `inspect eval`, where Inspect's own limits keep the time."""
    tasks, seconds = ALLOC_TASKS.find(folders), workspace.CLOCK_SECONDS
    hidden = [*(task.content.folder for task in tasks), *map(Path, filter(None, [out, *folders]))]
    spec = choose_sandbox(sandbox_name, mounts=mounts, hidden=hidden)
    allocbench = AllocBench(local_verifier(open_sandbox(spec.kind, hidden)))
    agent = AgentRecord(label, "model", isolated=True, can_run_code=True)
    attempts = EvalAttempts(allocbench, tasks, partial(opening, clock_seconds=seconds), agent, out)
    scaffold = Scaffold(sandbox=spec)
    return build_task(AllocationTrial, attempts, scaffold, metadata=attempts.metadata, working_limit=seconds)


class AllocationTrial(SampleTrial[WorkspaceSeat]):
    """One model at one AllocBench task."""

    task_name, version, scorer_name = "planproof/allocbench", 1, "accepted"
    metrics = (mean_score, pass_rate, stderr)
    message_limit = MESSAGES

    def __init__(self, attempt: Attempt[Any, WorkspaceSeat], state: TaskState, scaffold: Scaffold) -> None:
        super().__init__(attempt, state, scaffold)
        copier, meter = self.seat.copier, self.session.meter
        meter.on_reply, copier.lost_seconds = copier.count_reply, lambda: meter.lost_seconds

    async def prepare(self, state: TaskState) -> None:
        limits = sample_limits()
        seconds = int(min(filter(None, [self.seat.clock_seconds, limits.working.limit, limits.time.limit]), default=0))
        self.session.settings |= clock_setting(seconds, workspace.CLOCK_SECONDS)
        await sandbox.in_thread(self.seat.deliver, sandbox.current(), seconds)
        state.user_prompt.text, state.tools = opening(self.seat.alloc_task, seconds), [sandbox.bash()]
        self.session.instruction, self.session.tools = digest_of(SURROUNDINGS), state.tools

    async def play(self, state: TaskState) -> None:
        session, turns = self.session, ModelTurns()
        ends = time.monotonic() + (self.seat.clock_seconds or math.inf)

        def left() -> float:
            """If a provider's fault has taken some of the time, the model has that back."""
            return ends + session.meter.lost_seconds - time.monotonic()

        while left() > 0:
            reply = None
            with anyio.move_on_after(left()) as turn:
                if not (reply := await session.next_reply()):
                    session.stop = FULL_CONTEXT
                    return
                turn.deadline = anyio.current_time() + left()
                if reply.has_calls_to_run:
                    await session.run_calls()
                if told := turns.respond(reply):
                    session.tell(told)
            if turns.over:
                session.stop = turns.stop
                return
            if turn.cancelled_caught and reply:
                break
        session.stop = OUT_OF_TIME

    async def conclude(self) -> AgentRecord:
        await sandbox.in_thread(self.seat.collect)
        await sandbox.in_thread(sandbox.current().close)
        clock = sample_limits().time  # which, unlike the working limit, runs on while the provider is down
        late = clock.limit is not None and clock.usage >= clock.limit
        return self.session.conclude(Evidence(out_of_time=late, played_seconds=clock.usage))

    def score(self, graded: GradedTrial) -> Score:
        cases = graded.details["cases"]
        failures = Counter(case["stage"] for case in cases if not case["passed"])
        passes = len(cases) - failures.total()
        stages = "".join(f" Failed at {stage}: {count}." for stage, count in failures.most_common())
        facts = {"cases": len(cases), "cases_passed": passes, "sandbox": graded.details["sandbox"]}
        return Score(
            value=int(graded.passed),
            explanation=f"{passes} of {len(cases)} hidden cases passed.{stages}",
            metadata={**facts, SHARE: graded.measures.score},
        )
