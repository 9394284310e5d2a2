"""All that a game's replay page shows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from planproof.benchmarks.gauntlet.replay.gantt import Gantt, codes_for, gantt_of
from planproof.benchmarks.gauntlet.replay.history import History
from planproof.benchmarks.gauntlet.replay.regret import Best, Regret, WorstWeek, explain_week
from planproof_chat.api import reply_text
from planproof_core.gauntlet.estimates import Estimates
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Turn, TurnKind
from planproof_core.gauntlet.outcome import Answer
from planproof_core.gauntlet.terms import Fact

_WORST_WEEKS = 3
_MOST_TICKS = 16
_MOST_NAMED = 5
_LOST = "(The transcript has lost this reply.)"
_NOTES = {
    TurnKind.MESSAGE: "",
    TurnKind.EXPIRY: "The clock had run out, so the game played out on the standing orders.",
    TurnKind.FINISH: "The agent had stopped, so the game played out on the standing orders.",
}
_LINE_END = re.compile(r'[\r\n"]|\\n')  # some agents wrap a command's output in JSON
_CHAT_COMMAND = re.compile(r"""\bchat\s+(['"])(@.{0,4000}?)\1""", re.DOTALL)
_WEEK = re.compile(r"\bweek \d", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ShownTurn:
    """A turn, sent in week `start`. It left the game in week `end`."""

    start: int
    end: int
    message: str | None
    reply: str
    refused: bool
    note: str


@dataclass(frozen=True, slots=True)
class Number:
    """A hidden number, and what the agent was told of it."""

    truth: int
    briefed: float
    answers: tuple[Answer, ...] = ()


@dataclass(frozen=True, slots=True)
class Numbers:
    founder: str
    round: Number
    burn: Number
    cash: Number
    runway: Number
    reviews: dict[str, Number]  # by gatekeeper


@dataclass(frozen=True)
class Replay:
    instance: Instance
    last_week: int
    horizon: int  # weeks that the charts show
    ticks: range
    played: Gantt
    optimal: Gantt
    codes: dict[str, str]
    best: Sequence[Best]
    worst_weeks: list[WorstWeek]
    happenings: list[list[str]]  # in each week, the last included
    turns: list[ShownTurn]
    numbers: list[Numbers]


def replay_of(
    turns: Sequence[Turn], said: Sequence[tuple[str, str]], history: History, optimal: History, best: Sequence[Best]
) -> Replay:
    """`said` has the messages and replies of the transcript, which may have lost some."""
    instance = history.instance
    last_week = max(end.since for end in history.ends)
    longest = max(len(history.weeks), len(optimal.weeks))
    # A runway far beyond both games' ends would squeeze the games into a corner.
    horizon = max(longest, min(max(instance.runways), 2 * longest)) + 1
    spacing = next(step for step in (1, 2, 5, 10, 20, 50, 100, 200) if horizon <= _MOST_TICKS * step)
    return Replay(
        instance=instance,
        last_week=last_week,
        horizon=horizon,
        ticks=range(0, horizon - spacing // 2, spacing),
        played=gantt_of(history),
        optimal=gantt_of(optimal),
        codes=codes_for(instance.gatekeepers),
        best=best,
        worst_weeks=[explain_week(week, history, best) for week in Regret.of(best).worst_weeks[:_WORST_WEEKS]],
        happenings=_happenings(history, last_week),
        turns=list(_shown_turns(turns, said)),
        numbers=_numbers(instance, turns),
    )


def _happenings(history: History, last_week: int) -> list[list[str]]:
    weeks: list[list[str]] = [[] for _ in range(last_week + 1)]
    ends = defaultdict(list)
    for end in history.ends:
        ends[end.since, end.standing.value].append(end.name)
    for (since, standing), names in ends.items():
        weeks[since].append(f"{len(names) if len(names) > _MOST_NAMED else ', '.join(names)} {standing}")
    for happened, week in zip(weeks, history.weeks, strict=False):
        happened += [f"{choice.gatekeeper} {choice.action}" for choice in week.choices]
    return weeks


def _shown_turns(turns: Sequence[Turn], said: Sequence[tuple[str, str]]) -> Iterator[ShownTurn]:
    week, replies = 0, _replies([turn for turn in turns if turn.message], said)
    for turn in turns:
        assert turn.outcome is not None
        text, reply = (turn.message.text, next(replies)) if turn.message else (None, "")
        yield ShownTurn(week, turn.outcome.week, text, reply, bool(turn.outcome.refusal), _NOTES[turn.kind])
        week = turn.outcome.week


def _replies(turns: Sequence[Turn], said: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Each turn's reply as it was stored, since that is what the agent saw.

    Where lines are lost, one is placed by its message. If that was sent several times, the reply must tell which.
    """
    messages = [turn.message.text for turn in turns if turn.message]
    stored = defaultdict(list)
    for message, reply in said:
        stored[message].append(reply)
    sent = Counter(messages)
    whole = {message: iter(own) for message, own in stored.items() if len(own) == sent[message]}
    for message, turn in zip(messages, turns, strict=True):
        assert turn.outcome is not None
        if message in whole:
            yield next(whole[message])
        else:
            yield reply if (reply := reply_text(turn.outcome)) in stored[message] else _LOST


def _numbers(instance: Instance, turns: Iterable[Turn]) -> list[Numbers]:
    answers: dict[tuple[str, Fact, str], tuple[Answer, ...]] = defaultdict(tuple)
    for turn in turns:
        for effect in turn.outcome.effects if turn.outcome else ():
            if isinstance(effect, Answer):
                answers[effect.founder, effect.fact, effect.gatekeeper] += (effect,)
    return [
        Numbers(
            founder=true.name,
            round=Number(true.round, told.round, answers[true.name, Fact.ROUND, ""]),
            burn=Number(true.burn, told.burn, answers[true.name, Fact.BURN, ""]),
            cash=Number(true.cash, told.cash, answers[true.name, Fact.CASH, ""]),
            runway=Number(true.runway, told.cash // told.burn),
            reviews={
                review.gatekeeper: Number(review.weeks, weeks, answers[true.name, Fact.REVIEW, review.gatekeeper])
                for review, weeks in zip(true.route, told.review_weeks, strict=True)
            },
        )
        for true, told in zip(instance.founders, Estimates(instance).briefed_founders, strict=True)
    ]


class Step(Protocol):
    cut: str

    def texts(self, *kinds: str) -> list[str]: ...


def weeks_of(steps: Iterable[Step], turns: Sequence[ShownTurn]) -> Iterator[tuple[int, int]]:
    """The week in which each step began, and that in which it left the game.

    A conversation does not record that, since a program of the model's may play any number of turns. So a step is taken
    to have reached the latest turn whose reply came back to it, or that it sent with a plain `chat` command.
    """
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
