"""Reads `--shard`, a worker's share of one run's trials, and checks that stored shards belong together."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from planproof.harness.identity import Identity, differences, identities
from planproof.harness.records import EndedTrial
from planproof_core.errors import BadInput, Conflict


@dataclass(frozen=True)
class Shard:
    index: int  # from 0
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    @staticmethod
    def parse(text: str) -> "Shard":
        if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)) or not int(match[2]):
            raise BadInput(f"--shard takes I/N, such as 0/4 for the first of four shards, not {text!r}.")
        index, count = map(int, match.groups())
        if index >= count:
            raise BadInput(f"--shard {index}/{count} is out of range: shards count from 0, so the last is {count - 1}.")
        return Shard(index, count)


def check_shards(trials: Sequence[EndedTrial]) -> None:
    """Raises if shards that would fit together as one run, under one name, are of different suites or agents."""
    sharded = [trial for trial in trials if trial.agent.shard and trial.conditions]
    held: dict[tuple[Identity, str, object, str], dict[str, EndedTrial]] = defaultdict(dict)
    for trial, identity in zip(sharded, identities(sharded), strict=True):
        count = trial.agent.shard.partition("/")[2]
        held[identity, trial.suite, trial.conditions, count].setdefault(trial.agent.shard, trial)
    # One benchmark of a suite may fall to few shards, so an agent's shards are counted over all its benchmarks.
    seen: dict[object, set[str]] = defaultdict(set)
    for (who, suite, _, count), shards in held.items():
        seen[_across_benchmarks(who), suite, count] |= shards.keys()
    for (one, ours), (other, theirs) in combinations(held.items(), 2):
        a, b = (seen[_across_benchmarks(who), suite, count] for who, suite, _, count in (one, other))
        if a is b:  # they differ in the instruction, or in a setting that is this benchmark's own
            a, b = set(ours), set(theirs)
        first, second = ours[min(ours)], theirs[min(theirs)]
        if one[0].name == other[0].name and one[2:] == other[2:] and a.isdisjoint(b):
            cause = "suites" if one[1] != other[1] else f"agents ({'; '.join(differences(one[0], other[0]))})"
            raise Conflict(
                f"Shard {first.agent.shard} in {first.folder.parent} and shard {second.agent.shard} in "
                f"{second.folder.parent} are not one run, since they are of different {cause}."
            )


def _across_benchmarks(who: Identity) -> object:
    return replace(who, instruction="", settings={k: v for k, v in who.settings.items() if k != "clock_seconds"})
