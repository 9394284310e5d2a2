"""AllocBench as an Inspect task. The model's sandbox gets the workspace, and the hidden half stays in this process."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import anyio
from inspect_ai import Task
from inspect_ai.agent import as_solver, react
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig
from inspect_ai.scorer import Score, Scorer, Target, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import bash
from inspect_ai.util import ComposeConfig, SandboxEnvironmentSpec, concurrency, sandbox

import planproof
from planproof.alloc import verdictfile
from planproof.alloc.taskfolder import PRIVATE, WORKSPACE, is_task, read_task
from planproof.files import make_folder, read_bytes, write_text
from planproof.models import bubblewrap, workspace
from planproof.models.outputs import Outputs
from planproof.models.provider import RETRIES, is_full_context
from planproof.models.samples import pass_rate, sample_ids, visibility
from planproof_allocator_verifier import submission
from planproof_allocator_verifier.sandboxes.choice import AUTO, open_sandbox
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.task import Task as HiddenHalf
from planproof_allocator_verifier.verdict import Failed, Verdict
from planproof_allocator_verifier.verifier import verify
from planproof_core.errors import BadInput, Fault
from planproof_optimum.allocation.prover import AllocationProver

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


@dataclass(frozen=True)
class _Assignment:
    folder: Path
    hidden_half: HiddenHalf
    packed_workspace: bytes
    readme: str


def allocbench_task(folders: Sequence[str], sandbox_name: str, outputs: Outputs) -> Task:
    if sandbox_name not in _SANDBOXES:
        raise BadInput(f"sandbox is one of {', '.join(_SANDBOXES)}, not {sandbox_name!r}.")
    found = _read_assignments(folders) if folders else [_public_assignment()]
    ids = sample_ids([(each.hidden_half.name, each.hidden_half.digest) for each in found])
    assignments = dict(zip(ids, found, strict=True))
    kind = visibility(not each.hidden_half.public for each in found)
    hidden = [*(each.folder / PRIVATE for each in found), Path(planproof.__file__)]
    verifying = open_sandbox(sandbox_name, hidden)

    # Closures, because Inspect logs the arguments of a solver or a scorer.
    @solver
    def hand_over() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await workspace.check_blind(sandbox(), hidden)
            await workspace.deliver(sandbox(), assignments[str(state.sample_id)].packed_workspace)
            return state

        return solve

    @scorer(metrics=[pass_rate(), stderr()])
    def accepted() -> Scorer:
        async def score(state: TaskState, target: Target) -> Score:
            files = await workspace.collect(sandbox())
            verdict = await _verify(assignments[str(state.sample_id)].hidden_half, files, verifying)
            if folder := outputs.folder(state):
                _save(folder, files, verdict, outputs.agent_name(state))
            return _score(verdict)

        return score

    return Task(
        dataset=[
            Sample(each.readme + _WHERE, id=name, metadata={"digest": each.hidden_half.digest})
            for name, each in assignments.items()
        ],
        setup=hand_over(),
        solver=_work_in_a_shell(),
        scorer=accepted(),
        sandbox=_shell_beside(verifying),
        config=GenerateConfig(max_retries=RETRIES),
        message_limit=_MESSAGES,
        working_limit=_WORKING_SECONDS,
        continue_on_fail=True,
        version=1,
        metadata={"visibility": kind},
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


def _read_assignments(folders: Sequence[str]) -> list[_Assignment]:
    """A folder that is not a task stands for the tasks in it. Repeats count once."""
    found: dict[str, _Assignment] = {}
    for folder in (Path(name).expanduser().resolve() for name in folders):
        inner = sorted(filter(is_task, folder.iterdir())) if folder.is_dir() and not is_task(folder) else []
        for assignment in map(_read_assignment, inner or [folder]):
            found.setdefault(assignment.hidden_half.digest, assignment)
    return list(found.values())


def _read_assignment(folder: Path) -> _Assignment:
    hidden_half, packed = read_task(folder), workspace.pack(folder / WORKSPACE)
    readme = read_bytes(folder / WORKSPACE / "README.md").decode(errors="replace")
    return _Assignment(folder, hidden_half, packed, readme)


def _public_assignment() -> _Assignment:
    from planproof.alloc.factory import new_task
    from planproof.alloc.handover import write_task
    from planproof.alloc.salt import PUBLIC_SALT

    with tempfile.TemporaryDirectory() as folder:
        write_task(new_task(PUBLIC_SALT), Path(folder))
        return _read_assignment(Path(folder))


def _shell_beside(verifying: Sandbox) -> SandboxEnvironmentSpec:
    """Of the verifier's kind, so that the model works with the Python and the libraries that will run its solver."""
    from planproof_allocator_verifier.sandboxes.container import Docker

    if not isinstance(verifying, Docker):
        return SandboxEnvironmentSpec(bubblewrap.NAME)
    service = {
        "image": verifying.image,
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


async def _verify(task: HiddenHalf, files: tuple[submission.File, ...], verifying: Sandbox) -> Verdict:
    """One submission at a time, so that none is slowed by another, and case by case, so that Ctrl-C is heard."""
    async with concurrency("planproof verifier", 1):
        steps = verify(task, files, verifying, AllocationProver())
        try:
            while step := await anyio.to_thread.run_sync(lambda: next(steps, None)):
                if isinstance(step, Verdict):
                    return step
        finally:
            steps.close()
    raise Fault("The verifier stopped without a verdict.")


def _save(folder: Path, files: tuple[submission.File, ...], verdict: Verdict, agent: str) -> None:
    """The submission is packed, so that no file of the model's can be taken for a result by a report."""
    with suppress(Failed), tempfile.TemporaryDirectory() as draft:
        submission.vet(files)  # only then are its names safe to write
        for file in files:
            path = Path(draft, submission.FOLDER, file.path)
            make_folder(path.parent)
            path.write_bytes(file.content)
        make_folder(folder)
        shutil.make_archive(str(folder / "submission"), "gztar", draft, submission.FOLDER)
    write_text(folder / verdictfile.FILE_NAME, verdictfile.dump_verdict(verdict, agent))


def _score(verdict: Verdict) -> Score:
    """It names no policy and no row: unlike a verdict, Inspect's log can be shared."""
    failures = Counter(case.stage for case in verdict.cases if not case.passed)
    passes = len(verdict.cases) - failures.total()
    stages = "".join(f" Failed at {stage}: {count}." for stage, count in failures.most_common())
    return Score(
        value=int(verdict.passed),
        explanation=f"{passes} of {len(verdict.cases)} hidden cases passed.{stages}",
        metadata={"cases": len(verdict.cases), "cases_passed": passes, "sandbox": verdict.sandbox},
    )
