"""From the name that a user gives to a sandbox that has been seen to work."""

from collections.abc import Sequence
from pathlib import Path

from planproof_allocator_verifier.run import probe
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.sandboxes.unconfined import Unconfined
from planproof_core.errors import BadInput, Fault, NotReady, PlanproofError

AUTO = "auto"
NAMES = (AUTO, "bubblewrap", "docker", "kubernetes", "none")
_ADVICE = "For code that you trust, --sandbox none runs without a sandbox, and the verdict records that."


def open_sandbox(name: str = AUTO, hidden: Sequence[Path] = ()) -> Sandbox:
    """`auto` is bubblewrap, else Docker, and never `none`. `hidden` names folders that must stay out of view."""
    if name not in NAMES:
        raise BadInput(f"There is no sandbox called {name!r}. Choose from {', '.join(NAMES)}.")
    reasons = []
    for candidate in ("bubblewrap", "docker") if name == AUTO else (name,):
        try:
            sandbox = _build(candidate, hidden)
            probe(sandbox)
        except PlanproofError as error:
            reasons.append(str(error).rstrip(".") + ".")
        else:
            return sandbox
    raise NotReady(" ".join([*reasons, *([_ADVICE] if name in (AUTO, "bubblewrap", "docker") else [])]))


def _build(name: str, hidden: Sequence[Path]) -> Sandbox:
    """Each is imported only when chosen: their clients are slow to import, or optional."""
    if name == "bubblewrap":
        from planproof_allocator_verifier.sandboxes.bubblewrap import Bubblewrap

        return Bubblewrap(hidden)
    if name == "docker":
        from planproof_allocator_verifier.sandboxes.container import Docker

        return Docker()
    if name == "kubernetes":
        from planproof_allocator_verifier.sandboxes.jobs import KubernetesJobs

        return KubernetesJobs()
    if name == "none":
        return Unconfined()
    raise Fault(f"Nothing builds the sandbox {name!r}.")
