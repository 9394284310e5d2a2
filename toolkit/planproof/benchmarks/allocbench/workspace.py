"""What an agent is given for an AllocBench task, and how its submission is taken from its sandbox."""

import re
from functools import lru_cache
from pathlib import Path

from planproof.benchmarks.allocbench.catalog import AllocTask
from planproof.benchmarks.allocbench.taskfolder import read_task_files
from planproof_core import jsontext
from planproof_core.allocbench import submission
from planproof_core.allocbench.submission import File
from planproof_core.sandbox.session import Sandbox

CLOCK_SECONDS = 2 * 3600  # for every agent, unless the user sets another limit
WHERE = "\n## Where you are\n\nThe files named above are in the folder where your commands start.\n"
_README = "README.md"
_DEFAULT_TERMS = re.compile(r"^Unless you were given other terms.*?(\r?\n){2}", re.DOTALL | re.MULTILINE)
_TERMS = """
## Your terms

You have {time}, a shell, and Python with numpy, scipy and OR-Tools.
Whatever is in `allocator/` when your work ends is what we take, and it is tested elsewhere.
We may also copy `allocator/` as you work, to measure the time and tokens that each score took, so keep your best
solver there as you go. The copies do not count towards your score.
"""


def handover(alloc_task: AllocTask, clock_seconds: int) -> dict[str, bytes]:
    """The workspace as it was made, whatever has been left in it since, with the true time limit. 0 is no limit."""
    files = _as_made(alloc_task.folder, alloc_task.private_task.digest)
    readme = _DEFAULT_TERMS.sub("", jsontext.decode(files[_README], f"The {_README} of {alloc_task.folder}"))
    return files | {_README: (readme + _TERMS.format(time=_in_words(clock_seconds))).encode()}


def instruction(alloc_task: AllocTask, clock_seconds: int) -> str:
    """What every agent is told: the workspace's README, and where that is."""
    return handover(alloc_task, clock_seconds)[_README].decode() + WHERE


def collect(sandbox: Sandbox) -> tuple[File, ...]:
    """The files that are now in `allocator/`. The verifier vets each name and kind."""
    limits = submission.MOST_FILES, submission.MOST_BYTES, submission.LONGEST_NAME
    return tuple(File(path, content, kind) for path, content, kind in sandbox.read_tree(submission.FOLDER, *limits))


@lru_cache(maxsize=64)
def _as_made(folder: Path, digest: str) -> dict[str, bytes]:
    """The digest keeps a task that is made anew in the same folder from being taken for the old one."""
    return read_task_files(folder).workspace


def _in_words(seconds: int) -> str:
    if not seconds:
        return "no time limit"
    size, unit = next(unit for unit in ((3600, "hour"), (60, "minute"), (1, "second")) if seconds % unit[0] == 0)
    count = seconds // size
    return f"{ {1: 'one', 2: 'two'}.get(count, count) } {unit}{'' if count == 1 else 's'}"
