"""An AllocBench workspace into an Inspect sandbox, and the submission out of it. Any sandbox with `tar` will do."""

import io
import tarfile
from collections.abc import Iterable
from pathlib import Path
from secrets import token_hex

from inspect_ai.util import SandboxEnvironment

from planproof.benchmarks.allocbench.verdictfile import FILE_NAME as VERDICT
from planproof_allocator_verifier.api import File, submission
from planproof_core.errors import BadInput, Fault, NotReady

HOME = "/workspace"
_SECONDS = 120
_MOST_PACKED = 2 * submission.MOST_BYTES  # leaves room for the archive's own headers
# Prints what is in view of the paths that it is given, and of planproof wherever that is installed.
_LOOK = """
import importlib.util, os, sys
print(*filter(os.path.exists, sys.argv[1:]), *filter(importlib.util.find_spec, ["planproof"]), sep="\\n")
"""


def check_fit(workspace: Path) -> None:
    """Raises unless the folder is a workspace that a model may see."""
    if not (workspace / "README.md").is_file():
        raise BadInput(f"{workspace} is not a task's workspace: it has no README.md.")
    if verdict := next(workspace.rglob(VERDICT), None):
        raise BadInput(f"{verdict} reveals the policy, and the model would see it. Move it out of the workspace.")


def pack(workspace: Path) -> bytes:
    """Links are packed as links, so one to `private/` leads nowhere."""
    check_fit(workspace)
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for path in sorted(workspace.iterdir()):
            archive.add(path, path.name)
    return packed.getvalue()


async def check_blind(sandbox: SandboxEnvironment, hidden: Iterable[Path]) -> None:
    """Inspect's --sandbox can put the model anywhere, this machine included."""
    looked = await sandbox.exec(["python3", "-c", _LOOK, *map(str, hidden)], timeout=_SECONDS, concurrency=False)
    if not looked.success:
        raise NotReady(f"The model's sandbox cannot run python3: {looked.stderr.strip()[-300:]}")
    if seen := looked.stdout.strip():
        raise NotReady(f"The model's sandbox can see {seen.splitlines()[0]}, which gives the task's hidden half away.")


async def deliver(sandbox: SandboxEnvironment, packed: bytes) -> None:
    script = f"mkdir -p {HOME} && tar -x --no-same-owner -f - -C {HOME}"
    unpacked = await sandbox.exec(["sh", "-c", script], input=packed, timeout=_SECONDS, concurrency=False)
    if not unpacked.success:
        raise Fault(f"The workspace could not be put in the sandbox: {unpacked.stderr.strip()[-300:]}")


async def collect(sandbox: SandboxEnvironment) -> tuple[File, ...]:
    """The files under `allocator/`. A model that has wrecked its own sandbox has submitted nothing."""
    parcel = f"/tmp/{token_hex(8)}.tar"
    script = (
        f"tar -c --hard-dereference --exclude=__pycache__ -f - -C {HOME} {submission.FOLDER} | head -c {_MOST_PACKED}"
    )
    try:
        await sandbox.exec(["sh", "-c", f"{script} > {parcel}"], cwd="/", timeout=_SECONDS, concurrency=False)
        packed = await sandbox.read_file(parcel, text=False)
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        return ()
    return unpack(packed)


def unpack(packed: bytes) -> tuple[File, ...]:
    """Into memory only: the archive is the model's to forge, and the verifier vets each name and kind."""
    if len(packed) >= _MOST_PACKED:
        return (File("oversize", kind="oversize"),)
    files: dict[str, File] = {}
    room = submission.MOST_BYTES
    try:
        with tarfile.open(fileobj=io.BytesIO(packed), mode="r:") as archive:
            for member in archive:
                top, _, below = member.name.partition("/")
                if top != submission.FOLDER or member.isdir():
                    continue
                path = below.encode(errors="replace").decode()
                if not member.isfile():
                    files[path] = File(path, kind="link" if member.issym() else "special")
                elif member.size > room:
                    files[path] = File(path, kind="oversize")
                elif content := archive.extractfile(member):
                    files[path] = File(path, content.read())
                    room -= member.size
                if len(files) > submission.MOST_FILES:
                    break
    except (tarfile.TarError, ValueError, OverflowError):
        return ()
    return tuple(files[path] for path in sorted(files))
