"""A task's folder: what is stored in `private/`, and reading it back for the verifier, a suite or an export."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof_core import jsontext
from planproof_core.allocbench.parser import parse_plan, parse_policy, parse_request
from planproof_core.allocbench.policy import policy_to_json
from planproof_core.allocbench.request import Request, request_to_json, rows_to_json
from planproof_core.allocbench.task import Case, Limits, PrivateTask, validated
from planproof_core.errors import BadInput, NotFound
from planproof_core.files import check_format, read_bytes, read_json, read_record

PLAIN_FORMAT, FORMAT = "planproof.alloc-task/1", "planproof.alloc-task/2"  # at level 1, and above it
PRIVATE, WORKSPACE = "private", "workspace"
# Spelt out, so that a new limit changes no digest.
_DIGESTED_LIMITS = ("memory_mib", "processes", "threads", "output_bytes")
_WIDTH = 100
_DOCUMENTS = ("README.md", "CONTRACT.md", "try_archive.py")


def blank_solver() -> bytes:
    """The `allocator/solve.py` that a workspace is handed out with."""
    return (Path(__file__).with_name("templates") / "solve.py").read_text(encoding="utf-8").encode()


def is_task(folder: Path) -> bool:
    return (folder / PRIVATE / "certificate.json").is_file()


def private_files(task: PrivateTask, archive: Sequence[Any], evidence: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file that `read_task` reads, by its path under `private/`. The task's digest is set here."""
    archive_digest = _digest(archive)
    certificate = {
        "format": FORMAT if task.level else PLAIN_FORMAT,
        "name": task.name,
        **({"level": task.level} if task.level else {}),
        "digest": _task_digest(task, archive_digest),
        "visibility": "public" if task.public else "secret",
        "limits": asdict(task.limits),
        "cases": [case.name for case in task.cases],
        "archive_digest": archive_digest,
        **evidence,
        "open_variants": list(task.open_variants),
    }
    files = {"certificate.json": certificate, "policy.json": policy_to_json(task.policy)}
    files |= {f"cases/{case.name}.json": _case_to_json(case) for case in task.cases}
    return {name: laid_out(data) + "\n" for name, data in files.items()}


def read_task(folder: Path) -> PrivateTask:
    """Needs `folder/private` only. A task that was edited after it was certified is refused."""
    private = folder / PRIVATE
    if not is_task(folder):
        hint = f" Did you mean {folder.parent}?" if is_task(folder.parent) else " `planproof alloc new` makes one."
        raise NotFound(f"{folder} is not an AllocBench task: it has no {PRIVATE}/certificate.json.{hint}")
    source = private / "certificate.json"
    certificate = read_json(source)
    plain = isinstance(certificate, dict) and certificate.get("format") == PLAIN_FORMAT
    check_format(certificate, PLAIN_FORMAT if plain else FORMAT, source)
    try:
        task = PrivateTask(
            name=certificate["name"],
            digest=certificate["digest"],
            public=certificate["visibility"] == "public",
            policy=parse_policy(read_json(private / "policy.json"), str(private / "policy.json")),
            limits=Limits(**certificate["limits"]),
            cases=tuple(_read_case(private / "cases" / f"{name}.json") for name in certificate["cases"]),
            open_variants=tuple(certificate["open_variants"]),
            level=None if plain else int(certificate["level"]),
        )
        if task.digest != _task_digest(task, certificate["archive_digest"]):
            raise BadInput(f"{private} was changed after it was certified, so it may be unfair. Make the task again.")
        return validated(task)
    except KeyError as error:
        raise BadInput(f"{private} is damaged: {error} is missing.") from None
    except (TypeError, ValueError):
        raise BadInput(f"{private} is damaged: a value has the wrong type.") from None


def _case_to_json(case: Case) -> dict[str, Any]:
    return {
        "request": request_to_json(case.request),
        "response": {"assignments": rows_to_json(case.plan)},
        "newLots": request_to_json(Request((), case.new_lots))["supply"],
        "nextLock": case.next_lock,
        **({"probes": case.probes} if case.probes else {}),
    }


def _read_case(path: Path) -> Case:
    data, source = read_json(path), str(path)
    new_lots = parse_request(request_to_json(Request((), ())) | {"supply": data["newLots"]}, f"{source}, newLots").lots
    request, plan = parse_request(data["request"], source), parse_plan(data["response"], source)
    return Case(path.stem, request, plan, new_lots, data["nextLock"], data.get("probes", ""))


def _task_digest(task: PrivateTask, archive_digest: str) -> str:
    limits = {name: getattr(task.limits, name) for name in _DIGESTED_LIMITS} | {"seconds": float(task.limits.seconds)}
    cases = {case.name: _case_to_json(case) for case in task.cases}
    identity = [task.name, task.public, archive_digest, *([task.level] if task.level else [])]
    return _digest([*identity, policy_to_json(task.policy), limits, cases, task.open_variants])


def _digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


def laid_out(data: Any, indent: str = "") -> str:
    """JSON for people to read, with one row of a table on each line."""
    flat = json.dumps(data)
    members = list(data.values()) if isinstance(data, dict) else data if isinstance(data, list) else []
    nested = any(isinstance(member, dict | list) and member for member in members)
    is_row = isinstance(data, dict) and not nested and ("id" in data or len(flat) <= _WIDTH)
    if not members or is_row or (isinstance(data, list) and not nested and len(flat) <= _WIDTH):
        return flat
    inner = indent + "  "
    if isinstance(data, dict):
        lines, brackets = [f"{json.dumps(key)}: {laid_out(value, inner)}" for key, value in data.items()], "{}"
    else:
        lines, brackets = [laid_out(member, inner) for member in data], "[]"
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{brackets[1]}"


@dataclass(frozen=True)
class TaskFiles:
    task: PrivateTask
    workspace: dict[str, bytes]
    private: dict[str, str]  # only what verifying and certifying read: not the salt, and not the oracle


@dataclass(frozen=True)
class _Evidence:
    """The runs and cases that a certificate names above level 1. `tasks certify` tests them."""

    staircase: dict[str, list[str]]
    rules_tested: dict[str, list[str]]
    neighbours_contradicted: dict[str, list[str]]


def read_task_files(folder: Path) -> TaskFiles:
    """The workspace as it was handed out. Work that someone has left there since may give the policy away."""
    task, workspace = read_task(folder), folder / WORKSPACE
    if not workspace.is_dir():
        raise BadInput(f"{folder} has no {WORKSPACE}/, which is what the agent gets.")
    runs = sorted((workspace / "archive").glob("[!.]*.json"))
    archive = {f"archive/{path.name}": read_bytes(path) for path in runs}
    parsed = [jsontext.loads(text, str(workspace / name)) for name, text in archive.items()]
    evidence = asdict(read_record(folder / PRIVATE / "certificate.json", _Evidence)) if task.level else {}
    private = private_files(task, parsed, evidence)
    if json.loads(private["certificate.json"])["digest"] != task.digest:
        raise BadInput(f"{workspace}/archive was changed after it was certified, so it may be unfair. Make it again.")
    documents = {name: read_bytes(workspace / name) for name in _DOCUMENTS}
    return TaskFiles(task, documents | archive | {"allocator/solve.py": blank_solver()}, private)
