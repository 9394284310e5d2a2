"""Writes a fair task to disk: the agent's `workspace/`, and `private/` with its oracle."""

import pprint
import shutil
from dataclasses import asdict
from importlib import resources
from pathlib import Path
from string import Template

from planproof.benchmarks.allocbench.factory.draws import LARGEST, FairTask
from planproof.benchmarks.allocbench.factory.equipment import EQUIPMENT
from planproof.benchmarks.allocbench.layout import laid_out
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, private_files
from planproof_allocator_verifier.api import SCRATCH_BYTES, HiddenHalf, Limits, submission
from planproof_core.allocbench.policy import Policy, policy_to_json
from planproof_core.allocbench.request import request_to_json, rows_to_json
from planproof_core.errors import BadInput
from planproof_core.files import DRAFT_PREFIX, drafted, fill_folder

_POLICY_LINE = "POLICY: dict[str, Any] = {}\n"


def check_destination(folder: Path) -> None:
    """A workspace may hold an agent's work, so nothing is ever written over."""
    if folder.exists() and (not folder.is_dir() or set(folder.iterdir()) - _half_made(folder)):
        raise BadInput(f"{folder} already exists and is not an empty folder. Choose another, or remove it.")


def write_task(fair: FairTask, folder: Path) -> None:
    """Each half appears whole or not at all, and `private/`, which makes the folder a task, appears last."""
    check_destination(folder)
    for leftover in sorted(_half_made(folder), reverse=True):  # the drafts last, since they mark the rest as ours
        shutil.rmtree(leftover)
    workspace, private = _halves(fair)
    with drafted(folder / PRIVATE, private=True) as hidden, drafted(folder / WORKSPACE) as handed_out:
        for draft, files in ((handed_out, workspace), (hidden, private)):
            fill_folder(draft, {name: text.encode() for name, text in files.items()})


def oracle_source(policy: Policy) -> str:
    """A standalone `solve.py` that follows the policy."""
    stated = pprint.pformat(policy_to_json(policy), sort_dicts=False)
    return _template("oracle.py").replace(_POLICY_LINE, _POLICY_LINE.replace("{}", stated))


def _half_made(folder: Path) -> set[Path]:
    """What a killed `write_task` left. The draft of `private/` outlasts that of `workspace/`, so it is always there."""
    drafts = set(folder.glob(f"{DRAFT_PREFIX}*"))
    return drafts | set(folder.glob(WORKSPACE)) if drafts else set()


def _halves(fair: FairTask) -> tuple[dict[str, str], dict[str, str]]:
    """The text of each file in `workspace/`, and in `private/`."""
    limits = Limits()
    archive = {
        pair.name: {"request": request_to_json(pair.request), "response": {"assignments": rows_to_json(pair.plan)}}
        for pair in fair.archive
    }
    public = fair.salt.public_seed is not None
    task = HiddenHalf(fair.salt.task_name, "", public, fair.policy, limits, fair.cases, fair.certificate.open_variants)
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
    return workspace, private


def _template(name: str) -> str:
    return (resources.files("planproof.benchmarks.allocbench") / "templates" / name).read_text(encoding="utf-8")
