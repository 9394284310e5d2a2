"""A submission's verdict, from a verifier in this process or on a server."""

import time
import traceback
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path

from planproof_allocator_verifier.api import JOBS, Sandbox, verify
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.task import PrivateTask
from planproof_core.allocbench.verdict import CaseVerdict, Verdict
from planproof_core.errors import Fault, Overloaded, PlanproofError

Steps = Generator[CaseVerdict | Verdict, None, None]
Verifier = Callable[[PrivateTask, tuple[File, ...]], Steps]  # yields each case as it is decided, and then the verdict

_SERVER_PATIENCE_SECONDS = 10.0
_SERVER_SECONDS = 4 * 3600.0  # a submission that uses all its time in every call, on a slow sandbox


def verdict_of(steps: Steps, progress: Callable[[CaseVerdict], None] = lambda case: None) -> Verdict:
    """Runs a verifier's steps to their end."""
    with closing(steps):
        while True:
            try:
                step = next(steps)
            except PlanproofError:
                raise
            except StopIteration:
                raise Fault("The verifier stopped without a verdict.") from None
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                where = f"{place.name} ({Path(place.filename).name})"
                raise Fault(f"The verifier failed in {where}: {error!r}.") from error
            if isinstance(step, Verdict):
                return step
            progress(step)


def local_verifier(sandbox: Sandbox, jobs: int = JOBS) -> Verifier:
    from planproof_optimum.allocation_api import AllocationProver

    return partial(verify, sandbox=sandbox, optimum=AllocationProver(), jobs=jobs)


def remote_verifier(server: str, control_token: str, sandbox: str) -> Verifier:
    from planproof_core.rpc.client import Client
    from planproof_core.rpc.codec import decode, encode
    from planproof_core.stubs.allocator_verifier.v1 import verifier_pb2 as pb
    from planproof_core.stubs.allocator_verifier.v1.verifier_pb2_grpc import AllocatorVerifierServiceStub

    def steps(task: PrivateTask, files: tuple[File, ...]) -> Steps:
        call = pb.VerifyRequest(
            task=encode(task, pb.Task), files=[encode(file, pb.File) for file in files], sandbox=sandbox
        )
        with Client(server, control_token, patience=_SERVER_PATIENCE_SECONDS) as peer:
            method, give_up = AllocatorVerifierServiceStub(peer.channel).Verify, time.monotonic() + _SERVER_SECONDS
            while True:
                try:
                    for reply in peer.stream(method, call, _SERVER_SECONDS):
                        is_last = reply.HasField("verdict")
                        yield decode(reply.verdict, Verdict) if is_last else decode(reply.case, CaseVerdict)
                    return
                except Overloaded:  # a server verifies only a few at once, so the others wait their turn
                    if time.monotonic() > give_up:
                        raise

    return steps
