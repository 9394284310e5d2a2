"""A suite: a folder of tasks, with a suite.json that lists them, so that a score can say which tasks it is of."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, Generic

from planproof.harness.benchmark import ContentT, SuitePlace, Task
from planproof.harness.records import EndedTrial, GradedTrial
from planproof_core.errors import BadInput, Conflict, NotFound, PlanproofError
from planproof_core.files import read_record, read_text, write_json

MANIFEST, FORMAT = "suite.json", "planproof.suite/1"
_LINK_FORMAT = "planproof.suite-link/1"
_MEND = "To restore a task, delete it and repeat the `planproof suite new` that made it, with the same flags."


@dataclass(frozen=True)
class SuiteEntry:
    benchmark: str
    name: str
    digest: str  # the task's own, which covers all that affects play
    path: str  # of its file or folder, from the suite's
    checksum: str  # of its files, so it also covers a proof, a certificate and a workspace


@dataclass(frozen=True)
class _Manifest:
    format: str
    digest: str
    tasks: tuple[SuiteEntry, ...]


@dataclass(frozen=True)
class _Link:
    format: str
    folder: str  # the suite's, from the link's own, so that the two can be moved together
    size: int | None = None  # the suite's number of tasks of the trial's benchmark
    benchmarks: tuple[str, ...] = ()  # all that it has tasks of


@dataclass(frozen=True)
class Suite:
    folder: Path
    digest: str
    entries: tuple[SuiteEntry, ...]

    @property
    def benchmarks(self) -> tuple[str, ...]:
        return tuple(sorted({entry.benchmark for entry in self.entries}))


@dataclass(frozen=True)
class Catalog(Generic[ContentT]):
    """How one benchmark's tasks are found, in suites and outside them."""

    benchmark: str
    find_loose: Callable[[Sequence[str]], list[Task[ContentT]]]  # from names that are not suites
    is_task: Callable[[Path], bool]

    def find(self, names: Sequence[str]) -> list[Task[ContentT]]:
        """The tasks that the names stand for. Repeats count once, and no names stand for the public tasks."""
        suites = [name for name in names if is_suite(Path(name))]
        tasks = [task for name in suites for task in self.in_suite(read_suite(Path(name)))]
        if not suites or len(suites) < len(names):
            tasks += self.named([name for name in names if name not in suites])
        if not tasks:
            raise NotFound(f"The suite {suites[0]} holds no {self.benchmark} task.")
        return distinct(tasks)

    def named(self, names: Sequence[str]) -> list[Task[ContentT]]:
        """The tasks of names that are not suites. One that lies unedited in a suite still belongs to it."""
        named = [Path(name).expanduser() for name in names]
        paths = {each.resolve() for path in named if path.exists() for each in (path, *path.glob("*"))}
        homes: dict[tuple[str, str], dict[str, Any]] = {}
        for folder in sorted(filter(_holds_a_suite, {above for path in paths for above in path.parents})):
            listed = self._listed(suite := read_suite(folder))
            home = {"suite": suite.digest, "place": SuitePlace(folder, len(listed), suite.benchmarks, named_alone=True)}
            for path, entry in listed.items():
                if path in paths and checksum(path) == entry.checksum:
                    homes[entry.name, entry.digest] = home
        return [replace(task, **homes.get((task.name, task.digest), {})) for task in self.find_loose(names)]

    def in_suite(self, suite: Suite) -> list[Task[ContentT]]:
        """This benchmark's part of a suite. Raises if a task is edited, missing or extra."""
        listed = self._listed(suite)
        if extra := self.strays(suite.folder, listed):
            raise BadInput(f"{extra[0]} is an extra task, which {MANIFEST} does not list. Move it out of the suite.")
        place, tasks = SuitePlace(suite.folder.resolve(), len(listed), suite.benchmarks), []
        for path, entry in listed.items():
            if not path.exists():
                raise BadInput(f"The suite's task {entry.name} is missing: there is no {path}. {_MEND}")
            found = self.find_loose([str(path)]) if checksum(path) == entry.checksum else []
            if [(task.name, task.digest) for task in found] != [(entry.name, entry.digest)]:
                raise BadInput(f"The suite's task {path} was edited after the suite was made. {_MEND}")
            tasks.append(replace(found[0], suite=suite.digest, place=place))
        return tasks

    def _listed(self, suite: Suite) -> dict[Path, SuiteEntry]:
        return {suite.folder / entry.path: entry for entry in suite.entries if entry.benchmark == self.benchmark}

    def strays(self, folder: Path, listed: Collection[Path]) -> list[Path]:
        """This benchmark's tasks that lie in a suite's folder, and are not among those listed."""
        paths = {*folder.glob("[!.]*"), *folder.glob(f"{self.benchmark}/[!.]*")}
        return sorted(filter(self.is_task, paths.difference(listed)))

    def entry(self, folder: Path, path: Path) -> SuiteEntry:
        """For the task at `path`, in the suite that is being made in `folder`."""
        (task,) = self.find_loose([str(path)])
        return SuiteEntry(self.benchmark, task.name, task.digest, path.relative_to(folder).as_posix(), checksum(path))


def distinct(tasks: Iterable[Task[ContentT]]) -> list[Task[ContentT]]:
    first: dict[tuple[str, str], Task[ContentT]] = {}
    for task in tasks:
        first.setdefault((task.name, task.digest), task)
    return list(first.values())


def is_suite(path: Path) -> bool:
    """A suite is named by its folder, or by its suite.json."""
    return _manifest_at(path).is_file()


def read_suite(path: Path) -> Suite:
    """What suite.json says. `Catalog.in_suite` checks that against the tasks."""
    source = _manifest_at(path)
    manifest = read_record(source, _Manifest, FORMAT)
    if manifest.digest != _digest(manifest.tasks):
        raise BadInput(f"{source} was edited: its digest is not that of the tasks that it lists. Restore it.")
    return Suite(source.parent, manifest.digest, manifest.tasks)


def write_suite(folder: Path, entries: Sequence[SuiteEntry]) -> Suite:
    """Writes suite.json, which makes the folder a suite. Another is never replaced, since results may rest on it."""
    manifest = _Manifest(FORMAT, _digest(entries), tuple(entries))
    if not is_suite(folder):
        write_json(folder / MANIFEST, asdict(manifest))
    suite = read_suite(folder)
    if suite.digest != manifest.digest:
        raise Conflict(f"{folder} already holds another suite. Choose another --out.")
    return suite


def checksum(path: Path) -> str:
    """Of a task's file or folder. Hidden files, bytecode and the way in which an editor saves text make no change."""
    files = {"": path} if path.is_file() else {file.relative_to(path).as_posix(): file for file in path.rglob("*")}
    hashed = sha256()
    for name, file in sorted(files.items()):
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in name.split("/")):
            text = read_text(file).replace("\r\n", "\n").rstrip()
            hashed.update(f"{name}\0{text}\0".encode())
    return hashed.hexdigest()


def link_suite(folder: Path, task: Task[Any]) -> None:
    """Notes in a trial's folder where its task's suite is, and what it holds."""
    if task.place:
        way = os.path.relpath(task.place.folder, folder.resolve())
        write_link(folder, task.suite, task.place.size, way, task.place.benchmarks, private=task.secret)


def write_link(
    folder: Path, digest: str, size: int, way: str = "", benchmarks: tuple[str, ...] = (), *, private: bool = False
) -> None:
    """`way` is the relative path from the trial's folder to the suite's, if that is on this machine."""
    write_json(
        folder / f"suite-{digest[:12]}.json", asdict(_Link(_LINK_FORMAT, way, size, benchmarks)), private=private
    )


def suite_of(trial: EndedTrial) -> Suite | None:
    """The suite in which a trial was played, if it is still where it was."""
    for folder, link in _links(trial):
        with suppress(PlanproofError):
            if (suite := read_suite((folder / link.folder).resolve())).digest == trial.suite:
                return suite
    return None


def suite_size(trial: EndedTrial) -> int | None:
    """How many tasks of the trial's benchmark its suite has. None outside a suite, or where that was not recorded."""
    if size := next((link.size for _, link in _links(trial) if link.size), None):
        return size
    if trial.conditions and (suite := suite_of(trial)):
        return sum(entry.benchmark == trial.conditions.benchmark for entry in suite.entries)
    return None


def suite_benchmarks(trial: EndedTrial) -> tuple[str, ...]:
    """Those of which a trial's suite has tasks, as far as that is on record."""
    recorded = next((link.benchmarks for _, link in _links(trial)), ())
    return recorded or (suite.benchmarks if (suite := suite_of(trial)) else ())


def _links(trial: EndedTrial) -> Iterator[tuple[Path, _Link]]:
    """Each link to a trial's suite, after its folder. Release 1.1 kept a hidden one in the run's folder."""
    own, name = trial.source if isinstance(trial, GradedTrial) else trial.folder, f"suite-{trial.suite[:12]}"
    for folder in (own.resolve(), trial.folder.resolve().parent) if trial.suite else ():
        for file in (f"{name}.json", f".{name}"):
            with suppress(PlanproofError):
                yield folder, read_record(folder / file, _Link, _LINK_FORMAT)


def _holds_a_suite(folder: Path) -> bool:
    """Unlike `is_suite`, it passes over another tool's suite.json, since the user did not name this folder."""
    with suppress(BadInput):
        return FORMAT.partition("/")[0] in read_text(folder / MANIFEST)
    return False


def _manifest_at(path: Path) -> Path:
    path = path.expanduser()
    return path if path.name == MANIFEST and path.is_file() else path / MANIFEST


def _digest(entries: Iterable[SuiteEntry]) -> str:
    """Of which tasks a suite holds, whatever their order and wherever their files are."""
    tasks = sorted((entry.benchmark, entry.name, entry.digest) for entry in entries)
    return sha256(json.dumps(tasks).encode()).hexdigest()
