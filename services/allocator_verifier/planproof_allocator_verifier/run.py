"""One call of a submission in a sandbox: the job that goes in, and the report that comes out."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

from planproof_allocator_verifier import runner
from planproof_allocator_verifier.sandboxes.interface import Sandbox
from planproof_allocator_verifier.submission import ENTRY, File
from planproof_allocator_verifier.task import Limits
from planproof_allocator_verifier.verdict import Failed, Failure
from planproof_core.errors import Fault, NotReady

_RULES = {"import", "exception", "type", "mutation", "time", "memory", "processes", "output", "exit"}
_PROBE = b"""
import importlib.util, threading

def solve(request):
    threading.Thread(target=int).start()
    return {"assignments": [name for name in ("numpy", "scipy", "ortools") if not importlib.util.find_spec(name)]}
"""


@dataclass(frozen=True, slots=True)
class Report:
    assignments: Any = None  # parsed JSON, not yet checked
    failure: Failure | None = None
    log: str = ""
    seconds: float = 0.0


def pack(files: tuple[File, ...], request: dict[str, Any], limits: Limits) -> bytes:
    """All that the sandbox is given: the submission, one request and the limits."""
    job = {
        "files": {file.path: base64.b64encode(file.content).decode() for file in files},
        "request": json.dumps(request),
        "limits": asdict(limits),
    }
    return zlib.compress(json.dumps(job).encode())


def run(sandbox: Sandbox, files: tuple[File, ...], request: dict[str, Any], limits: Limits) -> Report:
    job = pack(files, request, limits)
    # A runner that starts and never reports may have been unlucky once. Twice, the submission ended it.
    for _ in range(2):
        output = sandbox.run(job, limits).decode(errors="replace")
        _, started, rest = output.partition(runner.STARTED + "\n")
        if not started:
            raise Fault(f"The {sandbox.name} sandbox did not start: {output.strip()[-400:] or 'it gave no reason'}")
        try:
            return _report(json.loads(rest.partition("\n")[0]))
        except (ValueError, KeyError, TypeError, RecursionError):
            continue
    return Report(failure=Failure("run", "exit", "The submission twice ended the process that watches it."))


def probe(sandbox: Sandbox) -> None:
    """Raise unless a harmless submission runs there and finds its libraries, so that no fault of ours is a fail."""
    report = run(sandbox, (File(ENTRY, _PROBE),), {}, Limits())
    if report.failure:
        raise NotReady(f"The {sandbox.name} sandbox cannot run a submission: {report.failure.message}")
    if report.assignments:
        raise NotReady(f"The {sandbox.name} sandbox lacks {' and '.join(report.assignments)}.")


def _report(raw: dict[str, Any]) -> Report:
    log, seconds = str(raw["log"]).encode(errors="replace").decode(), float(raw["seconds"])
    if "assignments" not in raw:
        rule = raw["rule"] if raw["rule"] in _RULES else "exit"
        return Report(None, Failed("run", rule, raw["message"][:500]).failure, log, seconds)
    try:
        return Report(json.loads(raw["assignments"]), None, log, seconds)
    except (ValueError, RecursionError):
        return Report(None, Failure("run", "type", "The assignments are not plain JSON."), log, seconds)
