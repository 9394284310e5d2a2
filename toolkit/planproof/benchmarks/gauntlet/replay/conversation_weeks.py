"""In which weeks of a game each step of a model's conversation fell.

A conversation does not record that, since a program of the model's may play any number of turns. So a step is taken
to have reached the latest turn whose reply came back to it, or that it sent with a plain `chat` command.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from planproof.benchmarks.gauntlet.replay.page_content import ShownTurn

_LINE_END = re.compile(r'[\r\n"]|\\n')  # some agents wrap a command's output in JSON
_CHAT_COMMAND = re.compile(r"""\bchat\s+(['"])(@.{0,4000}?)\1""", re.DOTALL)
_WEEK = re.compile(r"\bweek \d", re.IGNORECASE)


class Step(Protocol):
    cut: str

    def texts(self, *kinds: str) -> list[str]: ...


def weeks_of(steps: Iterable[Step], turns: Sequence[ShownTurn]) -> Iterator[tuple[int, int]]:
    """The week in which each step began, and that in which it left the game."""
    first_said: dict[str, int] = {}  # each line that names a week, and how many turns it took to be said
    for count, turn in enumerate(turns, 1):
        for line in filter(_WEEK.search, _LINE_END.split(turn.reply)):
            first_said.setdefault(line.strip(), count)
    weeks, played = [0, *(turn.end for turn in turns)], 0
    for step in steps:
        start = weeks[played]
        for _, message in _CHAT_COMMAND.findall("\n".join(step.texts("command"))):
            if not step.cut and played < len(turns) and message == turns[played].message:
                played += 1
        for line in _LINE_END.split("\n".join(step.texts("told", "output"))):
            played = max(played, first_said.get(line.strip(), 0))
        yield start, weeks[played]
