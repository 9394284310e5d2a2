"""Who leads. A leaderboard ranks every agent on one benchmark's public tasks, or on its secret ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from planproof.harness.benchmark import AnyBenchmark
from planproof.harness.intervals import Estimate
from planproof.report.comparison import Comparison
from planproof.report.entries import Entry, by_task, grouped, labels_of
from planproof.report.leaderboard_rows import LeaderboardRow, row_of

_NEARLY_ALL = 0.9  # of a suite's tasks: a run that attempted them all is ranked if errors left it so many


@dataclass(frozen=True, eq=False)
class Rank:
    """One agent on a leaderboard."""

    label: str
    traits: list[str]  # what is recorded of it, and whatever else the agents differ in
    entry: Entry
    row: LeaderboardRow
    apart: str  # why it is listed after the others and cannot lead, if so

    @property
    def score(self) -> Estimate:
        assert self.row.scores is not None
        return self.row.scores.score


@dataclass(frozen=True)
class Leaderboard:
    benchmark: AnyBenchmark
    visibility: str
    ranks: list[Rank]  # by score, then those that are ranked apart, then those that have no score
    pairs: list[Comparison]  # every two that share a task
    tasks: int  # that any of them has a score on
    leader: Rank | None
    rivals: list[tuple[Rank, Comparison]]  # the leader against each ranked agent that shares a task, the nearest first

    @property
    def scored(self) -> list[Rank]:
        return [rank for rank in self.ranks if rank.row.scores]

    @property
    def ranked(self) -> list[Rank]:
        return [rank for rank in self.ranks if not rank.apart]

    @property
    def decided(self) -> bool:
        """Whether the leader is shown to be better than every other ranked agent."""
        return 0 < sum(pair.judged.verdict == "better" for _, pair in self.rivals) == len(self.ranked) - 1

    @property
    def suites(self) -> list[str]:
        return sorted({suite for rank in self.ranks for suite in rank.row.suites})

    @property
    def shared_conditions(self) -> list[str]:
        every = [rank.row.key.conditions.phrases for rank in self.ranks]
        return [phrase for phrase in every[0] if all(phrase in phrases for phrases in every)]

    @property
    def names_tasks(self) -> bool:
        """Whether its rows name their tasks, which those of a shareable report do not."""
        return any(rank.row.by_task for rank in self.ranks)

    def number_of(self, entry: Entry) -> int:
        """The entry's place in `ranks`, counting from 1."""
        return next(number for number, rank in enumerate(self.ranks, 1) if rank.entry is entry)


def leaderboards_of(entries: Sequence[Entry], benchmarks: Sequence[AnyBenchmark]) -> list[Leaderboard]:
    """In the benchmarks' order, with secret tasks before public ones."""

    def position(entry: Entry) -> tuple[int, bool, int]:
        conditions, names = entry.key.conditions, [benchmark.name for benchmark in benchmarks]
        return names.index(conditions.benchmark), conditions.visibility != "secret", conditions.rules_version or 0

    return [_leaderboard(benchmarks[key[0]], own) for key, own in sorted(grouped(entries, position).items())]


def _leaderboard(benchmark: AnyBenchmark, entries: Sequence[Entry]) -> Leaderboard:
    ranks, keys, rows = [], [entry.key for entry in entries], [row_of(entry) for entry in entries]
    shares = [_coverage(entry, entries) for entry in entries]
    fullest = max((share for share, row in zip(shares, rows, strict=True) if row.scores and not row.exposed), default=0)
    for label, entry, row, share in zip(labels_of(keys), entries, rows, shares, strict=True):
        shown = {*row.key.details, *row.key.unlike(keys)}
        apart = "it was not isolated" if row.exposed else "its run is partial" if share < fullest else ""
        ranks.append(Rank(label, [trait for trait in row.key.traits if trait in shown], entry, row, apart))
    ranks.sort(key=_order)
    pairs = [Comparison(one.entry, other.entry) for one, other in combinations(ranks, 2)]
    pairs = [pair.swapped() if pair.swapped().measures_planner else pair for pair in pairs]
    pairs = [pair for pair in pairs if pair.judged.difference]
    # Scores on different tasks do not rank agents, so the leader is the one that the fewest beat on shared tasks.
    ranked = {rank.row.key: rank for rank in ranks if rank.row.scores and not rank.apart}
    among = [pair for pair in pairs if pair.first.key in ranked and pair.second.key in ranked and pair.judged.gap]
    behind = [(pair.second if pair.judged.gap > 0 else pair.first).key for pair in among]
    leader = ranked.pop(min(ranked, key=behind.count)) if ranked else None
    rivals = [(rank, Comparison(leader.entry, rank.entry)) for rank in ranked.values()] if leader else []
    rivals = [(rank, pair) for rank, pair in rivals if pair.judged.difference]
    rivals.sort(key=lambda rival: (rival[1].judged.verdict == "better", rival[1].judged.gap))
    tasks = len(by_task(trial for entry in entries for trial in entry.graded))
    return Leaderboard(benchmark, keys[0].conditions.visibility, ranks, pairs, tasks, leader, rivals)


def _coverage(entry: Entry, entries: Sequence[Entry]) -> float:
    """Its share of the suite that holds most of its scores. Of several it is the largest, whoever played that one."""
    scored, attempted = by_task(entry.graded).keys(), entry.tallies.keys()
    players = {suite: each for each in (*entries, entry) for suite, tasks in each.suites.items() if tasks & attempted}
    fits = [(len(each.suites[suite] & scored), each.size_of(suite)) for suite, each in players.items()]
    count, size = max(fits, default=(1, 1))
    return 1 if count / size >= _NEARLY_ALL and count + entry.lost >= size else count / size


def _order(rank: Rank) -> tuple[object, ...]:
    scores = rank.row.scores
    figures = (-scores.score.value, -scores.pass_rate.value) if scores else ()
    return not scores, bool(rank.apart), figures, rank.label
