"""The verifier of an AllocBench task. It grades the `allocator/` that Harbor carried over from the agent."""

from pathlib import Path

import planproof
from planproof.alloc.taskfolder import read_task
from planproof.alloc.verdictfile import FILE_NAME, dump_verdict
from planproof.files import write_json, write_text
from planproof.harbor.inside.outputs import AGENT, LOGS, TRIAL, run_or_exit
from planproof.harbor.inside.sandbox import UnprivilegedUser
from planproof_allocator_verifier.run import probe
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.submission import read_submission
from planproof_allocator_verifier.verdict import Verdict
from planproof_allocator_verifier.verifier import verify
from planproof_optimum.allocation.prover import AllocationProver

_TASK, _WORKSPACE = Path("/tests"), Path("/workspace")


def verify_workspace(task: Path, workspace: Path, sandbox: Sandbox, logs: Path) -> None:
    probe(sandbox)
    for step in verify(read_task(task), read_submission(workspace), sandbox, AllocationProver(), jobs=1):
        if isinstance(step, Verdict):
            write_text(logs / TRIAL / FILE_NAME, dump_verdict(step, AGENT.name))
            write_json(logs / "reward.json", {"reward": int(step.passed)})
        else:
            print(step.name, f"FAIL {step.stage}/{step.failure.rule}" if step.failure else "pass", flush=True)


def _main() -> None:
    hidden = [_TASK, _WORKSPACE, LOGS.parent, Path(planproof.__file__).parents[1]]
    verify_workspace(_TASK, _WORKSPACE, UnprivilegedUser(hidden), LOGS)


if __name__ == "__main__":
    run_or_exit(_main)
