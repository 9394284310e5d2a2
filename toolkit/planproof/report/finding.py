"""Finding the trials under the folders that a user names."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from planproof.alloc.verdictfile import FILE_NAME as VERDICT
from planproof.files import read_json
from planproof.report.harbor import is_harbor_trial
from planproof.trials import folder as saved
from planproof.trials.agents import AGENT_LOG
from planproof_core.errors import BadInput, NotFound

_NAMED_BY_RUN = re.compile(r".+__.+__\d+")


class Kind(Enum):
    GAME = "game"
    VERDICT = "verdict"
    HARBOR = "harbor"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Found:
    kind: Kind
    folder: Path


def find_trials(roots: Sequence[Path]) -> list[Found]:
    """Each trial once, however many of the roots and links lead to it. Hidden folders are passed over."""
    for root in roots:
        if not root.is_dir():
            raise NotFound(f"{root} is not a folder." if root.exists() else f"There is no folder {root}.")
    seen: set[Path] = set()
    found = [trial for root in roots for trial in _walk(root, seen)]
    if not found:
        where = ", ".join(map(str, roots))
        raise NotFound(f"There is no trial in {where}: no folder there holds {saved.LOG}, {VERDICT} or a Harbor trial.")
    return found


def _walk(folder: Path, seen: set[Path]) -> Iterator[Found]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        names = set(os.listdir(folder))
        if is_harbor_trial(folder, names):
            yield Found(Kind.HARBOR, folder)  # its agent could write files that look like trials, so look no deeper
            return
        inner = [folder / name for name in sorted(names) if name[0] != "." and (folder / name).is_dir()]
    except OSError:
        yield Found(Kind.UNREADABLE, folder)
        return
    if _is_game(folder, names, bool(inner)):
        yield Found(Kind.GAME, folder)
    if VERDICT in names:
        yield Found(Kind.VERDICT, folder)
    for below in inner:
        yield from _walk(below, seen)


def _is_game(folder: Path, names: set[str], holds_folders: bool) -> bool:
    """Half-written trials count, so that they are listed. Other tools' result.json and error.json do not."""
    if names & {saved.LOG, saved.TRANSCRIPT, AGENT_LOG} or (_NAMED_BY_RUN.fullmatch(folder.name) and not holds_folders):
        return VERDICT not in names or saved.LOG in names
    for name in names & {saved.RESULT, saved.ERROR}:
        with suppress(BadInput):
            record = read_json(folder / name)
            if isinstance(record, dict) and str(record.get("format")).startswith("planproof."):
                return True
    return False
