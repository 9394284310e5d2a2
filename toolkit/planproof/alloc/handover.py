"""Writes a fair task to disk: the agent's `workspace/`, and `private/` with its oracle."""

import os
import pprint
import secrets
import shutil
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from string import Template

from planproof.alloc.catalogue import EQUIPMENT
from planproof.alloc.factory import LARGEST, FairTask
from planproof.alloc.layout import laid_out
from planproof.alloc.taskfolder import PRIVATE, WORKSPACE, private_files
from planproof_allocator_verifier import submission
from planproof_allocator_verifier.sandboxes.interface import SCRATCH_BYTES
from planproof_allocator_verifier.task import Limits, Task
from planproof_core.allocation.policy import Policy, policy_to_json
from planproof_core.allocation.request import request_to_json, rows_to_json
from planproof_core.errors import BadInput

_POLICY_LINE = "POLICY: dict[str, Any] = {}\n"


def check_destination(folder: Path) -> None:
    """A workspace may hold an agent's work, so nothing is ever written over."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BadInput(f"{folder} already exists and is not an empty folder. Choose another, or remove it.")


def write_task(fair: FairTask, folder: Path) -> None:
    """Each half appears whole or not at all, and `private/`, which makes the folder a task, appears last."""
    check_destination(folder)
    draft = folder / f".draft-{secrets.token_hex(4)}"
    try:
        (draft / PRIVATE).mkdir(mode=0o700, parents=True)
        for name, text in _files(fair).items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, encoding="utf-8", newline="\n")
        for half in (WORKSPACE, PRIVATE):
            os.rename(draft / half, folder / half)
    except OSError as error:
        raise BadInput(f"Cannot write the task to {folder}: {error.strerror}.") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def oracle_source(policy: Policy) -> str:
    """A standalone `solve.py` that follows the policy."""
    stated = pprint.pformat(policy_to_json(policy), sort_dicts=False)
    return _template("oracle.py").replace(_POLICY_LINE, _POLICY_LINE.replace("{}", stated))


def _files(fair: FairTask) -> dict[str, str]:
    limits = Limits()
    archive = {
        pair.name: {"request": request_to_json(pair.request), "response": {"assignments": rows_to_json(pair.plan)}}
        for pair in fair.archive
    }
    public = fair.salt.public_seed is not None
    task = Task(fair.salt.task_name, "", public, fair.policy, limits, fair.cases, fair.certificate.open_variants)
    private = private_files(task, list(archive.values()), asdict(fair.certificate)) | {
        "salt": fair.salt.key.hex() + "\n",
        "oracle/allocator/solve.py": oracle_source(fair.policy),
    }
    facts = asdict(limits) | {
        "seconds": f"{limits.seconds:g}",
        "output_mib": limits.output_bytes >> 20,
        "scratch_mib": SCRATCH_BYTES >> 20,
        "files": submission.MOST_FILES,
        "submission_mib": submission.MOST_BYTES >> 20,
        "runs": len(archive),
        "types": LARGEST.types,
        "demands": LARGEST.types * LARGEST.demands,
        "lots": LARGEST.types * LARGEST.lots,
        "demands_a_type": LARGEST.demands,
        "lots_a_type": LARGEST.lots,
        "largest": " and ".join(
            f"`archive/{pair.name}.json`"
            for pair in fair.archive
            if len(pair.request.lots) == LARGEST.types * LARGEST.lots
        ),
        "equipment": ", ".join(f"`{equipment.id}` ({equipment.description})" for equipment in EQUIPMENT),
    }
    workspace = {
        **{name: Template(_template(name)).substitute(facts) for name in ("README.md", "CONTRACT.md")},
        "try_archive.py": _template("try_archive.py").replace("SECONDS = 0", f"SECONDS = {limits.seconds:g}"),
        "allocator/solve.py": _template("solve.py"),
        **{f"archive/{name}.json": laid_out(pair) + "\n" for name, pair in archive.items()},
    }
    halves = {WORKSPACE: workspace, PRIVATE: private}
    return {f"{half}/{name}": text for half, files in halves.items() for name, text in files.items()}


def _template(name: str) -> str:
    return (resources.files("planproof.alloc") / "templates" / name).read_text(encoding="utf-8")
