"""AllocatorVerifierService over gRPC."""

import threading
from collections.abc import Iterator
from contextlib import closing

from planproof_allocator_verifier.api import open_sandbox
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.verifier import JOBS, verify
from planproof_core.allocbench.optimum_protocol import AllocationOptimum
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.task import PrivateTask
from planproof_core.allocbench.verdict import Verdict
from planproof_core.clients.optimum import RemoteAllocationOptimum
from planproof_core.errors import NotReady
from planproof_core.rpc.client import Client
from planproof_core.rpc.codec import decode, encode
from planproof_core.rpc.server import Service
from planproof_core.sandbox.spec import AUTO, UNCONFINED
from planproof_core.stubs.allocator_verifier.v1 import verifier_pb2 as pb

MOST_AT_ONCE = 4


def verifier_service(optimum: Client, sandbox: str) -> Service:
    """`sandbox` is for calls that name none. It is opened on first use."""
    contract = pb.DESCRIPTOR.services_by_name["AllocatorVerifierService"]
    servicer = VerifierServicer(RemoteAllocationOptimum(optimum), sandbox)
    return Service(contract, servicer, control=True, most_calls=MOST_AT_ONCE)


class VerifierServicer:
    def __init__(self, optimum: AllocationOptimum, sandbox: str) -> None:
        self._optimum, self._default = optimum, sandbox
        self._sandboxes: dict[str, Sandbox] = {}
        self._opening = threading.Lock()

    def Verify(self, call: pb.VerifyRequest, _: object) -> Iterator[pb.VerifyResponse]:
        task, files = decode(call.task, PrivateTask), tuple(decode(file, File) for file in call.files)
        with closing(verify(task, files, self._sandbox(call.sandbox), self._optimum, JOBS)) as progress:
            for step in progress:
                if isinstance(step, Verdict):
                    yield pb.VerifyResponse(verdict=encode(step, pb.Verdict))
                else:
                    yield pb.VerifyResponse(case=encode(step, pb.CaseVerdict))

    def _sandbox(self, asked: str) -> Sandbox:
        name = self._default if asked in ("", AUTO) else asked
        if name == UNCONFINED != self._default:
            raise NotReady("This server runs no submission outside a sandbox. Start it with PLANPROOF_SANDBOX=none.")
        with self._opening:
            if name not in self._sandboxes:
                self._sandboxes[name] = open_sandbox(name)
            return self._sandboxes[name]
