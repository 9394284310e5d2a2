"""Reads how a saved trial ended, from a folder of ours or of Harbor's."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.errorfile import ERROR, read_error
from planproof.harness.harbor_jobs import read_harbor_trial
from planproof.harness.records import Conditions, DamagedTrial, EndedTrial, ErroredTrial, GradedTrial
from planproof.harness.shards import check_shards
from planproof.harness.trial_finder import TrialFolder
from planproof_core.errors import BadInput, NotReady, PlanproofError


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
        return _read(found, benchmarks)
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
