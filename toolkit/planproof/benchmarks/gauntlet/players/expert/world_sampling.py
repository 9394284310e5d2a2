"""Worlds drawn from the posterior: every hidden number, given the evidence and the game's priors.

Each founder is independent of the rest. Their numbers are first drawn one by one, and the draws are then resampled by
the two priors that tie them together (runway to work, and burn to round). A game file's priors may be wrong, so they
never rule out what the evidence insists on.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from planproof.benchmarks.gauntlet.players.evidence import EXACT, Evidence, FounderEvidence
from planproof_core.gauntlet import limits
from planproof_core.gauntlet.terms import Priors

Floats = NDArray[np.float64]

_DRAWS_A_WORLD = 4
_REACH = 4  # σ: lengths further than this from the estimate are not considered
_MOST_LENGTHS = 32
_RUNWAY_CELLS = 128
_GRID = np.linspace(0, 1, _RUNWAY_CELLS + 1)
_DOUBT = 1e-4  # the weight of a draw that a prior calls impossible
_TOO_LONG = limits.RUNWAY_WEEKS + 1  # no review of this length can end in time, so longer ones need not be told apart


@dataclass(frozen=True)
class Worlds:
    """One row a world. Whole weeks are held as floats."""

    weeks: Floats  # by review
    round: Floats  # by founder, as are the rest
    burn: Floats
    runway: Floats

    @classmethod
    def blank(cls, evidence: Evidence, count: int) -> "Worlds":
        rounds, burns, runways = np.ones((3, count, len(evidence.names)))
        return cls(weeks=np.ones((count, evidence.first[-1])), round=rounds, burn=burns, runway=runways)


def outlived(worlds: Worlds, evidence: Evidence) -> NDArray[np.bool_]:
    """By founder: whether the weeks gone by rule out one of their worlds. If they rule out none, they teach nothing."""
    ruled_out = worlds.runway.min(axis=0) < [record.least_runway for record in evidence.records]
    for review, since in evidence.running().items():
        ruled_out[evidence.founder_of[review]] |= since + worlds.weeks[:, review].min() <= evidence.week
    return np.asarray(ruled_out)


def redraw(worlds: Worlds, evidence: Evidence, founders: Iterable[int], random: np.random.Generator) -> None:
    """Replace these founders' columns with fresh draws."""
    priors, count = evidence.terms.priors or Priors(), len(worlds.round)
    draws = count * _DRAWS_A_WORLD
    for f in founders:
        record = evidence.records[f]
        weeks = _lengths(record, evidence.week, priors, draws, random)
        work = weeks.sum(axis=0)
        if evidence.terms.noise:
            runway, burn = _runways_and_burns(record, work, priors, random)
        else:
            briefed = record.briefed
            runway, burn = np.full(draws, briefed.cash // briefed.burn), np.full(draws, briefed.burn)
        rounds = _rounds(record, priors, draws, random)
        weights = _runway_prior(runway, work, priors) * _burn_prior(burn * work / rounds, priors)
        chosen = random.permutation(_spread_over(weights, count, random))
        worlds.weeks[:, evidence.first[f] : evidence.first[f + 1]] = weeks[:, chosen].T
        worlds.round[:, f], worlds.burn[:, f], worlds.runway[:, f] = rounds[chosen], burn[chosen], runway[chosen]


def _spread_over(weights: Floats, count: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Indices in proportion to their weights, evenly spaced: less noisy than independent draws."""
    rising = weights.cumsum()
    marks: Floats = (np.arange(count) + random.uniform(0.01, 0.99)) / count * rising[-1]
    return np.searchsorted(rising, marks)


def _lengths(record: FounderEvidence, week: int, priors: Priors, draws: int, random: np.random.Generator) -> Floats:
    """One row a review."""
    lengths = np.empty((len(record.reviews), draws))
    finished = len(record.lengths)
    lengths[:finished] = np.array(record.lengths)[:, None]
    if finished == len(record.reviews):
        return lengths
    log, precision = np.array([(review.log, review.precision) for review in record.reviews[finished:]]).T[:, :, None]
    least = np.ones_like(log)
    if record.running_since is not None:
        least[0] = week - record.running_since + 1
    reach = np.exp(_REACH / np.sqrt(precision))
    low = np.clip(np.floor(np.exp(log) / reach), least, _TOO_LONG)
    high = np.clip(np.ceil(np.maximum(np.exp(log), least) * reach), low, _TOO_LONG)
    uniform = np.zeros_like(log, dtype=bool)
    if priors.review_weeks_low is not None and priors.review_weeks_high is not None:
        inner = np.maximum(low, priors.review_weeks_low), np.minimum(high, priors.review_weeks_high)
        uniform = (inner[0] <= inner[1]) & (precision < EXACT**-1)
        low, high = np.where(uniform, inner[0], low), np.where(uniform, inner[1], high)
    steps = np.arange(int(np.clip((high - low).max() + 1, 2, _MOST_LENGTHS)))
    values = np.maximum(low + steps, np.rint(low * (high / low) ** (steps / steps[-1])))
    values = np.where(high - low < len(steps), low + steps, values)
    fit = np.where(values <= high, -0.5 * precision * (np.log(values) - log) ** 2, -np.inf)
    chance = (
        np.exp(fit - fit.max(axis=1, keepdims=True))
        * np.diff(values, append=values[:, -1:] + 1)
        / np.where(uniform, 1, values)
    )
    rising = chance.cumsum(axis=1)
    marks = random.random((len(values), draws)) * rising[:, -1:]
    picks = sum((marks > rising[:, step, None] for step in steps[:-1]), np.zeros(marks.shape, np.int8))
    lengths[finished:] = values.ravel()[picks + len(steps) * np.arange(len(values))[:, None]]
    return lengths


def _runways_and_burns(
    record: FounderEvidence, work: Floats, priors: Priors, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """Given cash ÷ burn, each sighting of the cash left is a sighting of the burn. So only that ratio needs a grid."""
    weeks, logs, precisions = np.array([(week, c.log, c.precision) for week, c in record.cash.items()]).T[:, :, None]
    precision = precisions.sum() + record.burn.precision
    origin = record.least_runway - 1  # the grid is finest near it, where a week matters most
    low, high = 1.0, float(record.most_runway + 1 - origin)
    while True:
        edges = low * (high / low) ** _GRID
        ratios = origin + (edges[1:] + edges[:-1]) / 2
        surprises = logs - np.log(ratios - weeks) - record.burn.log
        shifts = (precisions * surprises).sum(axis=0) / precision
        fit = -0.5 * ((precisions * (surprises - shifts) ** 2).sum(axis=0) + record.burn.precision * shifts**2)
        if priors.runway_factor_low is None or priors.runway_factor_high is None:
            fit -= np.log(ratios)
        else:
            shortest, longest = work.min() * priors.runway_factor_low - 1, work.max() * priors.runway_factor_high + 1
            fit += np.where((origin + edges[1:] < shortest) | (origin + edges[:-1] > longest), math.log(_DOUBT), 0)
        likely = np.flatnonzero(fit > fit.max() - 8)
        if likely[-1] - likely[0] > _RUNWAY_CELLS // 3 or high - low < 1:
            break
        low, high = edges[max(likely[0] - 1, 0)], edges[min(likely[-1] + 2, _RUNWAY_CELLS)]
    cells = _spread_over(np.exp(fit - fit.max()) * np.diff(edges), len(work), random)
    runways = np.floor(origin + edges[cells] + np.diff(edges)[cells] * random.random(len(work)))
    burns = np.exp(record.burn.log + shifts[cells] + random.standard_normal(len(work)) / math.sqrt(precision))
    return np.clip(runways, record.least_runway, record.most_runway), np.clip(burns, 1, limits.DOLLARS)


def _rounds(record: FounderEvidence, priors: Priors, draws: int, random: np.random.Generator) -> Floats:
    precision, weighted = record.round.precision, record.round.weighted
    if priors.round_median is not None and priors.round_sigma is not None:
        prior = min(max(priors.round_sigma, 0.01), 100) ** -2
        surprise = abs(record.round.log - math.log(priors.round_median)) / math.sqrt(1 / prior + 1 / precision)
        if surprise < _REACH:
            precision, weighted = precision + prior, weighted + prior * math.log(priors.round_median)
    rounds = np.exp(weighted / precision + random.standard_normal(draws) / math.sqrt(precision))
    return np.clip(rounds, 1, limits.DOLLARS)


def _runway_prior(runway: Floats, work: Floats, priors: Priors) -> Floats:
    """The chance that work × a uniform factor rounds down to this runway."""
    if priors.runway_factor_low is None or priors.runway_factor_high is None:
        return np.ones_like(work)
    low, high = min(priors.runway_factor_low, _TOO_LONG), min(priors.runway_factor_high, _TOO_LONG)
    width = work * max(high - low, EXACT)
    above = runway - work * low
    return np.clip((above + 1) / width, 0, 1) - np.clip(above / width, 0, 1) + _DOUBT / np.maximum(width, 1)


def _burn_prior(share: Floats, priors: Priors) -> Floats:
    """Burns were drawn evenly in their logarithm, and the prior is even in the share itself."""
    if priors.burn_share_low is None or priors.burn_share_high is None:
        return np.ones_like(share)
    inside = (priors.burn_share_low <= share) & (share <= priors.burn_share_high)
    return np.where(inside, share / max(min(priors.burn_share_high, 1), EXACT), _DOUBT)
