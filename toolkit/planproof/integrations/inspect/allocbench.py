"""AllocBench as an Inspect task. The model's sandbox gets the workspace, and the hidden half stays in this process."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from inspect_ai import Task
from inspect_ai.agent import as_solver, react
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score, Scorer, Target, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import bash
from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, sandbox

from planproof import version
from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.catalog import Assignment
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE
from planproof.benchmarks.allocbench.verification import local_verifier
from planproof.harness.records import AgentRecord, GradedTrial
from planproof.integrations.inspect import bubblewrap, workspace
from planproof.integrations.inspect.metrics import HEADLINE, SHARE, mean_score, pass_rate
from planproof.integrations.inspect.provider import RETRIES, is_full_context
from planproof.integrations.inspect.samples import SampleTrials
from planproof_allocator_verifier.api import AUTO, Sandbox, open_sandbox
from planproof_core.errors import BadInput
from planproof_core.files import read_bytes

_SANDBOXES = (AUTO, "bubblewrap", "docker")
_COMMAND_SECONDS = 300
_MESSAGES = 400
_WORKING_SECONDS = 2 * 3600  # Inspect leaves out the time that goes on a provider's faults
_WHERE = f"""
## Where you are

The files named above are in `{workspace.HOME}`, where your commands start. You have Python with numpy, scipy and
OR-Tools, and no network. A command may take {_COMMAND_SECONDS} seconds; do not count on a process outliving it.

A reply that calls no tool ends your work. `{workspace.HOME}/allocator/` is then taken as it is and tested elsewhere.
"""


def allocbench_task(folders: Sequence[str], sandbox_name: str, out: str, label: str) -> Task:
    if sandbox_name not in _SANDBOXES:
        raise BadInput(f"sandbox is one of {', '.join(_SANDBOXES)}, not {sandbox_name!r}.")
    allocbench = AllocBench()
    tasks = allocbench.find_tasks(folders)
    packed = {task.content.folder: workspace.pack(task.content.folder / WORKSPACE) for task in tasks}
    trials = SampleTrials(allocbench, tasks, out, label)
    hidden = [*(folder / PRIVATE for folder in packed), Path(version.__file__)]
    verifying = open_sandbox(sandbox_name, hidden)
    allocbench.verifier = local_verifier(verifying)

    def record(state: TaskState) -> AgentRecord:
        return AgentRecord(trials.agent_name(state), "model", isolated=True, can_run_code=True)

    # Closures, because Inspect logs the arguments of a solver or a scorer.
    @solver
    def hand_over() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await workspace.check_blind(sandbox(), hidden)
            await workspace.deliver(sandbox(), packed[trials.begin(state, record(state)).assignment.folder])
            return state

        return solve

    @scorer(metrics=[mean_score(), pass_rate(), stderr()])
    def accepted() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            trials.seat(state).submitted = await workspace.collect(sandbox())
            return _score(await trials.grade(state, lambda: record(state)))

        return score

    return Task(
        dataset=trials.dataset(_prompt),
        setup=hand_over(),
        solver=_work_in_a_shell(),
        scorer=accepted(),
        headline_metric=HEADLINE,
        cleanup=trials.clear,
        sandbox=_shell_beside(verifying),
        config=GenerateConfig(max_retries=RETRIES),
        message_limit=_MESSAGES,
        working_limit=_WORKING_SECONDS,
        continue_on_fail=True,
        version=1,
        metadata={"visibility": trials.visibility},
    )


@solver(name="work_in_a_shell")
def _work_in_a_shell() -> Solver:
    work = as_solver(react(prompt=None, tools=[bash(timeout=_COMMAND_SECONDS)], submit=False))

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        try:
            return await work(state, generate)
        except Exception as error:
            if not is_full_context(error):
                raise
            return state

    return solve


def _prompt(assignment: Assignment) -> str:
    return read_bytes(assignment.folder / WORKSPACE / "README.md").decode(errors="replace") + _WHERE


def _shell_beside(verifying: Sandbox) -> SandboxEnvironmentSpec:
    """Of the verifier's kind, so that the model works with the Python and the libraries that will run its solver."""
    if (image := getattr(verifying, "image", None)) is None:
        return SandboxEnvironmentSpec(bubblewrap.NAME)
    service = {
        "image": image,
        "x-local": True,
        "entrypoint": ["tail", "-f", "/dev/null"],
        "init": True,
        "user": "0",  # which owns the working folder, whoever the image would run as
        "working_dir": workspace.HOME,
        "network_mode": "none",
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "mem_limit": "4g",
        "pids_limit": 256,
    }
    return SandboxEnvironmentSpec("docker", ComposeConfig.model_validate({"services": {"default": service}}))


def _score(graded: GradedTrial) -> Score:
    """It names no policy and no row: unlike a verdict, Inspect's log can be shared."""
    cases = graded.details["cases"]
    failures = Counter(case["stage"] for case in cases if not case["passed"])
    passes = len(cases) - failures.total()
    stages = "".join(f" Failed at {stage}: {count}." for stage, count in failures.most_common())
    return Score(
        value=int(graded.passed),
        explanation=f"{passes} of {len(cases)} hidden cases passed.{stages}",
        metadata={
            "cases": len(cases),
            "cases_passed": passes,
            "sandbox": graded.details["sandbox"],
            SHARE: graded.measures.score,
        },
    )
