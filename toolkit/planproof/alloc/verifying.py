"""A submission's verdict, from a verifier in this process or on a server."""

import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from planproof_allocator_verifier.submission import File, read_submission
from planproof_allocator_verifier.task import Task
from planproof_allocator_verifier.verdict import CaseVerdict, Verdict
from planproof_core.errors import Fault, PlanproofError

_SERVER_PATIENCE_SECONDS = 10.0
_SERVER_DEADLINE_SECONDS = 4 * 3600.0  # a submission that uses all its time in every call, on a slow sandbox


def verify_submission(
    task: Task,
    submission: Path,
    *,
    sandbox: str = "auto",
    server: str | None = None,
    control_token: str = "",
    hidden: tuple[Path, ...] = (),
    progress: Callable[[CaseVerdict], None] = lambda case: None,
) -> Verdict:
    """`hidden` names the task's folder, which a local sandbox then masks wherever it lies."""
    try:
        files = read_submission(submission)
        steps = _remote(task, files, sandbox, server, control_token) if server else _local(task, files, sandbox, hidden)
        for step in steps:
            if isinstance(step, Verdict):
                return step
            progress(step)
    except PlanproofError:
        raise
    except Exception as error:
        # Left to Python it would exit with status 1, which means that the submission failed.
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise Fault(f"The verifier failed in {place.name} ({Path(place.filename).name}): {error!r}.") from error
    raise Fault("The verifier stopped without a verdict.")


def _local(
    task: Task, files: tuple[File, ...], sandbox: str, hidden: tuple[Path, ...]
) -> Iterator[CaseVerdict | Verdict]:
    from planproof_allocator_verifier.sandboxes.choice import open_sandbox
    from planproof_allocator_verifier.verifier import verify
    from planproof_optimum.allocation.prover import AllocationProver

    return verify(task, files, open_sandbox(sandbox, hidden), AllocationProver())


def _remote(
    task: Task, files: tuple[File, ...], sandbox: str, server: str, control_token: str
) -> Iterator[CaseVerdict | Verdict]:
    from planproof_core.rpc.client import Peer
    from planproof_core.rpc.codec import decode, encode
    from planproof_core.stubs.allocator_verifier.v1 import verifier_pb2 as pb
    from planproof_core.stubs.allocator_verifier.v1.verifier_pb2_grpc import AllocatorVerifierServiceStub

    call = pb.VerifyRequest(
        task=encode(task, pb.Task), files=[encode(file, pb.File) for file in files], sandbox=sandbox
    )
    with Peer(server, control_token, patience=_SERVER_PATIENCE_SECONDS) as peer:
        for reply in peer.stream(AllocatorVerifierServiceStub(peer.channel).Verify, call, _SERVER_DEADLINE_SECONDS):
            yield decode(reply.verdict, Verdict) if reply.HasField("verdict") else decode(reply.case, CaseVerdict)
