"""The environment for classical RL: one discrete action a step, and arrays built from the chat's outcomes alone."""

from copy import copy
from functools import cache
from typing import Any, Self

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Discrete
from numpy.typing import NDArray

from planproof.gym.base_env import StreamEnv
from planproof_core.errors import BadInput
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.commands import Ask, Command, Finish, Step, StepToEvent, spell
from planproof_core.gauntlet.generator import FOUNDER_NAMES, GATEKEEPER_NAMES
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.outcome import (
    OPEN,
    Activity,
    Answer,
    Board,
    Briefing,
    EventKind,
    FounderPlace,
    Outcome,
    Standing,
    Stepped,
)
from planproof_core.gauntlet.terms import ANSWER_SIGMA, BRIEFING_SIGMA, Fact

Observation = dict[str, NDArray[Any]]
MONEY = (Fact.ROUND, Fact.BURN, Fact.CASH)
# The codes of an observation, which are part of the public surface.
STANDINGS = (Standing.WAITING, Standing.IN_REVIEW, Standing.CLOSED, Standing.BUST, Standing.DROPPED)
ACTIVITIES = (Activity.REVIEWING, Activity.READY, Activity.AWAITING, Activity.HELD, Activity.IDLE)
MODES = (Mode.CLEAR, Mode.STRICT, Mode.HOLD)
_LARGEST_LOG = 64.0
_TIME: tuple[Command, ...] = (Step(), StepToEvent(), Finish())


def observation_space(size: int) -> Any:
    def whole(shape: tuple[int, ...], high: int, low: int = 0) -> Box:
        return Box(low, high, shape, np.int32)

    row, square = (size,), (size, size)
    return Dict(
        week=whole((1,), limits.RUNWAY_WEEKS),
        questions_left=whole((1,), limits.QUESTIONS_PER_WEEK),
        log_money=Box(-_LARGEST_LOG, _LARGEST_LOG, (size, len(MONEY)), np.float32),
        money_asked=whole((size, len(MONEY)), limits.TURNS),
        log_review_weeks=Box(-_LARGEST_LOG, _LARGEST_LOG, square, np.float32),
        review_asked=whole(square, limits.TURNS),
        route=whole(square, size - 1),
        reviews_finished=whole(row, size),
        standing=whole(row, len(STANDINGS) - 1),
        since=whole(row, limits.RUNWAY_WEEKS),
        activity=whole(row, len(ACTIVITIES) - 1),
        activity_founder=whole(row, size - 1, -1),
        activity_since=whole(row, limits.RUNWAY_WEEKS),
        mode=whole(row, len(MODES) - 1),
        next_founder=whole(row, size - 1, -1),
    )


class ObservationTracker:
    """Rows are founders and columns gatekeepers, in the briefing's order. An estimate pools all that was heard."""

    def __init__(self, briefing: Briefing) -> None:
        self.founders = {founder.name: f for f, founder in enumerate(briefing.founders)}
        self.gatekeepers = {name: g for g, name in enumerate(briefing.gatekeepers)}
        space = observation_space(len(self.founders))
        self.arrays: Observation = {key: np.zeros(box.shape or (), box.dtype) for key, box in space.items()}
        for f, founder in enumerate(briefing.founders):
            stops = [self.gatekeepers[name] for name in founder.route]
            self.arrays["log_money"][f] = np.log([founder.round, founder.burn, founder.cash])
            self.arrays["log_review_weeks"][f, stops] = np.log(founder.review_weeks)
            self.arrays["route"][f, stops] = range(len(stops))

    def copy(self) -> "ObservationTracker":
        twin = copy(self)
        twin.arrays = self.observation()
        return twin

    def observation(self) -> Observation:
        return {key: array.copy() for key, array in self.arrays.items()}

    def learn(self, outcome: Outcome) -> None:
        self.arrays["week"][0], self.arrays["questions_left"][0] = outcome.week, outcome.questions_left
        for effect in outcome.effects:
            if isinstance(effect, Answer):
                self._hear(effect)
            elif isinstance(effect, Stepped):
                self._watch(effect)
            elif isinstance(effect, Board):
                self._see(effect)
        if outcome.ending:
            self._place(outcome.ending.founders)

    def open_founders(self) -> NDArray[np.bool_]:
        return np.isin(self.arrays["standing"], [STANDINGS.index(standing) for standing in OPEN])

    def _hear(self, answer: Answer) -> None:
        f, estimate = self.founders[answer.founder], answer.estimate
        if answer.fact is Fact.REVIEW:
            logs, asked, at = "log_review_weeks", "review_asked", (f, self.gatekeepers[answer.gatekeeper])
        else:
            logs, asked, at = "log_money", "money_asked", (f, MONEY.index(answer.fact))
        if answer.fact is Fact.CASH:  # kept as cash at week 0
            estimate += answer.week * float(np.exp(self.arrays["log_money"][f, MONEY.index(Fact.BURN)]))
        self.arrays[asked][at] += 1
        # The precision-weighted mean, in which the briefing counts as a fraction of an answer.
        answers = self.arrays[asked][at] + (ANSWER_SIGMA[answer.fact] / BRIEFING_SIGMA[answer.fact]) ** 2
        self.arrays[logs][at] += (np.log(estimate) - self.arrays[logs][at]) / answers

    def _watch(self, stepped: Stepped) -> None:
        for event in stepped.events:
            f = self.founders[event.founder]
            if event.kind is EventKind.FINISHED:
                self.arrays["log_review_weeks"][f, self.gatekeepers[event.gatekeeper]] = np.log(event.amount)
                self.arrays["reviews_finished"][f] += 1
            elif event.kind is EventKind.CLOSED:
                self.arrays["log_money"][f, MONEY.index(Fact.ROUND)] = np.log(event.amount)

    def _see(self, board: Board) -> None:
        self._place(board.founders)
        self.arrays["activity"][:] = [ACTIVITIES.index(place.activity) for place in board.gatekeepers]
        self.arrays["activity_founder"][:] = [self.founders.get(place.founder, -1) for place in board.gatekeepers]
        self.arrays["activity_since"][:] = [place.since for place in board.gatekeepers]
        self.arrays["mode"][:] = [MODES.index(place.mode) for place in board.gatekeepers]
        self.arrays["next_founder"][:] = [
            self.founders[place.queue[0]] if place.queue else -1 for place in board.gatekeepers
        ]

    def _place(self, places: tuple[FounderPlace, ...]) -> None:
        self.arrays["standing"][:] = [STANDINGS.index(place.standing) for place in places]
        self.arrays["since"][:] = [place.since for place in places]


@cache
def _messages(size: int) -> tuple[str, ...]:
    """In the order of `TypedEnv.action_masks`. "See this founder next" and "hold" can express any schedule."""
    founders, gatekeepers = FOUNDER_NAMES[:size], GATEKEEPER_NAMES[:size]
    commands: list[Command] = [*_TIME]
    commands += [Drop((founder,)) for founder in founders]
    commands += [Ask(founder, fact) for founder in founders for fact in MONEY]
    commands += [Ask(founder, Fact.REVIEW, gatekeeper) for founder in founders for gatekeeper in gatekeepers]
    commands += [Queue(gatekeeper, Mode.STRICT, (founder,)) for founder in founders for gatekeeper in gatekeepers]
    commands += [Queue(gatekeeper, mode) for mode in (Mode.HOLD, Mode.CLEAR) for gatekeeper in gatekeepers]
    return tuple(map(spell, commands))


class TypedEnv(StreamEnv[Observation, np.int64]):
    """Action `a` sends `actions[a]` through the chat. A masked action does nothing."""

    def __init__(self, size: int = 6, **settings: Any) -> None:
        super().__init__(size, **settings)
        self.actions = _messages(size)
        self.action_space = Discrete(len(self.actions))
        self.observation_space = observation_space(size)
        self._tracker: ObservationTracker | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        self._open(seed, options)
        outcome = self.game.send("@chat briefing\n@chat board").outcome
        assert isinstance(outcome.effects[0], Briefing)
        self._tracker = ObservationTracker(outcome.effects[0])
        self._tracker.learn(outcome)
        return self._tracker.observation(), {"action_mask": self.action_masks().view(np.int8)}

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self.action_space.contains(action):
            raise BadInput(f"An action is a whole number from 0 to {len(self.actions) - 1}, not {action!r}.")
        reply, reward, info = self._play(f"{self.actions[action]}\n@chat board")
        self._known.learn(reply.outcome)
        info["action_mask"] = self.action_masks().view(np.int8)  # the type that `Discrete.sample` takes
        return self._known.observation(), reward, reply.game_over, False, info

    def action_masks(self) -> NDArray[np.bool_]:
        """True for each action that the rules would obey and that names something still to come."""
        known, is_open = self._known.arrays, self._known.open_founders()
        finished = known["reviews_finished"]
        started = finished + (known["standing"] == STANDINGS.index(Standing.IN_REVIEW))
        may_ask = is_open & (known["questions_left"][0] > 0)
        parts = [
            np.ones(len(_TIME), bool),
            is_open,
            np.repeat(may_ask, len(MONEY)),
            may_ask[:, None] & (known["route"] >= finished[:, None]),
            is_open[:, None] & (known["route"] >= started[:, None]),
            known["mode"] != MODES.index(Mode.HOLD),
            known["mode"] != MODES.index(Mode.CLEAR),
        ]
        return np.concatenate(parts, axis=None)

    def copy(self) -> Self:
        twin = super().copy()
        twin._tracker = self._tracker and self._tracker.copy()
        return twin

    @property
    def _known(self) -> ObservationTracker:
        if self._tracker is None:
            raise ResetNeeded("Call reset() first.")
        return self._tracker
