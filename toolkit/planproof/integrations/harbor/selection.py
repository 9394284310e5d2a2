"""From what a user names to games and AllocBench tasks that are fit to export."""

from collections.abc import Sequence
from pathlib import Path

from planproof.benchmarks.allocbench.catalog import PUBLIC_TASK as PUBLIC_ALLOC_TASK
from planproof.benchmarks.allocbench.catalog import public_task_folder
from planproof.benchmarks.allocbench.taskfolder import PRIVATE, WORKSPACE, is_task
from planproof.benchmarks.gauntlet.catalog import read_games
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory.certification import played
from planproof.benchmarks.gauntlet.players import oracle
from planproof.integrations.harbor.allocbench_task import AllocSource, read_source
from planproof_core.errors import BadInput
from planproof_core.gauntlet import RULES_VERSION
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS
from planproof_grader.api import bar_from


def select(names: Sequence[str]) -> tuple[list[GameFile], list[AllocSource]]:
    """No names stand for the public tasks. A folder stands for the games and the AllocBench tasks directly in it."""
    names = names or [*PUBLIC_TASKS, PUBLIC_ALLOC_TASK]
    game_names, folders = [], []
    for name in names:
        if name != PUBLIC_ALLOC_TASK:
            folders += (found := [] if name in PUBLIC_TASKS else _alloc_folders(Path(name)))
            if not found or (not is_task(Path(name)) and any(Path(name).glob("[!.]*.json"))):
                game_names.append(name)
    games = read_games(game_names) if game_names else []
    for game in games:
        _check_certified(game)
    sources = map(read_source, [*folders, public_task_folder()] if PUBLIC_ALLOC_TASK in names else folders)
    return games, list({source.task.digest: source for source in sources}.values())


def _alloc_folders(path: Path) -> list[Path]:
    if is_task(path) or (path / PRIVATE).is_dir() or (path / WORKSPACE).is_dir():
        return [path]
    if path.resolve().name in (PRIVATE, WORKSPACE) and is_task(task := path.resolve().parent):
        raise BadInput(f"{path} is half of an AllocBench task. Name the whole: {task}.")
    return sorted(filter(is_task, path.iterdir())) if path.is_dir() else []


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
    elif any(played(instance, oracle.replay(game), 0, planner=planner)[0] < bar.npv for planner in (False, True)):
        flaw = "its certificate's messages do not pass"
    else:
        return
    raise BadInput(f"{instance.name} is not certified: {flaw}. `planproof tasks certify` checks it in full.")
