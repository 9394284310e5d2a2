"""Reading users' files with a clear error, and writing so that a crash leaves the old file or the new one."""

import json
import os
from pathlib import Path
from secrets import token_hex
from typing import Any

from planproof_core import jsontext
from planproof_core.errors import BadInput, NotReady


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None


def read_json(path: Path) -> Any:
    return jsontext.loads(read_bytes(path), str(path))


def check_format(record: Any, expected: str, source: object) -> None:
    """`expected` reads like `planproof.result/1`."""
    found = record.get("format") if isinstance(record, dict) else None
    if found == expected:
        return
    if str(found).startswith(expected.rpartition("/")[0] + "/"):
        raise NotReady(f"{source} has format {found}, which needs a newer planproof.")
    raise BadInput(f"{source} is not in the format {expected}.")


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot make the folder {path}: {error.strerror}.") from None


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    """A private file can be read by its owner alone."""
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.{token_hex(4)}")
    try:
        draft.touch(0o600 if private else 0o666)
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise BadInput(f"Cannot write {path}: {error.strerror}.") from None


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2) + "\n")
