"""Writing datasets. One replaces only an earlier export that is still exactly as it was written."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex

from planproof import __version__
from planproof.files import check_format, make_folder, read_bytes, read_json
from planproof_core.errors import BadInput

MANIFEST = "planproof-export.json"
FORMAT = "planproof.harbor-export/1"
_LITTER = ".DS_Store"
_OTHERWISE = "Nothing was written. Choose another --out, or move that folder."


@dataclass(frozen=True)
class Dataset:
    folder: Path
    tasks: Mapping[str, Mapping[str, bytes]]  # by name, each task's files by path
    secret: bool


def write_datasets(datasets: Sequence[Dataset]) -> None:
    """All are drafted before any takes its place, so a full disk leaves the earlier export whole."""
    for dataset in datasets:
        check_replaceable(dataset.folder)
    drafts = [dataset.folder.with_name(f".{dataset.folder.name}-{token_hex(4)}") for dataset in datasets]
    try:
        for dataset, draft in zip(datasets, drafts, strict=True):
            make_folder(draft.parent)
            draft.mkdir(mode=0o700)
            _write(dataset, draft / "new")
        for dataset, draft in zip(datasets, drafts, strict=True):
            if dataset.folder.exists():
                dataset.folder.rename(draft / "old")
            (draft / "new").rename(dataset.folder)
    except OSError as error:
        raise BadInput(f"Cannot write the export to {datasets[0].folder.parent}: {error.strerror}.") from None
    finally:
        for draft in drafts:
            shutil.rmtree(draft, ignore_errors=True)


def check_replaceable(folder: Path) -> None:
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise BadInput(f"{folder} exists and is not a plain folder. {_OTHERWISE}")
    if not folder.exists() or not any(folder.iterdir()):
        return
    if not (folder / MANIFEST).is_file():
        raise BadInput(f"{folder} exists, and planproof did not write it. {_OTHERWISE}")
    manifest = read_json(folder / MANIFEST)
    check_format(manifest, FORMAT, folder / MANIFEST)
    if not isinstance(written := manifest.get("files"), dict):
        raise BadInput(f"{folder / MANIFEST} is damaged: it lists no files. {_OTHERWISE}")
    for parent, folders, files in os.walk(folder, onerror=_raise):
        links = [name for name in folders if Path(parent, name).is_symlink()]
        for path in (Path(parent, name) for name in (*links, *files) if name != _LITTER):
            name = path.relative_to(folder).as_posix()
            if name == MANIFEST:
                continue
            if path.is_symlink() or not path.is_file() or _hash(read_bytes(path)) != written.get(name):
                how = "changed in" if name in written else "added to"
                raise BadInput(f"{name} was {how} {folder} after it was exported. {_OTHERWISE}")


def _write(dataset: Dataset, folder: Path) -> None:
    """Modes are set whatever the umask, since Docker copies them into containers, where other users read."""
    files = {f"{task}/{path}": content for task, paths in dataset.tasks.items() for path, content in paths.items()}
    hashes = {name: _hash(content) for name, content in files.items()}
    files[MANIFEST] = json.dumps({"format": FORMAT, "planproof": __version__, "files": hashes}, indent=2).encode()
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o600 if path.name == "control-token" else 0o755 if content.startswith(b"#!") else 0o644)
    for parent, _, _ in os.walk(folder):
        os.chmod(parent, 0o755)
    if dataset.secret:
        folder.chmod(0o700)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _raise(error: OSError) -> None:
    raise error
