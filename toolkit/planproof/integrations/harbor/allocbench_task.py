"""Builds the files of a Harbor task from an AllocBench task."""

from collections.abc import Mapping

from planproof.benchmarks.allocbench.task_files import TaskFiles
from planproof.benchmarks.allocbench.task_writer import oracle_files
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE
from planproof.integrations.harbor.rendering import render
from planproof.integrations.harbor.wheel import WHEEL, build_wheel
from planproof_allocator_verifier.api import backstop_seconds
from planproof_core import jsontext
from planproof_core.allocbench.task import SCRATCH_BYTES

_CALLS_A_CASE = 4  # twice as it is, and twice perturbed
_OUR_SECONDS = 600  # for the verifier's own proofs
_OUR_MIB = 2048


def alloc_task(name: str, source: TaskFiles, suite: Mapping[str, str] | None = None) -> dict[str, bytes]:
    """Each file's content, by its path in the task's folder. `suite` holds the variables that name its suite."""
    task, limits = source.task, source.task.limits
    rendered = render(
        "allocbench",
        name=name,
        task=task,
        suite=suite,
        readme=jsontext.decode(source.workspace["README.md"], f"{task.name}'s README.md").strip(),
        verifier_seconds=_OUR_SECONDS + round(len(task.cases) * _CALLS_A_CASE * backstop_seconds(limits)),
        memory_mib=limits.memory_mib + _OUR_MIB,
        scratch_bytes=SCRATCH_BYTES,
    )
    return rendered | {
        **{f"environment/{WORKSPACE}/{path}": content for path, content in source.workspace.items()},
        **{f"solution/{path}": text.encode() for path, text in oracle_files(task.policy).items()},
        **{f"tests/{PRIVATE}/{path}": text.encode() for path, text in source.private.items()},
        f"tests/{WHEEL}": build_wheel(),
    }
