"""Sorts trials into entries. An entry is all that one agent played under one set of conditions."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from planproof.harness.benchmark import ByTask, share_of
from planproof.harness.folder_names import FOLDER_NAME, slug
from planproof.harness.identity import Identity, identities
from planproof.harness.records import Conditions, DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.significance import Tally
from planproof.harness.suite import suite_of, suite_size
from planproof.harness.usage import Usage, cost_of, cost_of_checks
from planproof_core.errors import PlanproofError

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
AnyTrial = EndedTrial | DamagedTrial

UNKNOWN_TASK = ""


@dataclass(frozen=True, slots=True)
class AgentKey:
    """Who played, and under what conditions. Trials are pooled only where both agree."""

    agent: Identity
    conditions: Conditions

    @staticmethod
    def of(trial: GradedTrial) -> "AgentKey":
        return AgentKey(Identity.of(trial.agent), trial.conditions)

    @property
    def details(self) -> list[str]:
        """What is recorded of the agent and not said by its name, such as `temperature=0.2`."""
        facts = [fact for fact in self.agent.facts.items() if fact[0] != "kind" and fact[1] != self.agent.name]
        return [label + text if label.endswith("=") else f"{label} {text}" for label, text in facts]

    @property
    def traits(self) -> list[str]:
        """All that can set it apart from another of the same name."""
        return [*self.details, *self.conditions.phrases, self.agent.kind]

    def unlike(self, others: Sequence["AgentKey"]) -> list[str]:
        """Its traits that not all of the others have, and the settings and facts that only they have."""
        lacks = {
            f"{label[:-1]} unset" if label.endswith("=") else f"{label} not recorded"
            for other in others
            for label in other.agent.facts.keys() - self.agent.facts.keys() - {"flags"}
            if label.endswith("=") or other.agent.name == self.agent.name
        }
        return [trait for trait in self.traits if not all(trait in other.traits for other in others)] + sorted(lacks)

    def as_json(self) -> dict[str, Any]:
        return {"agent": self.agent.name, **asdict(self.agent), "conditions": asdict(self.conditions)}


@dataclass
class Entry:
    key: AgentKey
    graded: list[GradedTrial] = field(default_factory=list)
    errors: list[ErroredTrial] = field(default_factory=list)
    damaged: int = 0  # trials that may be its
    unscored: Counter[str] = field(default_factory=Counter)  # its errors and damaged trials, by task
    suites: dict[str, set[str]] = field(default_factory=dict)  # those that its tasks are of, with their known tasks
    sizes: dict[str, int] = field(default_factory=dict)  # of those suites, where that is on record
    usage: Usage = field(default_factory=Usage)  # of every attempt
    checks: Usage = field(default_factory=Usage)  # of the calls that tried the provider before each run
    references: Mapping[str, ByTask] = field(default_factory=dict)
    losses: Mapping[str, ByTask] = field(default_factory=dict)  # as shares of a full score

    @property
    def trials(self) -> list[EndedTrial]:
        return [*self.graded, *self.errors]

    @property
    def tallies(self) -> dict[str, Tally]:
        """Its scores and unscored trials on each task that it attempted, by digest."""
        scores = {digest: tuple(map(share_of, trials)) for digest, trials in by_task(self.graded).items()}
        return {digest: Tally(scores.get(digest, ()), self.unscored[digest]) for digest in [*scores, *self.unscored]}

    @property
    def is_sized(self) -> bool:
        """Whether it is known how many tasks each of its suites has."""
        return self.sizes.keys() == self.suites.keys()

    def size_of(self, suite: str) -> int:
        return max(self.sizes.get(suite, 0), len(self.suites[suite]))

    @property
    def missing(self) -> int:
        """On how many tasks of its suites it is known to have no score."""
        scored = by_task(self.graded).keys()
        return sum(self.size_of(suite) - len(tasks & scored) for suite, tasks in self.suites.items())

    @property
    def lost(self) -> int:
        """On how many tasks it has only errors and damaged trials."""
        return len(self.unscored.keys() - by_task(self.graded).keys() - {UNKNOWN_TASK})

    @property
    def unplayed(self) -> int:
        """How many tasks of its suites it never attempted."""
        return max(0, self.missing - self.lost)

    def charge(self, trial: AnyTrial) -> None:
        self.usage += usage_of(trial)
        with suppress(PlanproofError):
            self.checks += cost_of_checks(trial.folder)


def entries_of(trials: Sequence[AnyTrial], beside: Iterable[AnyTrial] = ()) -> list[Entry]:
    """`beside` are other agents' trials, which help to tell what task a trial was of, and what suite a task is in."""
    entries: dict[AgentKey, Entry] = {}
    ended = [trial for trial in trials if not isinstance(trial, DamagedTrial) and trial.conditions]
    known = _KnownTasks([t for t in (*trials, *beside) if not isinstance(t, DamagedTrial) and t.digest])
    for trial, agent in zip(ended, identities(ended), strict=True):
        assert trial.conditions is not None
        entry = entries.setdefault(key := AgentKey(agent, trial.conditions), Entry(key))
        entry.charge(trial)
        if isinstance(trial, GradedTrial):
            entry.graded.append(trial)
        else:
            entry.errors.append(trial)
            entry.unscored[known.task_of(trial)] += 1
    for stray in trials:
        if isinstance(stray, DamagedTrial) or (isinstance(stray, ErroredTrial) and not stray.conditions):
            task = known.task_of(stray)
            benchmark = known.benchmarks.get(task) or (stray.benchmark if isinstance(stray, DamagedTrial) else "")
            owners = _owners(stray, [e for e in entries.values() if benchmark in ("", e.key.conditions.benchmark)])
            for entry in owners:
                entry.unscored[task] += 1
                entry.damaged += isinstance(stray, DamagedTrial)
            if owners:
                owners[0].charge(stray)  # once, so that the rows add up to the bill
    return [known.with_suites(entry, entries.values()) for entry in entries.values()]


def usage_of(trial: AnyTrial) -> Usage:
    """What all attempts at a trial were billed. A ledger that cannot be read makes that a lower bound."""
    agent = None if isinstance(trial, DamagedTrial) else trial.agent
    try:
        return cost_of(trial.folder, agent)
    except PlanproofError:
        return replace(Usage.of(agent) if agent else Usage(), unpriced_calls=1)


def labels_of(keys: Sequence[AgentKey]) -> list[str]:
    """Each one's name, and in brackets what sets it apart from others of that name."""
    namesakes = grouped(keys, lambda key: key.agent.name)
    apart = [(key.agent.name, key.unlike(namesakes[key.agent.name])) for key in keys]
    return [f"{name} ({', '.join(traits)})" if traits else name for name, traits in apart]


def by_task(trials: Iterable[GradedTrial]) -> dict[str, list[GradedTrial]]:
    return grouped(trials, lambda trial: trial.digest)


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


class _KnownTasks:
    """What trials and their suites' manifests tell of tasks."""

    def __init__(self, trials: Sequence[EndedTrial]) -> None:
        self.benchmarks = {trial.digest: trial.conditions.benchmark for trial in trials if trial.conditions}
        self._digests = {slug(trial.task): trial.digest for trial in trials}
        self._suite_of = {trial.digest: trial.suite for trial in trials if trial.suite}
        self._members = grouped((t for t in trials if t.suite), lambda t: (t.suite, self.benchmarks.get(t.digest)))
        self._listed: dict[str, set[str]] = defaultdict(set)  # by suite, where that is still in its place
        for trial in {trial.suite: trial for trial in trials if trial.suite}.values():
            for task in suite.entries if (suite := suite_of(trial)) else ():
                self._digests.setdefault(slug(task.name), task.digest)
                self.benchmarks[task.digest] = task.benchmark
                self._listed[trial.suite].add(task.digest)

    def with_suites(self, entry: Entry, entries: Iterable[Entry]) -> Entry:
        """A task that was played outside its suite still belongs to it.

        A suite of public and secret tasks gives an agent two entries, and neither lacks what the other attempted.
        """
        twins = [e for e in entries if e.key.agent == entry.key.agent]
        twins = [e for e in twins if e.key.conditions.visibility != entry.key.conditions.visibility]
        for suite in {trial.suite or self._suite_of.get(trial.digest, "") for trial in entry.trials} - {""}:
            trials = self._members.get((suite, entry.key.conditions.benchmark), [])
            tasks = {trial.digest for trial in trials}
            apart = tasks & {trial.digest for twin in twins for trial in twin.trials if trial.suite == suite}
            entry.suites[suite] = (tasks - apart) | (self._listed[suite] & entry.tallies.keys())
            if size := next(filter(None, map(suite_size, trials)), 0):
                entry.sizes[suite] = size - len(apart)
        return entry

    def task_of(self, trial: ErroredTrial | DamagedTrial) -> str:
        """Its digest. Harbor's errors and damaged folders have none, and are matched by the task's name."""
        if isinstance(trial, ErroredTrial):
            if trial.digest:
                return trial.digest
            text = otherwise = trial.task
        else:
            text = trial.folder.name
            otherwise = text.partition("__")[0] if FOLDER_NAME.fullmatch(text) else UNKNOWN_TASK
        # A name may have a suffix: a part of its digest where two tasks share it, or a variant's word in Harbor.
        named = [
            name
            for name in self._digests
            if name in text and re.search(rf"(?<![^/]){re.escape(name)}(-[a-z]+|-[0-9a-f]{{8}})?(__|$)", text)
        ]
        return self._digests[max(named, key=len)] if named else otherwise


def _owners(stray: ErroredTrial | DamagedTrial, entries: Sequence[Entry]) -> list[Entry]:
    """The entries to which a trial with no recorded conditions may belong, going by its agent or its folder."""

    def with_a_folder(among: Sequence[Entry], like: Callable[[Path], object]) -> list[Entry]:
        wanted = like(stray.folder)
        return [each for each in among if any(like(trial.folder) == wanted for trial in each.trials)]

    if isinstance(stray, ErroredTrial):
        entries = [entry for entry in entries if entry.key.agent.name == stray.agent.name]
    elif FOLDER_NAME.fullmatch(stray.folder.name):
        entries = with_a_folder(entries, lambda folder: folder.name.split("__")[1:-1])
    # An unfinished trial that lies apart is of another run, if the entry has ended one of that very name.
    is_unfinished = isinstance(stray, DamagedTrial) and not stray.benchmark
    others = {id(each) for each in with_a_folder(entries, lambda folder: folder.name) if is_unfinished}
    return with_a_folder(entries, lambda folder: folder.parent) or [e for e in entries if id(e) not in others]
