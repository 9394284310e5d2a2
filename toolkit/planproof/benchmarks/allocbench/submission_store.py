"""An agent's work in its trial's folder. It is kept before it is verified, so that a fault there costs none of it."""

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench.submission_copies import Copy
from planproof.harness.benchmark import Task
from planproof.harness.records import AgentRecord, GradedTrial
from planproof_core.allocbench import submission
from planproof_core.allocbench.submission import File
from planproof_core.allocbench.verdict import Failed
from planproof_core.errors import BadInput
from planproof_core.files import drafted, read_record, write_json

# Packed, so that no file of the agent's can be taken for a result by a report.
SUBMISSION, COPIES = "submission.tar.gz", "copies.tar.gz"
RECEIPT, _FORMAT = "unverified.json", "planproof.unverified/1"
_IN_HARBOR = "artifacts/workspace"  # where Harbor leaves what it carried to the verifier


@dataclass(frozen=True)
class _Receipt:
    """Who handed in the work that lies beside it. It goes once there is a verdict."""

    format: str
    digest: str
    agent: AgentRecord
    copies: tuple[tuple[float, int | None], ...] = ()  # the minutes and tokens of each. The last is the submission
    unfit: tuple[tuple[str, str], ...] | None = None  # each file's path and kind, if the submission cannot be run


def keep(folder: Path, task: Task[Any], files: tuple[File, ...], copies: Sequence[Copy], agent: AgentRecord) -> None:
    """Files that are unfit to run are not packed: their names may be unsafe to unpack, and they fail on those alone."""
    for name in (RECEIPT, SUBMISSION, COPIES):
        (folder / name).unlink(missing_ok=True)
    if is_fit := _is_fit(files):
        _pack(folder / SUBMISSION, {"": files}, private=task.secret)
    if earlier := {f"{number}/": copy.files for number, copy in enumerate(copies[:-1], 1)}:
        _pack(folder / COPIES, {place: kept for place, kept in earlier.items() if _is_fit(kept)}, private=task.secret)
    efforts = tuple((copy.minutes, copy.output_tokens) for copy in copies)
    unfit = None if is_fit else tuple((file.path, file.kind) for file in files)
    write_json(folder / RECEIPT, asdict(_Receipt(_FORMAT, task.digest, agent, efforts, unfit)), private=task.secret)


def unverified(folder: Path, digest: str) -> tuple[AgentRecord, tuple[File, ...], list[Copy]] | None:
    """The author, the submission and the copies of work on this task that is still waiting for its verdict."""
    if not (folder / RECEIPT).exists():
        return None
    receipt = read_record(folder / RECEIPT, _Receipt, _FORMAT)
    if receipt.digest != digest:
        return None
    try:
        if receipt.unfit is None:
            files = _under("", dict(_unpack(folder / SUBMISSION)))
        else:
            files = tuple(File(path, kind=kind) for path, kind in receipt.unfit)
        contents = dict(_unpack(folder / COPIES, len(receipt.copies))) if receipt.copies[:-1] else {}
    except BadInput as error:
        raise BadInput(f"{folder}: {error} To play the trial again, delete {RECEIPT}.") from None
    kept = [_under(f"{number}/", contents) for number in range(1, len(receipt.copies))] + [files]
    copies = [Copy(minutes, tokens, held) for (minutes, tokens), held in zip(receipt.copies, kept, strict=False)]
    return receipt.agent, files, copies


def read_submitted(trial: GradedTrial) -> tuple[dict[str, bytes], str]:
    """For a trial's page: each file by its path, the solver first, and a line on why any is not there."""
    files: dict[str, bytes] = {}
    workspace, note = trial.folder.resolve() / _IN_HARBOR, ""
    if (trial.source / SUBMISSION).exists():
        try:
            files.update(_unpack(trial.source / SUBMISSION))
        except BadInput as error:
            note = f"{error} The rest is left out."
    elif workspace.is_dir() and workspace.resolve() == workspace:  # an agent's link may lead anywhere
        found = submission.read_submission(workspace)
        files = {f"{submission.FOLDER}/{file.path}": file.content for file in found if file.kind == "file"}
        note = "Links, special files and files that are too large are left out." if len(files) < len(found) else ""
    else:
        note = f"There is no {SUBMISSION}. Only a run keeps one, and only of files that are fit to run."
    entry = f"{submission.FOLDER}/{submission.ENTRY}"
    return dict(sorted(files.items(), key=lambda file: (file[0] != entry, file[0]))), note


def _is_fit(files: tuple[File, ...]) -> bool:
    try:
        submission.vet(files)
    except Failed:
        return False
    return True


def _pack(path: Path, places: Mapping[str, tuple[File, ...]], *, private: bool) -> None:
    with drafted(path, private=private) as draft, tarfile.open(draft, "w:gz") as archive:
        for place, files in places.items():
            for file in files:
                member = tarfile.TarInfo(f"{place}{submission.FOLDER}/{file.path}")
                member.size = len(file.content)
                archive.addfile(member, io.BytesIO(file.content))


def _unpack(path: Path, submissions: int = 1) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. It reads no more than that many submissions may hold."""
    room = submissions * submission.MOST_BYTES
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
            for count, member in enumerate(archive, 1):
                if (room := room - member.size) < 0 or count > submissions * submission.MOST_FILES:
                    raise BadInput(f"{path.name} holds more than a submission may.")
                if member.isfile() and (file := archive.extractfile(member)):
                    yield member.name, file.read()
            # gzip tests its checksum only at its end, which lies past tar's padding.
            if len(stream.read(2 * tarfile.RECORDSIZE)) == 2 * tarfile.RECORDSIZE:
                raise tarfile.ReadError("data follows its last file")
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        raise BadInput(f"{path.name} is damaged: {error}.") from None


def _under(place: str, contents: Mapping[str, bytes]) -> tuple[File, ...]:
    top = f"{place}{submission.FOLDER}/"
    return tuple(File(name.removeprefix(top), data) for name, data in contents.items() if name.startswith(top))
