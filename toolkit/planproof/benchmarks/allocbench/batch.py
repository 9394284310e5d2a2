"""Makes several AllocBench tasks from one seed, each in a folder of its own name."""

import hmac
from dataclasses import dataclass
from pathlib import Path

from planproof.benchmarks.allocbench.factory.new_task import check_level, new_task
from planproof.benchmarks.allocbench.factory.salt import Salt, salt_from
from planproof.benchmarks.allocbench.task_writer import check_destination, write_task
from planproof.benchmarks.allocbench.taskfolder import is_task, read_task
from planproof.harness.seeds import is_secret
from planproof_core.errors import Conflict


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
