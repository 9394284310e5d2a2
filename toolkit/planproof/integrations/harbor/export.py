"""Checks the tasks that a user names, and exports them as the three Harbor datasets."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench.catalog import PUBLIC_TASK
from planproof.benchmarks.allocbench.taskfolder import read_task_files
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory.certification import played
from planproof.benchmarks.gauntlet.players.fixed import oracle
from planproof.benchmarks.selection import select
from planproof.harness.benchmark import ContentT, Task
from planproof.integrations.harbor.dataset_writer import Dataset, write_datasets
from planproof.integrations.harbor.inside.verifier_output import SIZE_VARIABLE, SUITE_VARIABLE
from planproof.integrations.harbor.task_files import alloc_task, game_task
from planproof_core.errors import BadInput
from planproof_core.gauntlet import RULES_VERSION, limits
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS
from planproof_grader.api import bar_from

_LONGEST_NAME = 48


def export(
    names: Sequence[str], out: Path, *, shared_verifier: bool = False, clock_seconds: int = limits.CLOCK_SECONDS
) -> list[Dataset]:
    """Everything is checked before anything is written. A dataset that would have no task is left as it is."""
    found, datasets = select(names or [*PUBLIC_TASKS, PUBLIC_TASK]), []
    for game in found.games:
        _check_certified(game.content)
    for suffix, planner in (("", False), ("-planner", True)):
        settings = Settings(planner, clock_seconds)
        tasks = {
            name + suffix: game_task(name + suffix, game.content, settings, _suite(game), shared=shared_verifier)
            for name, game in _by_harbor_name(found.games).items()
        }
        datasets.append(Dataset(out / f"gauntlet{suffix}", tasks, secret=any(game.secret for game in found.games)))
    tasks = {
        name: alloc_task(name, read_task_files(task.content.folder), _suite(task))
        for name, task in _by_harbor_name(found.allocations).items()
    }
    datasets.append(Dataset(out / "allocbench", tasks, secret=any(task.secret for task in found.allocations)))
    datasets = [dataset for dataset in datasets if dataset.tasks]
    write_datasets(datasets)
    return datasets


def _check_certified(game: GameFile) -> None:
    """All that an exported task rests on, short of a new proof: the bar is the certified one, and the oracle passes."""
    instance, certificate = game.instance, certificate_of(game)
    bar = bar_from(game.proof, instance) if game.proof else None
    if certificate.rules_version != RULES_VERSION:
        flaw = f"it was certified under rules version {certificate.rules_version}, and these are {RULES_VERSION}"
    elif bar is None:
        flaw = "its proof is missing or does not hold"
    elif (bar.optimum, bar.best_fixed, bar.npv) != (certificate.optimum, certificate.best_fixed, certificate.bar):
        flaw = "its proof gives another bar than its certificate"
    elif any(played(instance, oracle(game), 0, planner=planner)[0] < bar.npv for planner in (False, True)):
        flaw = "its certificate's messages do not pass"
    else:
        return
    raise BadInput(f"{instance.name} is not certified: {flaw}. `planproof tasks certify` checks it in full.")


def _suite(task: Task[Any]) -> dict[str, str]:
    return {SUITE_VARIABLE: task.suite, SIZE_VARIABLE: str(task.place.size)} if task.place else {}


def _by_harbor_name(tasks: Sequence[Task[ContentT]]) -> dict[str, Task[ContentT]]:
    """Each task under a name that suits a folder, Harbor and Docker, and that no other task here has."""
    counts = Counter(_stem(task.name) for task in tasks)
    names = [_stem(task.name) + (f"-{task.digest[-8:]}" if counts[_stem(task.name)] > 1 else "") for task in tasks]
    if len(set(names)) < len(names):
        names = [f"{name}-{number}" for number, name in enumerate(names, 1)]
    return dict(zip(names, tasks, strict=True))


def _stem(name: str) -> str:
    letters = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return "-".join(re.findall("[a-z0-9]+", letters.lower()))[:_LONGEST_NAME].rstrip("-") or "task"
