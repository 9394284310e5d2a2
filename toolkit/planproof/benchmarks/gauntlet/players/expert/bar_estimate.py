"""Estimates the hidden bar in each sampled world, by simulating the fixed players who set it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from planproof.benchmarks.gauntlet.jit import compiled
from planproof.benchmarks.gauntlet.players.evidence import Evidence
from planproof.benchmarks.gauntlet.players.expert.simd import LANES, aligned, if_less, in_lanes, larger, load, store
from planproof.benchmarks.gauntlet.players.expert.world_sampling import Floats, Worlds
from planproof_core.gauntlet.bar import GAP_PARTS, biggest_first

_NEVER = 30_000  # weeks
_MOST_LOOSE_STEPS = 2e7  # past this, the loose lists take too long to play and the strict ones stand for them
_OPTIMUM_SHARE = 0.85  # of what the founders would be worth if nobody ever waited; a guess, which counts one part in 20


class _Games(NamedTuple):
    """The sampled worlds from week 0, as vectors. Times are in weeks."""

    first: NDArray[np.int64]  # by founder: their first review
    gatekeeper: NDArray[np.uint32]  # by review
    weeks: NDArray[np.int16]
    runway: NDArray[np.int16]
    free: NDArray[np.int16]  # by gatekeeper: when it is next free, in the block being played
    ends: NDArray[np.int16]  # by block and review: what a play writes


def values_at(week: Floats, closed: NDArray[np.bool_], worlds: Worlds, hurdle_rate: float) -> Floats:
    """What each founder is worth in each world, having ended in that week."""
    decay = max(np.log1p(hurdle_rate) / 52, 1e-12)
    weeks_burnt = np.expm1(-decay * week) / np.expm1(-decay)
    return np.asarray(closed * worlds.round * np.exp(-decay * week) - worlds.burn * weeks_burnt)


def bars(evidence: Evidence, worlds: Worlds) -> Floats:
    best = best_lists(evidence, worlds)
    work = np.add.reduceat(worlds.weeks, evidence.first[:-1], axis=1)
    alone = np.maximum(values_at(work, work <= worlds.runway, worlds, evidence.terms.hurdle_rate), 0).sum(axis=1)
    return np.asarray(best + np.maximum(_OPTIMUM_SHARE * alone - best, 0) / GAP_PARTS)


def best_lists(evidence: Evidence, worlds: Worlds) -> Floats:
    """The best NPV among the fixed players with a list. The one without, FCFS with no drops, is seldom the best."""
    names, count = evidence.names, len(worlds.round)
    briefed = [record.briefed.round for record in evidence.records]
    ranking = np.array([names.index(name) for name in biggest_first(names, briefed)])
    ends = aligned((count // LANES, evidence.first[-1]), np.int16)
    games = _Games(
        first=evidence.first,
        gatekeeper=evidence.gatekeeper_of,
        weeks=in_lanes(worlds.weeks, np.int16),
        runway=in_lanes(worlds.runway, np.int16),
        free=aligned((len(evidence.gatekeepers),), np.int16),
        ends=ends,
    )

    def values() -> Floats:
        close = ends[:, evidence.first[1:] - 1].transpose(0, 2, 1).reshape(count, -1)
        end = np.minimum(close, worlds.runway)
        return values_at(end, close <= worlds.runway, worlds, evidence.terms.hurdle_rate)[:, ranking]

    # Under a strict list nobody is delayed by those below them, so one play covers every number of drops.
    _play_strict(games, ranking)
    best = values().cumsum(axis=1).max(axis=1)
    horizon = int(worlds.runway.max())
    if horizon * ends.size / LANES * len(names) / 2 < _MOST_LOOSE_STEPS:
        for kept in range(2, len(names) + 1):
            _play_loose(games, ranking[:kept], horizon)
            best = np.maximum(best, values()[:, :kept].sum(axis=1))
    return np.asarray(best)


@compiled
def _play_strict(games: _Games, ranking: NDArray[np.int64]) -> None:
    first, gatekeeper, weeks, runway, free, ends = games
    for block in range(len(ends)):
        base = block * len(gatekeeper)
        for g in range(len(free)):
            store(free, g, 0)
        for f in ranking:
            bust = load(runway, block * (len(first) - 1) + f)
            ready = bust * 0
            for review in range(first[f], first[f + 1]):
                idle = load(free, gatekeeper[review])
                start = larger(idle, ready)
                ready = start + load(weeks, base + review)
                store(free, gatekeeper[review], if_less(start, bust, ready, larger(idle, bust)))
                store(ends, base + review, ready)


@compiled
def _play_loose(games: _Games, ranking: NDArray[np.int64], horizon: int) -> None:
    first, gatekeeper, weeks, runway, free, ends = games
    for block in range(len(ends)):
        base = block * len(gatekeeper)
        for g in range(len(free)):
            store(free, g, 0)
        for review in range(len(gatekeeper)):
            store(ends, base + review, _NEVER)
        for week in range(horizon):
            for f in ranking:
                bust = load(runway, block * (len(first) - 1) + f)
                ready = barred = if_less(bust, week + 1, _NEVER, bust * 0)
                for review in range(first[f], min(first[f + 1], first[f] + week + 1)):
                    idle, end = load(free, gatekeeper[review]), load(ends, base + review)
                    earliest = if_less(end, _NEVER, _NEVER, larger(larger(ready, idle), barred))
                    fresh = load(weeks, base + review) + week
                    ready = if_less(earliest, week + 1, fresh, end)
                    store(free, gatekeeper[review], if_less(earliest, week + 1, fresh, idle))
                    store(ends, base + review, ready)
