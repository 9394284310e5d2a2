"""Who leads. A contest is every agent on one benchmark's public tasks, or on its secret ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.intervals import Estimate
from planproof.harness.judgement import Judgement, judge
from planproof.report.entries import Entrant, Entry, attempted_by_both, by_task, grouped, labels_of, unlike
from planproof.report.leaderboard import LeaderboardRow, row_of
from planproof.report.pairs import Pair, paired


@dataclass(frozen=True)
class Placing:
    """One agent in a contest."""

    label: str
    traits: list[str]  # its settings, and whatever else the contest's agents differ in
    row: LeaderboardRow

    @property
    def score(self) -> Estimate:
        assert self.row.scores is not None
        return self.row.scores.score


@dataclass(frozen=True)
class Contest:
    benchmark: AnyBenchmark
    visibility: str
    places: list[Placing]  # the highest score first, and last those that have none
    pairs: list[Pair]
    tasks: int  # that any of them has a score on
    leader: Placing | None
    rivals: list[tuple[Placing, Judgement]]  # the leader against each that shares a task with it, the nearest first

    @property
    def scored(self) -> list[Placing]:
        return [place for place in self.places if place.row.scores]

    @property
    def same_tasks(self) -> bool:
        return all(place.row.scores.tasks == self.tasks for place in self.places if place.row.scores)

    @property
    def decided(self) -> bool:
        """Whether the leader is shown to be better than every other agent."""
        beaten = sum(judged.verdict == "better" for _, judged in self.rivals)
        return 0 < beaten == len(self.places) - 1

    @property
    def suites(self) -> list[str]:
        return sorted({suite for place in self.places for suite in place.row.suites})

    @property
    def shared_conditions(self) -> list[str]:
        every = [place.row.entrant.conditions.phrases for place in self.places]
        return [phrase for phrase in every[0] if all(phrase in phrases for phrases in every)]

    def number_of(self, entrant: Entrant) -> int:
        """From 1, in the order of `places`."""
        return next(number for number, place in enumerate(self.places, 1) if place.row.entrant == entrant)


def contests_of(entries: Sequence[Entry], benchmarks: Sequence[AnyBenchmark]) -> list[Contest]:
    """In the benchmarks' order, with secret tasks before public ones."""

    def field(entry: Entry) -> tuple[int, bool, int]:
        conditions = entry.entrant.conditions
        position = [benchmark.name for benchmark in benchmarks].index(conditions.benchmark)
        return position, conditions.visibility != "secret", conditions.rules_version or 0

    return [_contest(benchmarks[key[0]], own) for key, own in sorted(grouped(entries, field).items())]


def _contest(benchmark: AnyBenchmark, unranked: Sequence[Entry]) -> Contest:
    ranked = sorted(((entry, row_of(entry)) for entry in unranked), key=lambda both: _rank(both[1]))
    entries, entrants = [entry for entry, _ in ranked], [entry.entrant for entry, _ in ranked]
    places = [
        Placing(label, _traits(row.entrant, entrants), row)
        for label, (_, row) in zip(labels_of(entrants), ranked, strict=True)
    ]
    pairs, leader, rivals = paired(entries), None, []
    if places[0].row.scores:
        # Scores on different tasks do not rank agents, so the leader is the one that the fewest beat on shared tasks.
        behind = [pair.second if pair.score.value > 0 else pair.first for pair in pairs if pair.score.value]
        first = min(range(sum(bool(entry.graded) for entry in entries)), key=lambda i: behind.count(entrants[i]))
        leader = places[first]
        for place, entry in zip(places, entries, strict=True):
            if place is not leader and (judged := judge(attempted_by_both(entry, entries[first]))).difference:
                rivals.append((place, judged))
        rivals.sort(key=lambda rival: (rival[1].verdict == "better", rival[1].difference and rival[1].difference.value))
    tasks = len(by_task(trial for entry in entries for trial in entry.graded))
    return Contest(benchmark, entrants[0].conditions.visibility, places, pairs, tasks, leader, rivals)


def _traits(entrant: Entrant, field: Sequence[Entrant]) -> list[str]:
    differing = unlike(entrant, field)
    return [trait for trait in entrant.traits if trait in differing or trait in entrant.spelt_settings]


def _rank(row: LeaderboardRow) -> tuple[object, ...]:
    entrant, scores = row.entrant, row.scores
    figures = (-scores.score.value, -scores.pass_rate.value) if scores else (1, 1)
    return *figures, entrant.agent, entrant.traits
