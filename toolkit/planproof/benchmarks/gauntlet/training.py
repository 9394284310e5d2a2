"""The games on which episodes and Gymnasium environments train, and the reward for playing one."""

from numbers import Real

from planproof.harness.training_settings import check_split, check_whole_numbers, task_key
from planproof_core.errors import BadInput
from planproof_core.gauntlet.generator import draw_game
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.outcome import Briefing


def training_game(
    seed: int,
    episode: int = 0,
    *,
    split: str,
    size: int,
    level: int = 1,
    noise: float | None,
    questions_per_week: int | None,
    runway_factor: tuple[float, float] | None = None,
) -> Instance:
    """Game number `episode` of the seed's stream. The settings are a user's, so their types are checked too."""
    check_split(split)
    check_whole_numbers(seed=seed, size=size, level=level, questions_per_week=questions_per_week or 0)
    if not isinstance(noise, Real | None):
        raise BadInput(f"noise should be a number, not {noise!r}.")
    key, questions = task_key(split, seed, episode), None if questions_per_week is None else int(questions_per_week)
    return draw_game(
        key, key, int(size), level=int(level), noise=noise, questions_per_week=questions, runway_factor=runway_factor
    )


def reward_of(npv: int, briefing: Briefing) -> float:
    """The final NPV over the sum of the briefed rounds, which needs no proved optimum.

    The scale is fixed before the first move, so it ranks the plays of one game as the NPV does. The agent has already
    read it, so the reward tells nothing that the final reply does not.
    """
    return npv / sum(founder.round for founder in briefing.founders)
