"""A batch of dispatch games in arrays, which the single and the vector environment both wrap."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from planproof.benchmarks.gauntlet.local_game import open_game
from planproof.benchmarks.gauntlet.training import training_game
from planproof.gym.dispatch import steps
from planproof.gym.dispatch.arguments import MOST_QUESTIONS
from planproof.gym.dispatch.chat_player import Dispatcher
from planproof.gym.dispatch.hidden_state import new_hidden_state
from planproof.gym.dispatch.known_state import Boards, new_boards
from planproof.gym.dispatch.spaces import BURN, CASH, REVIEW, ROUND, Array, Arrays, by_name
from planproof_core.errors import BadInput, NotReady
from planproof_core.gauntlet.gamefile import GameFile
from planproof_core.gauntlet.generator import REVIEW_WEEKS, RUNWAY_FACTOR
from planproof_core.gauntlet.instance import Founder, Instance, Review
from planproof_core.gauntlet.keyed_random import KeyedRandom

MOST_REVIEWS = 2**26  # in a batch, which then takes a few GB


class Batch:
    """It holds the hidden numbers, in `hidden`. Each setting means what it does in the other environments."""

    boards: Boards

    def __init__(
        self,
        games: int,
        size: int,
        *,
        split: str = "train",
        noise: float = 1.0,
        questions_per_week: int | None = None,
        runway_factor: tuple[float, float] = RUNWAY_FACTOR,
        **unknown: object,
    ) -> None:
        if unknown:
            known = "size, split, noise, questions_per_week, runway_factor"
            raise BadInput(f"The dispatch environment has no setting called {min(unknown)!r}. It has {known}.")
        # A game from the sim's own generator, which checks the settings and supplies the names and the terms.
        self._model = training_game(
            0, split=split, size=size, noise=noise, questions_per_week=questions_per_week, runway_factor=runway_factor
        )
        size, questions = len(self._model.founders), self._model.questions_per_week
        if questions > MOST_QUESTIONS:
            raise BadInput(f"The questions a week must be from 0 to {MOST_QUESTIONS}, not {questions}.")
        if not isinstance(games, int | np.integer) or not 1 <= games <= MOST_REVIEWS // size**2:
            raise BadInput(f"num_envs must be from 1 to {MOST_REVIEWS // size**2:,} at size {size}, not {games!r}.")
        self.size, self._split = size, split
        last_week = int(size * REVIEW_WEEKS[1] * runway_factor[1])
        most_actions = last_week * (questions + size) + size  # a week's questions and gatekeepers, and the drops
        self.boards, self._observed = new_boards(games, size, questions)
        self.hidden = new_hidden_state(games, size, noise, runway_factor)
        self._play = steps.Play(
            discounts=steps.discounts(self._model.hurdle_rate, last_week),
            briefing=np.zeros((size, REVIEW + size)),
            actions=np.zeros((games, most_actions), np.int16),
            lengths=np.zeros(games, np.int64),
        )
        self._seeds: list[int | None] = [None] * games

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Copying and pickling part the arrays that share memory, so this joins them again."""
        vars(self).update(state)
        self.boards = self.boards._replace(**by_name(self._observed))

    def reset(self, seeds: Sequence[int | None], random: np.random.Generator, chosen: Array) -> None:
        """Open the first game of each chosen seed's stream. With None a stream goes on, or `random` chooses a seed."""
        if not chosen.all():
            self._check_reset()
        keys, draws = self.hidden.keys, KeyedRandom(f"dispatch/{self._split}/{self.size}")
        for i in np.flatnonzero(chosen).tolist():
            if (seed := seeds[i]) is not None or self._seeds[i] is None:
                self._seeds[i] = int(random.integers(2**63) if seed is None else seed)
                keys[i] = int(draws.hex(str(self._seeds[i]))[:16], 16), 0, 0
        self.open_next(chosen)

    def open_next(self, chosen: Array) -> None:
        """Open the next game of each chosen stream, and leave the others as they are."""
        self.abandon(chosen)
        self.step(np.where(chosen, 0, steps.SKIP))

    def abandon(self, chosen: Array) -> None:
        """End the chosen games unscored, so that the next step opens new ones."""
        self.boards.turns["open"][chosen] = 0

    def step(self, actions: Array) -> steps.Results:
        """`actions` come from `checked_actions`."""
        self._check_reset()
        games = len(actions)
        results = steps.Results(
            np.zeros(games), np.zeros(games, bool), np.zeros(games, bool), np.zeros(games, np.int64)
        )
        steps.step(self.boards, self.hidden, self._play, actions, results)
        return results

    def observations(self, chosen: Array | None = None) -> Arrays:
        return {key: array.copy() if chosen is None else array[chosen] for key, array in self._observed.items()}

    def is_over(self, i: int) -> bool:
        return not self.boards.turns["open"][i]

    def instance(self, i: int) -> Instance:
        """Game i as the sim takes it. The sim draws its own noise for it."""
        self._check_reset()
        if not 0 <= i < len(self._seeds):
            raise BadInput(f"The games are numbered from 0 to {len(self._seeds) - 1}, so there is no game {i}.")
        model, keys = self._model, self.hidden.keys[i]
        rows = zip(model.founders, self.hidden.facts[i].tolist(), self.boards.routes[i].tolist(), strict=True)
        founders = []
        for named, facts, route in rows:
            reviews = tuple(Review(model.gatekeepers[g], facts[REVIEW + g]) for g in route)
            founders.append(Founder(named.name, facts[ROUND], facts[BURN], facts[CASH], reviews))
        name = f"dispatch-{self.size}x{self.size}-{self._split}-s{self._seeds[i]}-{keys['episodes'] - 1}"
        return replace(model, name=name, founders=tuple(founders), noise_seed=f"{keys['game']:016x}")

    def messages(self, i: int) -> list[str]:
        """The chat messages that play game i's finished episode."""
        instance = self.instance(i)
        if not self.is_over(i):
            raise NotReady("The episode has not ended. Ask for its messages after its last step and before the next.")
        dispatcher = Dispatcher(open_game(GameFile(instance), clock_seconds=0, graded=False))
        for action in self._play.actions[i, : self._play.lengths[i]]:
            if dispatcher.mask()[action]:  # questions are masked once the game nears its limit on messages
                dispatcher.act(action)
        return dispatcher.messages

    def _check_reset(self) -> None:
        if self._seeds[0] is None:
            raise ResetNeeded("Call reset() first.")
