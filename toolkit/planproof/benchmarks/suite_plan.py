"""What `suite new` puts in a suite: fresh tasks from one seed, and copies of tasks that exist."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench.catalog import ALLOC_TASKS
from planproof.benchmarks.allocbench.task_writer import BatchTask, batch_task
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, read_task_files
from planproof.benchmarks.gauntlet.catalog import GAMES
from planproof.benchmarks.gauntlet.certificate import was_edited
from planproof.benchmarks.gauntlet.factory import new_tasks
from planproof.benchmarks.gauntlet.factory.new_tasks import Seed
from planproof.benchmarks.selection import Selection
from planproof.harness.benchmark import Task
from planproof.harness.folder_names import distinct_names, slug
from planproof.harness.process_pool import as_done
from planproof.harness.suite import Suite, SuiteEntry, is_suite, read_suite, write_suite
from planproof_core.errors import BadInput, Conflict
from planproof_core.files import drafted, fill_folder, write_text
from planproof_core.gauntlet.gamefile import GameFile, dump_game


@dataclass
class SuitePlan:
    """The tasks of the suite in `folder`, whether or not they have been made yet."""

    folder: Path
    games: list[new_tasks.Draw] = field(default_factory=list)
    allocations: list[BatchTask] = field(default_factory=list)
    copies: dict[Path, Task[Any]] = field(default_factory=dict)  # tasks that exist, by where each one's copy goes

    def add_games(self, seed: str, count: int, recipes: Sequence[new_tasks.Recipe]) -> None:
        """Games of each recipe in turn. A game depends on the seed, its recipe and its place alone."""
        self.games += [new_tasks.Draw(Seed(seed), recipes[index % len(recipes)], index) for index in range(count)]

    def add_allocations(self, seed: str, count: int, levels: Sequence[int]) -> None:
        """AllocBench tasks, of each level in turn."""
        parent = self.folder / ALLOC_TASKS.benchmark
        self.allocations += [batch_task(seed, index, parent, levels[index % len(levels)]) for index in range(count)]

    def gather(self, found: Selection) -> None:
        """Plans a copy of each of these tasks."""
        for task, name in zip(found.games, distinct_names(found.games, slug), strict=True):
            if was_edited(task.content):
                raise BadInput(f"{task.name} was edited after it was certified, so a suite does not take it.")
            self.copies[self._games_folder / f"{name}.json"] = task
        for allocation, name in zip(found.allocations, distinct_names(found.allocations, slug), strict=True):
            read_task_files(allocation.content.folder)  # refuses an edited archive before anything is written
            self.copies[self.folder / ALLOC_TASKS.benchmark / name] = allocation

    def __len__(self) -> int:
        return len(self._paths)

    def check_folder(self) -> None:
        """Raises if the folder holds another suite, whole or half made, or tasks that would be extra in this one."""
        planned = self._paths
        if len(set(planned)) < len(planned):
            raise Conflict("A task that --from names has the name of one that the seed makes. Choose another --seed.")
        if is_suite(self.folder):
            suite = read_suite(self.folder)
            if {self.folder / entry.path for entry in suite.entries} != set(planned):
                raise Conflict(f"{self.folder} already holds another suite. Repeat its flags, or choose another --out.")
        if strays := [*GAMES.strays(self.folder, planned), *ALLOC_TASKS.strays(self.folder, planned)]:
            raise Conflict(f"{strays[0]} is a task that this suite would not list. Choose another --out.")
        for path, task in self.copies.items():
            if path.exists() and self._entry(path).digest != task.digest:
                raise Conflict(f"{path} holds another task. Choose another --out.")

    def missing(self) -> "SuitePlan":
        """The part that no earlier run has made."""
        return SuitePlan(
            self.folder,
            [draw for draw in self.games if not new_tasks.is_made(draw, self._games_folder)],
            [task for task in self.allocations if not task.is_made()],
            {path: task for path, task in self.copies.items() if not path.exists()},
        )

    def make(self, jobs: int) -> Iterator[str]:
        """Yields each task's name once it is on disk."""
        for path, copy in self.copies.items():
            if isinstance(copy.content, GameFile):
                write_text(path, dump_game(copy.content), private=copy.secret)
            else:
                _copy(copy.content.folder, path)
            yield copy.name
        # The slowest go first, so that no process is left alone with one at the end.
        slowest_first = sorted(self.games, key=lambda draw: (draw.recipe.level, -draw.recipe.size))
        for draw, tried in new_tasks.make(slowest_first, self._games_folder, jobs):
            if isinstance(tried.outcome, GameFile):
                yield draw.name
        for task, _ in as_done(BatchTask.make, sorted(self.allocations, key=lambda task: -task.level), jobs):
            yield task.name

    def finish(self) -> Suite:
        """Lists the tasks in suite.json. One that is there already must list the same."""
        return write_suite(self.folder, [self._entry(path) for path in self._paths])

    def _entry(self, path: Path) -> SuiteEntry:
        return (GAMES if path.parent == self._games_folder else ALLOC_TASKS).entry(self.folder, path)

    @property
    def _games_folder(self) -> Path:
        return self.folder / GAMES.benchmark

    @property
    def _paths(self) -> list[Path]:
        """Of every task, in the order of suite.json, which lists the games first."""
        fresh = [*sorted(draw.path(self._games_folder) for draw in self.games), *(t.folder for t in self.allocations)]
        return sorted([*fresh, *self.copies], key=lambda path: path.parent != self._games_folder)


def _copy(task: Path, destination: Path) -> None:
    """Copies an AllocBench task, less any work that someone has left in its workspace."""
    with drafted(destination) as draft:
        workspace = read_task_files(task).workspace
        fill_folder(draft, {f"{WORKSPACE}/{name}": content for name, content in workspace.items()})
        shutil.copytree(task / PRIVATE, draft / PRIVATE)
        (draft / PRIVATE).chmod(0o700)
