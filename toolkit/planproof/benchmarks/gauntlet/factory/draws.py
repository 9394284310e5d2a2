"""Drawing games until one is worth keeping. A task depends on its recipe and index, not on what else is being made."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory.certification import Flaw, certify, proved
from planproof.benchmarks.gauntlet.factory.seeds import Seed
from planproof.harness.workers import as_done
from planproof_core.errors import Conflict, NotReady, Unproved
from planproof_core.files import write_text
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.generator import RUNWAY_FACTOR, draw_game

MOST_DRAWS = 300  # for one task
_MOST_UNPROVED = 3  # draws in a row


@dataclass(frozen=True)
class Recipe:
    seed: Seed
    size: int
    questions_per_week: int | None = None
    noise: float = 1.0
    runway_factor: tuple[float, float] = RUNWAY_FACTOR
    certified: bool = True
    hard: bool = False
    seconds: float | None = None  # for each proof. By default its work is limited, and not its time
    most_draws: int = MOST_DRAWS


@dataclass(frozen=True)
class Draw:
    recipe: Recipe
    index: int  # of the task, from 0
    number: int = 0  # how many draws for this task came before

    @property
    def name(self) -> str:
        return self.recipe.seed.task_name(self.recipe.size, self.index)

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.json"

    def game(self) -> GameFile:
        recipe = self.recipe
        instance = draw_game(
            self.name,
            recipe.seed.for_draw(self.index, self.number),
            recipe.size,
            questions_per_week=recipe.questions_per_week,
            noise=recipe.noise,
            runway_factor=recipe.runway_factor,
        )
        return GameFile(instance, secret=recipe.seed.secret)


@dataclass(frozen=True)
class Tried:
    outcome: GameFile | Flaw
    cpu_seconds: float


def is_made(task: Draw, folder: Path) -> bool:
    """Whether an earlier run made this task. A file is never replaced, since results may rest on it."""
    path, recipe = task.path(folder), task.recipe
    if not path.exists():
        return False
    game = read_game(path)
    draws = (replace(task, number=number) for number in range(max(recipe.most_draws, MOST_DRAWS)))
    same = any(draw.game().instance.digest == game.instance.digest for draw in draws)
    if recipe.certified:
        same = same and game.certificate is not None and certificate_of(game).hard >= recipe.hard
    if not same:
        raise Conflict(f"{path} was made with other settings. Choose another --out.")
    return True


def make(tasks: Sequence[Draw], folder: Path, jobs: int = 1) -> Iterator[tuple[Draw, Tried]]:
    """Each draw as it is judged. One that is kept is on disk by then."""
    waiting, unproved = list(tasks), Counter[int]()
    flaws: dict[str, Counter[Flaw]] = defaultdict(Counter)
    for draw, tried in as_done(_try, waiting, jobs):
        recipe, outcome = draw.recipe, tried.outcome
        if isinstance(outcome, GameFile):
            write_text(draw.path(folder), dump_game(outcome), private=outcome.secret)
        yield draw, tried
        unproved[recipe.size] = unproved[recipe.size] + 1 if outcome is Flaw.UNPROVED else 0
        if unproved[recipe.size] == _MOST_UNPROVED:
            limit = "the work allowed for" if recipe.seconds is None else f"{recipe.seconds:g} seconds"
            raise Unproved(
                f"{_MOST_UNPROVED} draws in a row at {recipe.size}x{recipe.size} were not proved in {limit} each. "
                f"Choose a smaller size, or give `tasks new` shorter runways or more --seconds. {_kept(folder)}"
            )
        if isinstance(outcome, Flaw):
            flaws[draw.name][outcome] += 1
            if draw.number + 1 >= recipe.most_draws:
                reasons = "; ".join(f"{count} because {flaw.value}" for flaw, count in flaws[draw.name].most_common())
                raise NotReady(
                    f"All {recipe.most_draws} draws for {draw.name} were refused: {reasons}. "
                    f"Change the settings, or give `tasks new` more --draws. {_kept(folder)}"
                )
            waiting.insert(0, replace(draw, number=draw.number + 1))


def _try(draw: Draw) -> Tried:
    started, recipe, game = time.process_time(), draw.recipe, draw.game()
    try:
        outcome = (
            certify(game, recipe.seconds, hard=recipe.hard) if recipe.certified else proved(game, recipe.seconds)[0]
        )
    except Unproved:
        outcome = Flaw.UNPROVED
    return Tried(outcome, time.process_time() - started)


def _kept(folder: Path) -> str:
    return f"Any tasks already made are still in {folder}."
