"""AllocatorVerifierService over gRPC."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing

from planproof_allocator_verifier.sandbox_choice import AUTO, open_sandbox
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.submission import File
from planproof_allocator_verifier.task import HiddenHalf
from planproof_allocator_verifier.verdict import Verdict
from planproof_allocator_verifier.verifier import JOBS, verify
from planproof_core.allocbench.optimum import AllocationOptimum
from planproof_core.clients.allocation import RemoteAllocationOptimum
from planproof_core.errors import NotReady, Overloaded
from planproof_core.rpc.client import Peer
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Caller, Service
from planproof_core.stubs.allocator_verifier.v1 import verifier_pb2 as pb

SANDBOX_VARIABLE = "PLANPROOF_SANDBOX"
MOST_AT_ONCE = 4


def verifier_service(optimum: Peer, sandbox: str | None = None, jobs: int = JOBS) -> Service:
    """`sandbox` is the server's own choice; by default, SANDBOX_VARIABLE or else `auto`. It is opened on first use."""
    servicer = VerifierServicer(
        RemoteAllocationOptimum(optimum), sandbox or os.environ.get(SANDBOX_VARIABLE) or AUTO, jobs
    )
    return Service(pb.DESCRIPTOR.services_by_name["AllocatorVerifierService"], servicer, control=True)


class VerifierServicer:
    def __init__(self, optimum: AllocationOptimum, sandbox: str, jobs: int) -> None:
        self._optimum, self._default, self._jobs = optimum, sandbox, jobs
        self._sandboxes: dict[str, Sandbox] = {}
        self._opening = threading.Lock()
        self._places = threading.Semaphore(MOST_AT_ONCE)

    def Verify(self, call: pb.VerifyRequest, caller: Caller) -> Iterator[pb.VerifyResponse]:
        task, files = decode(call.task, HiddenHalf), tuple(decode(file, File) for file in call.files)
        if not self._places.acquire(blocking=False):
            raise Overloaded(f"The verifier is already grading {MOST_AT_ONCE} submissions. Try again later.")
        try:
            with closing(verify(task, files, self._sandbox(call.sandbox), self._optimum, self._jobs)) as progress:
                for step in progress:
                    if not caller.is_active():
                        return
                    if isinstance(step, Verdict):
                        yield pb.VerifyResponse(verdict=encode(step, pb.Verdict))
                    else:
                        yield pb.VerifyResponse(case=encode(step, pb.CaseVerdict))
        finally:
            self._places.release()

    def _sandbox(self, asked: str) -> Sandbox:
        name = self._default if asked in ("", AUTO) else asked
        if name == "none" != self._default:
            raise NotReady(f"This server runs no submission outside a sandbox. Start it with {SANDBOX_VARIABLE}=none.")
        with self._opening:
            if name not in self._sandboxes:
                self._sandboxes[name] = open_sandbox(name)
            return self._sandboxes[name]
