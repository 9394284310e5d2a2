"""Sorts trials into entries. An entry is all that one agent played, with one set of settings and conditions."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from planproof.harness.judgement import Tally
from planproof.harness.names import FOLDER_NAME, slug
from planproof.harness.records import Conditions, DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.scoring import ByTask, share_of

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)

_LONGEST_VALUE = 32  # of a setting, where it names an agent
UNKNOWN_TASK = ""


@dataclass(frozen=True, slots=True)
class Entrant:
    """Trials are pooled only where all of this agrees."""

    agent: str
    kind: str
    conditions: Conditions
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def traits(self) -> list[str]:
        """All that can set it apart from another of the same name."""
        return [*self.spelt_settings, *self.conditions.phrases, self.kind]

    @property
    def spelt_settings(self) -> list[str]:
        return [f"{key}={_brief(value)}" for key, value in sorted(self.settings.items())]


@dataclass
class Entry:
    entrant: Entrant
    graded: list[GradedTrial] = field(default_factory=list)
    errors: list[ErroredTrial] = field(default_factory=list)
    unscored: Counter[str] = field(default_factory=Counter)  # by task: its errors, and damaged trials that may be its
    references: Mapping[str, ByTask] = field(default_factory=dict)
    losses: Mapping[str, ByTask] = field(default_factory=dict)  # as shares of a full score

    @property
    def trials(self) -> list[EndedTrial]:
        return [*self.graded, *self.errors]

    @property
    def tallies(self) -> dict[str, Tally]:
        """For each task that it attempted."""
        scores = {digest: tuple(map(share_of, trials)) for digest, trials in by_task(self.graded).items()}
        return {digest: Tally(scores.get(digest, ()), self.unscored[digest]) for digest in [*scores, *self.unscored]}


def entrant_of(trial: EndedTrial) -> Entrant:
    assert trial.conditions is not None
    return Entrant(trial.agent.name, trial.agent.kind, trial.conditions, trial.agent.settings)


def entries_of(
    trials: Sequence[EndedTrial | DamagedTrial], beside: Iterable[EndedTrial | DamagedTrial] = ()
) -> list[Entry]:
    """`beside` are other trials of the same tasks, which help to tell what task a trial with no digest was of."""
    entries: dict[Entrant, Entry] = {}
    strays: list[ErroredTrial | DamagedTrial] = []
    digests = {slug(t.task): t.digest for t in (*trials, *beside) if not isinstance(t, DamagedTrial) and t.digest}
    # An error can come before the provider's defaults are known, so it joins the grades that the same flags earned.
    graded_as = {_flags_of(t): entrant_of(t) for t in trials if isinstance(t, GradedTrial) and t.agent.fingerprint}
    for trial in trials:
        if isinstance(trial, DamagedTrial):
            strays.append(trial)
        elif trial.conditions is None:
            assert isinstance(trial, ErroredTrial)
            strays.append(trial)
        else:
            entrant = entrant_of(trial)
            if isinstance(trial, ErroredTrial):
                entrant = graded_as.get(_flags_of(trial), entrant)
            entry = entries.setdefault(entrant, Entry(entrant))
            if isinstance(trial, GradedTrial):
                entry.graded.append(trial)
            else:
                entry.errors.append(trial)
                entry.unscored[_task_of(trial, digests)] += 1
    for stray in strays:
        task = _task_of(stray, digests)
        for entry in _owners(stray, list(entries.values())):
            entry.unscored[task] += 1
    return list(entries.values())


def attempted_by_both(baseline: Entry, candidate: Entry) -> list[tuple[Tally, Tally]]:
    """A trial whose task is unknown counts as one more task, on which anything could have happened.

    So does a task that only one side reached of a suite that both were run on, as when a run stopped early.
    """
    if baseline.entrant.conditions.rules_version != candidate.entrant.conditions.rules_version:
        return []
    first, second = baseline.tallies, candidate.tallies
    unknown = sum(side.pop(UNKNOWN_TASK, Tally(())).unscored for side in (first, second))
    unplayed, suites = Tally((), 1), {t.suite for t in baseline.trials} & {t.suite for t in candidate.trials} - {""}
    owed = {trial.digest for trial in (*baseline.trials, *candidate.trials) if trial.suite in suites}
    if not (shared := first.keys() & second.keys()):
        return []
    tasks = [digest for digest in first | second if digest in shared or digest in owed]
    return [(first.get(d, unplayed), second.get(d, unplayed)) for d in tasks] + [(unplayed, unplayed)] * unknown


def labels_of(entrants: Sequence[Entrant]) -> list[str]:
    """Each one's name, and in brackets what sets it apart from others of that name."""
    namesakes = grouped(entrants, lambda entrant: entrant.agent)
    apart = [unlike(entrant, namesakes[entrant.agent]) for entrant in entrants]
    return [
        f"{e.agent} ({', '.join(traits)})" if traits else e.agent for e, traits in zip(entrants, apart, strict=True)
    ]


def unlike(entrant: Entrant, others: Sequence[Entrant]) -> list[str]:
    """Its traits that not all of the others have. A setting that only they have is named as unset."""
    unset = sorted({key for other in others for key in other.settings} - entrant.settings.keys())
    own = [trait for trait in entrant.traits if not all(trait in other.traits for other in others)]
    return [*own, *(f"{key} unset" for key in unset)]


def by_task(trials: Iterable[GradedTrial]) -> dict[str, list[GradedTrial]]:
    return grouped(trials, lambda trial: trial.digest)


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


def _flags_of(trial: EndedTrial) -> Hashable:
    return trial.agent.name, trial.agent.fingerprint, trial.conditions


def _task_of(trial: ErroredTrial | DamagedTrial, digests: Mapping[str, str]) -> str:
    """Its digest. Harbor's errors and damaged folders have none, and are matched by the task's name in their own."""
    if isinstance(trial, ErroredTrial):
        if trial.digest:
            return trial.digest
        text = otherwise = trial.task
    else:
        text = trial.folder.name
        otherwise = text.partition("__")[0] if FOLDER_NAME.fullmatch(text) else UNKNOWN_TASK
    # A name may have a suffix: a part of its digest where two tasks share it, or a variant's word in Harbor.
    if named := [
        name
        for name in digests
        if name in text and re.search(rf"(?<![^/]){re.escape(name)}(-[a-z]+|-[0-9a-f]{{8}})?(__|$)", text)
    ]:
        return digests[max(named, key=len)]
    return otherwise


def _owners(stray: ErroredTrial | DamagedTrial, entries: Sequence[Entry]) -> list[Entry]:
    """The entries to which a trial with no recorded conditions may belong, going by its agent or its folder."""

    def agent_in(folder: Path) -> list[str]:
        return folder.name.split("__")[1:-1]

    def with_a_folder(among: Sequence[Entry], like: Callable[[Path], object]) -> list[Entry]:
        wanted = like(stray.folder)
        return [each for each in among if any(like(trial.folder) == wanted for trial in each.trials)]

    if isinstance(stray, ErroredTrial):
        entries = [entry for entry in entries if entry.entrant.agent == stray.agent.name]
    elif FOLDER_NAME.fullmatch(stray.folder.name):
        entries = with_a_folder(entries, agent_in)
    return with_a_folder(entries, lambda folder: folder.parent) or list(entries)


def _brief(value: object) -> str:
    """A long value, such as a prompt, keeps its start and gains a digest, so that two never look alike."""
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)
    if len(text) <= _LONGEST_VALUE:
        return text
    return f"{text[: _LONGEST_VALUE - 8]}…{sha256(text.encode(errors='replace')).hexdigest()[:6]}"
