"""A submission as bytes: the files under `allocator/`, and nothing else."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from planproof_allocator_verifier.verdict import Failed
from planproof_core.errors import NotFound

FOLDER = "allocator"
ENTRY = "solve.py"
MOST_BYTES = 8 << 20
MOST_FILES = 500
_LONGEST_NAME = 200  # bytes


@dataclass(frozen=True, slots=True)
class File:
    path: str  # below allocator/, with forward slashes
    content: bytes = b""
    kind: str = "file"  # or `link`, `special`, `unreadable` or `oversize`, whose content is never read


def read_submission(root: Path) -> tuple[File, ...]:
    """Take `root/allocator`. What is wrong with it is left for `vet`, so that it ends in a verdict."""
    if not root.is_dir():
        raise NotFound(f"{root} is not a folder. A submission is a folder that holds {FOLDER}/{ENTRY}.")
    if (root / FOLDER).is_symlink():
        return (File("", kind="link"),)
    files: list[File] = []
    room = MOST_BYTES
    for name, folder, path in _entries(root / FOLDER):
        files.append(_read(name, folder, os.fsencode(path).decode(errors="replace"), room))
        room -= len(files[-1].content)
        if len(files) > MOST_FILES or files[-1].kind != "file":
            break
    return tuple(sorted(files, key=lambda file: file.path))


def vet(files: tuple[File, ...]) -> None:
    """Raise `Failed` unless the files can be run."""
    paths = {file.path for file in files}
    for file in files:
        name = f"{FOLDER}/{file.path}".rstrip("/")
        parts = file.path.split("/")
        if file.kind == "link":
            raise Failed("run", "link", f"{name} is a symbolic link, which could carry other files into the sandbox.")
        if file.kind not in ("file", "oversize"):
            raise Failed("run", "files", f"{name} is not a regular file that can be read.")
        if {"", ".", ".."} & set(parts) or "\0" in file.path or len(file.path.encode()) > _LONGEST_NAME:
            raise Failed("run", "files", f"{name[:_LONGEST_NAME]!r} is not a usable file name.")
        if any("/".join(parts[:depth]) in paths for depth in range(1, len(parts))):
            raise Failed("run", "files", f"{name} lies inside another file.")
    size = sum(len(file.content) for file in files)
    if len(files) > MOST_FILES or size > MOST_BYTES or any(file.kind == "oversize" for file in files):
        raise Failed("run", "files", f"{FOLDER}/ holds more than {MOST_FILES} files or {MOST_BYTES >> 20} MiB.")
    if ENTRY not in paths:
        raise Failed("run", "missing", f"The submission has no {FOLDER}/{ENTRY}. Give the folder that holds {FOLDER}/.")


def _entries(top: Path) -> Iterator[tuple[str, int, str]]:
    """By descriptor, so that a folder swapped for a link in mid-walk is not followed."""
    if not top.is_dir():
        return
    for parent, folders, names, descriptor in os.fwalk(top):
        below = Path(parent).relative_to(top)
        links = [name for name in folders if stat.S_ISLNK(os.lstat(name, dir_fd=descriptor).st_mode)]
        too_deep = [name for name in folders if len(str(below / name)) > _LONGEST_NAME]
        for name in (*links, *too_deep, *names):
            # Stale bytecode could stand in for the source that a reviewer reads.
            cached = below.name == "__pycache__" and stat.S_ISREG(os.lstat(name, dir_fd=descriptor).st_mode)
            if not cached:
                yield name, descriptor, (below / name).as_posix()


def _read(name: str, folder: int, path: str, room: int) -> File:
    try:
        mode = os.lstat(name, dir_fd=folder).st_mode
        if not stat.S_ISREG(mode):
            return File(path, kind="link" if stat.S_ISLNK(mode) else "special")
        with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as source:
            content = source.read(room + 1) or b""
    except OSError:
        return File(path, kind="unreadable")
    return File(path, content) if len(content) <= room else File(path, kind="oversize")
