"""Sorts the suites, public tasks, files and folders that a user names into the tasks of each benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS, PUBLIC_TASK, AllocTask
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, is_task
from planproof.benchmarks.gauntlet.catalog import GAMES
from planproof.harness.benchmark import Task
from planproof.harness.suite import MANIFEST, distinct, is_suite, read_suite
from planproof_core.errors import BadInput, NotReady
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.public_tasks import TASK_NAMES


@dataclass(frozen=True)
class Selection:
    games: list[Task[GameFile]]
    allocations: list[Task[AllocTask]]


def select(names: Sequence[str]) -> Selection:
    """A folder stands for the games and the AllocBench tasks directly in it. A suite is checked whole."""
    suites = [read_suite(Path(name)) for name in names if is_suite(Path(name))]
    games, allocations = [], []
    for suite in suites:
        if unknown := {entry.benchmark for entry in suite.entries} - {GAMES.benchmark, ALLOC_TASKS.benchmark}:
            raise NotReady(f"{suite.folder} holds tasks of {min(unknown)}, which needs a newer planproof.")
        games += GAMES.in_suite(suite)
        allocations += ALLOC_TASKS.in_suite(suite)
    holdings = {name: _holdings(name) for name in names if not is_suite(Path(name))}
    if with_games := [name for name, (has_games, _) in holdings.items() if has_games]:
        games += GAMES.named(with_games)
    if with_allocations := [name for name, (_, has_allocations) in holdings.items() if has_allocations]:
        allocations += ALLOC_TASKS.named(with_allocations)
    return Selection(distinct(games), distinct(allocations))


def _holdings(name: str) -> tuple[bool, bool]:
    """Whether to read games from a name, and AllocBench tasks. What is neither is read as games, for their error."""
    path = Path(name)
    if name in (*TASK_NAMES, PUBLIC_TASK):
        return name != PUBLIC_TASK, name == PUBLIC_TASK
    if (path / PRIVATE).is_dir() or (path / WORKSPACE).is_dir():
        return False, True
    if path.resolve().name in (PRIVATE, WORKSPACE) and is_task(task := path.resolve().parent):
        raise BadInput(f"{path} is half of an AllocBench task. Name the whole: {task}.")
    has_games, has_allocations = any(path.glob("[!.]*.json")), any(map(is_task, path.glob("*")))
    if not (has_games or has_allocations) and any((path / part.benchmark).is_dir() for part in (GAMES, ALLOC_TASKS)):
        raise BadInput(f"{path} has no {MANIFEST}. If `planproof suite new` was stopped, run it again to finish.")
    return has_games or not has_allocations, has_allocations
