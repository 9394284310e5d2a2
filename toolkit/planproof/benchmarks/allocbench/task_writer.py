"""Writes fair tasks to disk, alone or in a batch: the agent's `workspace/`, and `private/` with its oracle."""

import hmac
import pprint
import shutil
from dataclasses import asdict, dataclass
from importlib import resources
from pathlib import Path
from string import Template

from planproof.benchmarks.allocbench.factory.house import levels
from planproof.benchmarks.allocbench.factory.house.requests import STOCKED
from planproof.benchmarks.allocbench.factory.new_task import FairTask, check_level, new_task
from planproof.benchmarks.allocbench.factory.request_vocabulary import EQUIPMENT
from planproof.benchmarks.allocbench.factory.salt import Salt, salt_from
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, is_task, laid_out, private_files, read_task
from planproof.harness.seeds import is_secret
from planproof_core.allocbench import submission
from planproof_core.allocbench.language.conditions import REGIONS
from planproof_core.allocbench.policy import Policy, policy_to_json
from planproof_core.allocbench.request import request_to_json, rows_to_json
from planproof_core.allocbench.task import SCRATCH_BYTES, Limits, PrivateTask
from planproof_core.errors import BadInput, Conflict
from planproof_core.files import DRAFT_PREFIX, drafted, fill_folder

_POLICY_LINE = "POLICY: dict[str, Any] = {}\n"
_RANKED_APART = "After that it cared about lateness, and only then about money."
_ONE_TOTAL = "After that it weighed everything, lateness too, in one total of money."
# Above level 1 the oracle speaks the rule language itself, so it takes a copy of these.
_ORACLE_MODULES = (
    *("__init__", "errors", "money"),
    *(f"allocbench/{name}" for name in ("__init__", "policy", "request", "rules")),
    *(f"allocbench/language/{name}" for name in ("__init__", "conditions", "effects", "ledger", "rule")),
    *(f"allocbench/house/{name}" for name in ("__init__", "model", "plan_scoring", "problem")),
)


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
    """A `solve.py` that follows the policy. For a plain one it stands alone."""
    stated = pprint.pformat(policy_to_json(policy), sort_dicts=False)
    source = _template("oracle.py" if policy.is_plain else "house_oracle.py")
    return source.replace(_POLICY_LINE, _POLICY_LINE.replace("{}", stated))


def oracle_files(policy: Policy) -> dict[str, str]:
    """A whole submission that follows the policy, by each file's path in `allocator/`."""
    files = {"solve.py": oracle_source(policy)}
    for module in () if policy.is_plain else _ORACLE_MODULES:
        path = f"{module}.py"
        files[f"planproof_core/{path}"] = (resources.files("planproof_core") / path).read_text(encoding="utf-8")
    return files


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
    level = fair.level if fair.level > 1 else None
    task = PrivateTask(fair.name, "", public, fair.policy, limits, fair.cases, fair.certificate.open_variants, level)
    private = private_files(task, list(archive.values()), asdict(fair.certificate)) | {
        "salt": fair.salt.key.hex() + "\n",
        **{f"oracle/allocator/{path}": text for path, text in oracle_files(fair.policy).items()},
    }
    largest, stocked = fair.largest, STOCKED.values() if level else EQUIPMENT
    most_lots = largest.types * largest.lots
    facts = {
        **asdict(limits),
        **_level_facts(fair.level),
        "seconds": f"{limits.seconds:g}",
        "output_mib": limits.output_bytes >> 20,
        "scratch_mib": SCRATCH_BYTES >> 20,
        "files": submission.MOST_FILES,
        "submission_mib": submission.MOST_BYTES >> 20,
        "runs": len(archive),
        "types": largest.types,
        "demands": largest.types * largest.demands,
        "lots": most_lots,
        "demands_a_type": largest.demands,
        "lots_a_type": largest.lots,
        "largest": " and ".join(
            f"`archive/{run.name}.json`" for run in fair.archive if len(run.request.lots) == most_lots
        ),
        "equipment": ", ".join(f"`{equipment.id}` ({equipment.description})" for equipment in stocked),
    }
    workspace = {
        "README.md": Template(_template("house_README.md" if level else "README.md")).substitute(facts),
        "CONTRACT.md": Template(_template("CONTRACT.md")).substitute(facts),
        "try_archive.py": _template("try_archive.py").replace("SECONDS = 0", f"SECONDS = {limits.seconds:g}"),
        "allocator/solve.py": _template("solve.py"),
        **{f"archive/{name}.json": laid_out(pair) + "\n" for name, pair in archive.items()},
    }
    return workspace, private


def _level_facts(level: int) -> dict[str, str]:
    """What the hand-over says of a level. It is true of every task there, so it gives no task's rules away."""
    if level <= 1:
        return {"demand_fields": "", "lot_fields": "", "regions": ""}
    spec = levels.LEVELS[level]
    return {
        "demand_fields": ", `siteRegion`, `programme`",
        "lot_fields": ", `depotRegion`, `grade`",
        "regions": f"\nThe regions, from west to east, are {', '.join(f'`{region}`' for region in REGIONS)}.",
        "ranking": _ONE_TOTAL if spec.priced_lateness else _RANKED_APART,
        "kinds": spec.hint,
    }


def _template(name: str) -> str:
    return (resources.files("planproof.benchmarks.allocbench") / "templates" / name).read_text(encoding="utf-8")


@dataclass(frozen=True)
class BatchTask:
    """One task of a batch, whether or not it has been made yet."""

    salt: Salt
    parent: Path
    level: int = 1

    @property
    def name(self) -> str:
        return self.salt.task_name(self.level)

    @property
    def folder(self) -> Path:
        return self.parent / self.name

    def is_made(self) -> bool:
        """Whether an earlier run made it. Raises if something else is in its place."""
        if not is_task(self.folder):
            check_destination(self.folder)
            return False
        if read_task(self.folder).name != self.name:
            raise Conflict(f"{self.folder} holds another task. Choose another --out.")
        return True

    def make(self) -> None:
        write_task(new_task(self.salt, level=self.level), self.folder)


def batch_task(seed: str, index: int, parent: Path, level: int = 1) -> BatchTask:
    """The first, at index 0, is the task that the seed makes alone. No secret task gives away another."""
    check_level(level)
    if index and is_secret(seed):
        seed = hmac.digest(seed.encode(), f"allocbench/{index}".encode(), "sha256").hex()
    elif index:
        seed = f"{seed}-{index + 1}"
    return BatchTask(salt_from(seed), parent, level)
