"""One decision in every game of a batch, compiled. This is a second form of the rules: tests hold it to the sim."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from planproof.benchmarks.gauntlet.jit import compiled, inlined
from planproof.gym.dispatch import known_state
from planproof.gym.dispatch.hidden_state import HiddenState, answer, draw
from planproof.gym.dispatch.known_state import BUST, CLOSED, DROPPED, IN_REVIEW, Boards
from planproof.gym.dispatch.spaces import ASK, BURN, DROP, IDLE, REVIEW, ROUND, SEE, Array
from planproof_core.gauntlet.npv import founder_value

SKIP = -1  # in place of an action: the game stays as it is
_SCALE, _COARSE = 2**100, 2**84  # a discount's coarse part keeps 16 binary places


class Play(NamedTuple):
    """What a batch needs besides its boards and its truths."""

    discounts: Array  # from `discounts`
    briefing: Array  # room for one game's, by founder and fact
    actions: Array  # by game: those taken in its episode
    lengths: Array  # by game: how many


class Results(NamedTuple):
    """What a step gave, by game. Each array starts as zeros."""

    rewards: Array
    over: Array
    masked: Array
    npvs: Array


@lru_cache(maxsize=8)
def discounts(hurdle_rate: float, last_week: int) -> Array:
    """For a founder who ends in each week, the worth of a dollar raised and of a dollar burnt weekly.

    Each is split into a coarse part, whose product with dollars is exact in a double, and the rest. One double alone
    would round about one founder in a billion to another dollar than the sim's decimals do.
    """
    worths = [
        [founder_value(_SCALE, 0, hurdle_rate, week, True), founder_value(0, _SCALE, hurdle_rate, week, False)]
        for week in range(last_week + 1)
    ]
    return np.array([[[(x - x % _COARSE) / _SCALE, x % _COARSE / _SCALE] for x in pair] for pair in worths])


@compiled
def step(boards: Boards, hidden: HiddenState, play: Play, actions: Array, results: Results) -> None:
    """Take each game's action, which must be in range. A game that is over ignores it, and opens the next instead."""
    for i in range(len(actions)):
        turn, action = boards.turns[i], actions[i]
        if action == SKIP:
            continue
        if not turn.open:
            draw(hidden, i, boards.routes[i], play.briefing)
            known_state.brief(boards, i, play.briefing)
            play.lengths[i] = 0
        elif not boards.mask[i, action]:
            results.masked[i] = True
            continue
        else:
            play.actions[i, play.lengths[i]] = action
            play.lengths[i] += 1
            if not _act(boards, hidden, i, action):
                continue
        while not known_state.find_decision(boards, i):
            _next_week(boards, hidden, i)
        known_state.offer(boards, i)
        if not turn.open:
            results.over[i], results.npvs[i] = True, _npv(boards, hidden, play, i)
            results.rewards[i] = results.npvs[i] / turn.briefed_rounds


@inlined
def _act(boards: Boards, hidden: HiddenState, i: int, action: int) -> bool:
    """Returns whether the legal actions may have changed."""
    turn = boards.turns[i]
    if action == IDLE:
        known_state.idle(boards, i)
        return True
    f, column = divmod(action - 1, ASK + REVIEW + boards.places.shape[1])
    if column == SEE:
        hidden.busy_until[i, turn.deciding] = turn.week + hidden.facts[i, f, REVIEW + turn.deciding]
        known_state.start_review(boards, i, f)
    elif column == DROP:
        known_state.end(boards, i, f, DROPPED)
    else:
        known_state.hear(boards, i, f, column - ASK, answer(hidden, i, f, column - ASK, turn.week))
    return bool(column < ASK or not turn.questions_left)


@inlined
def _next_week(boards: Boards, hidden: HiddenState, i: int) -> None:
    """Reviews finish before anyone goes bust, so closing in the runway's week counts."""
    size, week = boards.places.shape[1], boards.turns[i].week + 1
    known_state.begin_week(boards, i, week)
    for g in range(size):
        if hidden.busy_until[i, g] == week:
            f = boards.reviewing[i, g]
            if known_state.finish_review(boards, i, g, hidden.facts[i, f, REVIEW + g]):
                known_state.close(boards, i, f, float(hidden.facts[i, f, ROUND]))
    for f in range(size):
        if hidden.runways[i, f] == week and boards.places[i, f].standing <= IN_REVIEW:
            known_state.end(boards, i, f, BUST)


@inlined
def _npv(boards: Boards, hidden: HiddenState, play: Play, i: int) -> int:
    npv = 0
    for f in range(boards.places.shape[1]):
        place = boards.places[i, f]
        raised = hidden.facts[i, f, ROUND] if place.standing == CLOSED else 0
        npv += value(raised, hidden.facts[i, f, BURN], play.discounts[place.since])
    return npv


@inlined
def value(raised: int, burn: int, worths: Array) -> int:
    """A founder's value in whole dollars, given the row of `discounts` for the week in which they ended."""
    coarse = raised * worths[0, 0] + burn * worths[1, 0]
    whole = math.floor(coarse)
    return int(whole + np.rint(coarse - whole + raised * worths[0, 1] + burn * worths[1, 1]))
