"""The names of trial folders: `TASK__AGENT__NUMBER`, so that several agents can share one `--out`."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from planproof.harness.benchmark import AnyBenchmark, Task

FOLDER_NAME = re.compile(r".+__.+__\d+")
_LONGEST_SLUG = 60


def folder_name(task_slug: str, agent: str, benchmark: AnyBenchmark, number: int) -> str:
    switches = "".join(f"+{setting}" for setting, value in benchmark.settings.items() if value is True)
    return f"{task_slug}__{slug(agent)}{switches}__{number}"


def number_in(folder: Path) -> int | None:
    """The trial's number, if its folder's name gives one."""
    return int(folder.name.rpartition("__")[2]) if FOLDER_NAME.fullmatch(folder.name) else None


def distinct_names(tasks: Sequence[Task[Any]], spell: Callable[[str], str] = str) -> list[str]:
    """Each task's name, with part of its digest added where two tasks share one."""
    names = Counter(task.name.casefold() for task in tasks)
    return [spell(task.name) + (f"-{task.digest[:8]}" if names[task.name.casefold()] > 1 else "") for task in tasks]


def slug(name: str) -> str:
    """A safe folder name. One that had to be changed gets a hash, so that two names never share it."""
    plain = re.sub(r"[^A-Za-z0-9.-]+", "-", name).strip("-.")[:_LONGEST_SLUG]
    return plain if plain == name else f"{plain}-{sha256(name.encode(errors='replace')).hexdigest()[:6]}".lstrip("-")
