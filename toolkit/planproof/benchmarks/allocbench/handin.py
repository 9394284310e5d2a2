"""A submission in its trial's folder. It is kept before it is verified, so that a fault there costs no agent's work."""

import io
import tarfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import Task
from planproof.harness.records import AgentRecord
from planproof_allocator_verifier.api import Failed, File, submission
from planproof_core.errors import BadInput
from planproof_core.files import drafted, read_record, write_json

SUBMISSION = "submission.tar.gz"  # packed, so that no file of the agent's can be taken for a result by a report
RECEIPT, _FORMAT = "unverified.json", "planproof.unverified/1"


@dataclass(frozen=True)
class _Receipt:
    """Who handed in the submission that lies beside it. It goes once there is a verdict."""

    format: str
    digest: str
    agent: AgentRecord


def keep(folder: Path, task: Task[Any], files: tuple[File, ...], agent: AgentRecord) -> None:
    """Files that are unfit to run are not kept: their names may be unsafe to unpack, and they fail with no sandbox."""
    for name in (RECEIPT, SUBMISSION):
        (folder / name).unlink(missing_ok=True)
    with suppress(Failed):
        submission.vet(files)
        with drafted(folder / SUBMISSION, private=task.secret) as draft, tarfile.open(draft, "w:gz") as archive:
            for file in files:
                member = tarfile.TarInfo(f"{submission.FOLDER}/{file.path}")
                member.size = len(file.content)
                archive.addfile(member, io.BytesIO(file.content))
        write_json(folder / RECEIPT, asdict(_Receipt(_FORMAT, task.digest, agent)), private=task.secret)


def unverified(folder: Path, digest: str) -> tuple[AgentRecord, tuple[File, ...]] | None:
    """The author and the files of a submission for this task that is still waiting for its verdict."""
    if (
        not (folder / RECEIPT).exists()
        or (receipt := read_record(folder / RECEIPT, _Receipt, _FORMAT)).digest != digest
    ):
        return None
    try:
        with tarfile.open(folder / SUBMISSION, "r:gz") as archive:
            contents = {member.name: file.read() for member in archive if (file := archive.extractfile(member))}
    except (OSError, EOFError, tarfile.TarError):
        raise BadInput(f"{folder / SUBMISSION} is damaged. To play the trial again, delete {RECEIPT}.") from None
    return receipt.agent, tuple(File(name.partition("/")[2], content) for name, content in contents.items())
