"""The folder that `alloc verify` writes to. verdict.json is the latest verdict, and others are kept beside it."""

from contextlib import suppress
from pathlib import Path

from planproof.benchmarks.allocbench.verdictfile import FILE_NAME, read_verdict
from planproof.harness.names import slug
from planproof_core.errors import BadInput


def make_room(out: Path, task: str, digest: str, label: str) -> None:
    """Removes any earlier verdict on this task and agent, so that an error leaves none to be taken for the new one.

    A verdict on another task or agent moves to a folder of its own, where `report` still finds it.
    """
    latest = out / FILE_NAME
    try:
        out.mkdir(parents=True, exist_ok=True)
        if latest.is_file() and not latest.is_symlink():
            with suppress(BadInput):  # it is no verdict
                earlier, agent = read_verdict(out)
                aside = _place(out, earlier.task, earlier.digest, agent)
                aside.parent.mkdir(exist_ok=True)
                latest.replace(aside)
        latest.unlink(missing_ok=True)
        if (replaced := _place(out, task, digest, label)).exists():
            replaced.unlink()
            with suppress(OSError):  # the user has put more in it
                replaced.parent.rmdir()
    except OSError as error:
        raise BadInput(f"Cannot write {latest}: {error.strerror}.") from None


def _place(out: Path, task: str, digest: str, label: str) -> Path:
    return out / f"verdict-{slug(task)}-{slug(digest[:8])}-{slug(label)}" / FILE_NAME
