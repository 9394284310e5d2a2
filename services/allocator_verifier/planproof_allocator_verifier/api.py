"""What the verifier does in process: it runs a submission in a sandbox, and gives its verdict."""

from collections.abc import Sequence
from pathlib import Path

from planproof_allocator_verifier.perturb import tempted_phase
from planproof_allocator_verifier.run import probe
from planproof_allocator_verifier.sandboxes.interface import Connection, Sandbox, backstop_seconds
from planproof_allocator_verifier.sandboxes.local import LocalSandbox, Unconfined, start_process
from planproof_allocator_verifier.verifier import JOBS, verify
from planproof_core.errors import NotReady, PlanproofError
from planproof_core.sandbox.spec import AUTO, FOR_AGENTS, FOR_SUBMISSIONS, KINDS, UNCONFINED, check_sandbox_name

__all__ = [
    "JOBS",
    "Connection",
    "Sandbox",
    "backstop_seconds",
    "open_sandbox",
    "probe",
    "start_process",
    "tempted_phase",
    "verify",
]

_ADVICE = "For code that you trust, --sandbox none runs without a sandbox, and the verdict records that."


def open_sandbox(name: str = AUTO, hidden: Sequence[Path] = ()) -> Sandbox:
    """A sandbox that has been seen to work. `auto` is bubblewrap, else Docker, and never `none`.

    `hidden` names folders that must stay out of view.
    """
    check_sandbox_name(name, FOR_SUBMISSIONS)
    reasons = []
    for candidate in KINDS if name == AUTO else (name,):
        try:
            sandbox = _build(candidate, hidden)
            probe(sandbox)
        except PlanproofError as error:
            reasons.append(str(error).rstrip(".") + ".")
        else:
            return sandbox
    if name in FOR_AGENTS:
        reasons.append(_ADVICE)
    raise NotReady(" ".join(reasons))


def _build(name: str, hidden: Sequence[Path]) -> Sandbox:
    if name in KINDS:
        return LocalSandbox(name, hidden)
    if name == UNCONFINED:
        return Unconfined()
    from planproof_allocator_verifier.sandboxes.kubernetes_jobs import KubernetesJobs  # its client is optional

    return KubernetesJobs()
