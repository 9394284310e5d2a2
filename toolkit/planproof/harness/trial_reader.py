"""Finds the trial folders under those that a user names, ours or Harbor's, and reads how each ended."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.command_agent import AGENT_LOG
from planproof.harness.errorfile import ERROR, read_error
from planproof.harness.folder_names import FOLDER_NAME
from planproof.harness.harbor_jobs import is_harbor_trial, read_harbor_trial
from planproof.harness.identity import Identity
from planproof.harness.records import Conditions, DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.shards import check_shards
from planproof.harness.usage import LEDGER
from planproof_core.errors import BadInput, NotFound, NotReady, PlanproofError
from planproof_core.files import read_json

_TRACES = {AGENT_LOG, LEDGER, "transcript.jsonl"}  # of an agent's play
_HIDDEN = (".", "__MACOSX")  # a zip from Finder has a twin of every folder in the latter


@dataclass(frozen=True, slots=True)
class TrialFolder:
    """A folder that holds a trial, or a part of one."""

    path: Path
    benchmark: AnyBenchmark | None = None  # None in a Harbor trial, and where nothing was played to its end
    harbor: bool = False


def find_trials(roots: Sequence[Path], benchmarks: Sequence[AnyBenchmark]) -> list[TrialFolder]:
    """Each trial once, however many of the roots and links lead to it. Hidden folders are passed over."""
    for root in roots:
        if not root.is_dir():
            raise NotFound(f"{root} is not a folder." if root.exists() else f"There is no folder {root}.")
    seen: set[Path] = set()
    found = [trial for root in roots for trial in _walk(root, benchmarks, seen)]
    if not found:
        where, files = ", ".join(map(str, roots)), ", ".join(benchmark.played_file for benchmark in benchmarks)
        raise NotFound(f"There is no trial in {where}: no folder there holds {files} or a Harbor trial.")
    return found


def _walk(folder: Path, benchmarks: Sequence[AnyBenchmark], seen: set[Path]) -> Iterator[TrialFolder]:
    if (real := folder.resolve()) in seen:
        return
    seen.add(real)
    try:
        names = set(os.listdir(folder))
        if is_harbor_trial(folder, names):
            yield TrialFolder(folder, harbor=True)  # its agent could write files that look like trials: look no deeper
            return
        inner = [folder / name for name in sorted(names) if not name.startswith(_HIDDEN) and (folder / name).is_dir()]
    except OSError:
        yield TrialFolder(folder)
        return
    played = [TrialFolder(folder, benchmark) for benchmark in benchmarks if benchmark.played_file in names]
    yield from played
    if not played and _is_part_of_a_trial(folder, names, benchmarks, bool(inner)):
        yield TrialFolder(folder)
    for below in inner:
        yield from _walk(below, benchmarks, seen)


def _is_part_of_a_trial(folder: Path, names: set[str], benchmarks: Sequence[AnyBenchmark], has_folders: bool) -> bool:
    """Half-written trials count, so that they are listed. Other tools' result.json and error.json do not."""
    if names & _TRACES or (FOLDER_NAME.fullmatch(folder.name) and not has_folders):
        return True
    for name in names & {ERROR, *(benchmark.graded_file for benchmark in benchmarks)}:
        with suppress(BadInput):
            record = read_json(folder / name)
            if isinstance(record, dict) and str(record.get("format")).startswith("planproof."):
                return True
    return False


def read_trials(found: Sequence[TrialFolder], benchmarks: Sequence[AnyBenchmark]) -> list[EndedTrial | DamagedTrial]:
    """One entry for each folder, in order. A Harbor error takes the conditions that its job's graded trials share."""
    trials = [_read_or_damaged(folder, benchmarks) for folder in found]
    check_shards([trial for trial in trials if not isinstance(trial, DamagedTrial)])
    jobs: dict[Path, set[Conditions]] = defaultdict(set)
    for folder, trial in zip(found, trials, strict=True):
        if folder.harbor and isinstance(trial, GradedTrial):
            jobs[folder.path.parent].add(trial.conditions)
    return [
        replace(trial, conditions=next(iter(shared)))
        if isinstance(trial, ErroredTrial) and not trial.conditions and len(shared := jobs[trial.folder.parent]) == 1
        else trial
        for trial in trials
    ]


def _read_or_damaged(found: TrialFolder, benchmarks: Sequence[AnyBenchmark]) -> EndedTrial | DamagedTrial:
    """One damaged trial must not keep the rest from being read."""
    try:
        trial = _read(found, benchmarks)
        # Release 1.1 stored a command with any key that it held.
        return replace(trial, agent=replace(trial.agent, name=Identity.of(trial.agent).name))
    except PlanproofError as error:
        cause = str(error)
    except OSError as error:
        cause = f"Cannot read {error.filename}: {error.strerror}."
    except Exception as error:  # no check foresees every way to damage a file
        cause = f"Its files could not be read: {type(error).__name__}: {error}"
    return DamagedTrial(found.path, cause, found.benchmark.name if found.benchmark else "")


def _read(found: TrialFolder, benchmarks: Sequence[AnyBenchmark]) -> EndedTrial:
    if found.harbor:
        return _read_harbor(found.path, benchmarks)
    names = os.listdir(found.path)
    if ERROR in names and not any(benchmark.graded_file in names for benchmark in benchmarks):
        error = read_error(found.path)
        if owner := next((benchmark for benchmark in benchmarks if benchmark.name == error.benchmark), None):
            return error.trial(found.path, owner)
        raise NotReady(f"{ERROR} is of the benchmark {error.benchmark}, which needs a newer planproof.")
    if found.benchmark is None:
        missing = _played_files(benchmarks)
        raise BadInput(f"There is no {missing}: the trial is still running, was stopped, or has lost the file.")
    return found.benchmark.read(found.path)


def _read_harbor(folder: Path, benchmarks: Sequence[AnyBenchmark]) -> EndedTrial:
    harbor = read_harbor_trial(folder)
    if harbor.error:
        return ErroredTrial(folder, harbor.task, "", harbor.agent, None, harbor.error)
    for benchmark in benchmarks:
        if inner := harbor.left_by_verifier(benchmark.played_file):
            verified = benchmark.read(inner)
            if isinstance(verified, GradedTrial) and harbor.reward != verified.passed:
                raise BadInput(
                    f"Harbor's reward is {harbor.reward:g}, but the verifier's files give {verified.passed:d}."
                )
            return harbor.ended(verified)
    raise BadInput(f"verifier/ holds no {_played_files(benchmarks)}: the task is not ours, or the files are lost.")


def _played_files(benchmarks: Sequence[AnyBenchmark]) -> str:
    return " or ".join(benchmark.played_file for benchmark in benchmarks)
