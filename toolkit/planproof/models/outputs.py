"""Where an Inspect task's samples are kept for `planproof report`, and under what name."""

from itertools import count
from pathlib import Path

from inspect_ai.solver import TaskState

from planproof.alloc.verdictfile import FILE_NAME as VERDICT
from planproof.files import make_folder
from planproof.trials.folder import LOG
from planproof.trials.running import slug


class Outputs:
    def __init__(self, out: str, label: str) -> None:
        self.root = Path(out).expanduser().resolve() if out else None
        self._label = label
        self._claimed: dict[tuple[str, int], Path] = {}
        if self.root:
            make_folder(self.root)

    def agent_name(self, state: TaskState) -> str:
        return self._label or str(state.model)

    def folder(self, state: TaskState, suffix: str = "") -> Path | None:
        """Named as `planproof run` names it, and numbered by the epoch, or after it so as to replace no grade.

        A sample that is tried again after an error comes back to the same folder.
        """
        if self.root is None:
            return None
        stem = f"{slug(str(state.sample_id))}__{slug(self.agent_name(state))}{suffix}"
        self._claimed.pop((stem, state.epoch), None)
        taken = set(self._claimed.values())
        folders = (self.root / f"{stem}__{number}" for number in count(state.epoch))
        free = next(folder for folder in folders if folder not in taken and not _is_played(folder))
        self._claimed[stem, state.epoch] = free
        return free


def _is_played(folder: Path) -> bool:
    return (folder / LOG).exists() or (folder / VERDICT).exists()
