"""Drawing games until one is worth keeping. A task depends on its seed, recipe and index, and on no other task."""

import hmac
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from planproof.benchmarks.gauntlet.catalog import read_game
from planproof.benchmarks.gauntlet.certificate import certificate_of
from planproof.benchmarks.gauntlet.factory.certification import Rejection, certify, proved
from planproof.harness.process_pool import as_done
from planproof.harness.seeds import is_secret
from planproof_core.errors import BadInput, Conflict, NotReady, Unproved
from planproof_core.files import write_text
from planproof_core.gauntlet.gamefile import GameFile, dump_game
from planproof_core.gauntlet.generator import SIZES, draw_game, family_of
from planproof_core.gauntlet.instance import Instance

MOST_DRAWS = 300  # for one task
_MOST_UNPROVED = 3  # draws in a row
_PROVABLE = SIZES | {1: range(2, 21)}  # the sizes at which the usual work proves games with the usual runways


@dataclass(frozen=True)
class Seed:
    text: str = field(repr=False)  # of a batch: a secret, or else short enough to guess

    def __post_init__(self) -> None:
        is_secret(self.text)  # refuses a malformed seed

    @property
    def secret(self) -> bool:
        return is_secret(self.text)

    def task_name(self, size: int, index: int, level: int = 1) -> str:
        shape = f"{size}x{family_of(level, size).gatekeepers}"
        purpose = f"name/{size if level == 1 else shape}/{index}"
        tag = self._derive(purpose)[:10] if self.secret else f"s{self._numbered(index)}"
        return f"gauntlet-{shape}-{tag}"

    def for_draw(self, index: int, draw: int) -> str:
        """The generator's seed. Nothing about the secret, or about another task, follows from a secret one."""
        if self.secret:
            return self._derive(f"draw/{index}/{draw}")
        return f"{self._numbered(index)}/{draw}" if draw else self._numbered(index)

    def _numbered(self, index: int) -> str:
        return f"{self.text}-{index + 1}" if index else self.text

    def _derive(self, purpose: str) -> str:
        return hmac.digest(self.text.encode(), purpose.encode(), "sha256").hex()


@dataclass(frozen=True)
class Recipe:
    size: int
    level: int = 1
    questions_per_week: int | None = None  # this and the next two are the level's own by default
    noise: float | None = None
    runway_factor: tuple[float, float] | None = None
    certified: bool = True
    hard: bool = False
    seconds: float | None = None  # for each proof. By default its work is limited, and not its time
    most_draws: int = MOST_DRAWS

    def instance(self, name: str, seed: str) -> Instance:
        return draw_game(
            name,
            seed,
            self.size,
            level=self.level,
            questions_per_week=self.questions_per_week,
            noise=self.noise,
            runway_factor=self.runway_factor,
        )

    def check(self) -> None:
        """Raises BadInput for settings that can make no task."""
        self.instance("", "")
        if self.hard and not self.certified:
            raise BadInput("--hard is a kind of certificate, so it cannot go with --uncertified.")
        if self.hard and self.level != 1:
            raise BadInput("--hard is for level 1. A level 2 game is never chosen because a player fails it.")
        if self.size not in _PROVABLE[self.level] and self.runway_factor is None and self.seconds is None:
            raise BadInput(f"A game of size {self.size} would not be proved. {_what_is_proved(self.level)}")


@dataclass(frozen=True)
class Draw:
    seed: Seed
    recipe: Recipe
    index: int  # of the task, from 0
    number: int = 0  # how many draws for this task came before

    @property
    def name(self) -> str:
        return self.seed.task_name(self.recipe.size, self.index, self.recipe.level)

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.json"

    def game(self) -> GameFile:
        instance = self.recipe.instance(self.name, self.seed.for_draw(self.index, self.number))
        return GameFile(instance, secret=self.seed.secret)


@dataclass(frozen=True)
class DrawResult:
    outcome: GameFile | Rejection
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


def make(tasks: Sequence[Draw], folder: Path, jobs: int = 1) -> Iterator[tuple[Draw, DrawResult]]:
    """Each draw as it is judged. One that is kept is on disk by then."""
    waiting, unproved = list(tasks), Counter[Recipe]()
    flaws: dict[str, Counter[Rejection]] = defaultdict(Counter)
    for draw, tried in as_done(_try, waiting, jobs):
        recipe, outcome = draw.recipe, tried.outcome
        if isinstance(outcome, GameFile):
            write_text(draw.path(folder), dump_game(outcome), private=outcome.secret)
        yield draw, tried
        unproved[recipe] = unproved[recipe] + 1 if outcome is Rejection.UNPROVED else 0
        if unproved[recipe] == _MOST_UNPROVED:
            size = f"{recipe.size}x{len(draw.game().instance.gatekeepers)}"
            limit = "the work allowed for" if recipe.seconds is None else f"{recipe.seconds:g} seconds"
            raise Unproved(
                f"{_MOST_UNPROVED} draws in a row at {size} were not proved in {limit} each. "
                f"{_what_is_proved(recipe.level)} {_kept(folder)}"
            )
        if isinstance(outcome, Rejection):
            flaws[draw.name][outcome] += 1
            if draw.number + 1 >= recipe.most_draws:
                reasons = "; ".join(f"{count} because {flaw.value}" for flaw, count in flaws[draw.name].most_common())
                raise NotReady(
                    f"All {recipe.most_draws} draws for {draw.name} were refused: {reasons}. "
                    f"Change the settings, or give `tasks new` more --draws. {_kept(folder)}"
                )
            waiting.insert(0, replace(draw, number=draw.number + 1))


def _try(draw: Draw) -> DrawResult:
    started, recipe, game = time.process_time(), draw.recipe, draw.game()
    try:
        outcome = (
            certify(game, recipe.seconds, hard=recipe.hard) if recipe.certified else proved(game, recipe.seconds)[0]
        )
    except Unproved:
        outcome = Rejection.UNPROVED
    return DrawResult(outcome, time.process_time() - started)


def _what_is_proved(level: int) -> str:
    sizes = _PROVABLE[level]
    return (
        f"Level {level} is proved at sizes {sizes[0]} to {sizes[-1]}, and more surely at the smaller ones. "
        "Choose a smaller size, or give `tasks new` shorter runways or more --seconds."
    )


def _kept(folder: Path) -> str:
    return f"Any tasks already made are still in {folder}."
