"""A game week by week: where it stood, who was picked or dropped, and which turn gave that order."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.log import Turn
from planproof_core.gauntlet.orders import Drop, Mode, Queue
from planproof_core.gauntlet.outcome import FounderPlace, Queued, Stepped
from planproof_core.gauntlet.proof import Booking, Proof, orders_for
from planproof_core.gauntlet.scheduling.problem import Position, position_of
from planproof_core.gauntlet.simulation import NOBODY, Desk


class Reason(Enum):
    """Why a free gatekeeper did what it did."""

    FCFS = "first come, first served"
    LIST_USED_UP = "its list was used up"
    UNLISTED = "nobody on its loose list was waiting"
    LOOSE = "loose queue"
    STRICT = "strict queue"
    HOLD = "on hold"


@dataclass(frozen=True, slots=True)
class Choice:
    """What a free gatekeeper did in a week in which somebody was waiting for it."""

    gatekeeper: str
    review: Booking | None  # None: it idled
    awaited: str  # the founder for whom a strict queue made it idle
    reason: Reason
    turn: int | None  # that gave its standing order

    @property
    def action(self) -> str:
        if self.review:
            return f"started {self.review.founder}"
        return f"idled for {self.awaited}" if self.awaited else "idled"


@dataclass(frozen=True, slots=True)
class Week:
    position: Position  # at its start, before its drops
    drops: dict[str, int | None]  # each founder, and the turn that dropped them
    choices: tuple[Choice, ...]

    @property
    def reviews(self) -> list[Booking]:
        return [choice.review for choice in self.choices if choice.review]


@dataclass(frozen=True, slots=True)
class History:
    instance: Instance
    weeks: tuple[Week, ...]  # every week at whose start a founder was open
    ends: tuple[FounderPlace, ...]
    npv: int

    @property
    def reviews(self) -> list[Booking]:
        return [review for week in self.weeks for review in week.reviews]


def history_of(instance: Instance, turns: Iterable[Turn]) -> History:
    """`turns` are those of a game that has ended, with their outcomes."""
    recorder = _Recorder(instance)
    for turn in turns:
        for effect in turn.outcome.effects if turn.outcome else ():
            match effect:
                case Queued(order) | (Drop() as order):
                    recorder.obey(order, turn.sequence)
                case Stepped(from_week, to_week):
                    for _ in range(from_week, to_week):
                        recorder.step()
    return recorder.history()


@lru_cache(maxsize=16)
def optimal_history(instance: Instance, proof: Proof) -> History:
    recorder = _Recorder(instance)
    for order in orders_for(instance.founder_index, proof.schedule):
        recorder.obey(order, None)
    while not recorder.desk.over:
        recorder.step()
    return recorder.history()


class _Recorder:
    def __init__(self, instance: Instance) -> None:
        self.desk = Desk(instance)
        self._weeks: list[Week] = []
        self._position = position_of(self.desk)
        self._drops: dict[str, int | None] = {}
        self._orders: dict[int, tuple[Mode, int | None]] = {}

    def obey(self, order: Queue | Drop, turn: int | None) -> None:
        self.desk.obey(order)
        if isinstance(order, Drop):
            self._drops |= dict.fromkeys(order.founders, turn)
        else:
            self._orders |= dict.fromkeys(self.desk.named_gatekeepers(order.gatekeeper), (order.mode, turn))

    def step(self) -> None:
        desk = self.desk
        free = (g for g, line in enumerate(desk.waiting) if line and desk.reviewing[g] == NOBODY)
        self._weeks.append(Week(self._position, self._drops, tuple(map(self._choice, free))))
        desk.step(1)
        self._position, self._drops = position_of(desk), {}

    def history(self) -> History:
        # A game that a drop ends has a last week that is never stepped.
        last = [Week(self._position, self._drops, ())] if self._drops else []
        return History(self.desk.instance, (*self._weeks, *last), self.desk.founder_places(), self.desk.npv())

    def _choice(self, g: int) -> Choice:
        desk, founders = self.desk, self.desk.instance.founders
        gatekeeper, f, mode = desk.instance.gatekeepers[g], desk.pick(g), desk.mode[g]
        ordered, turn = self._orders.get(g, (Mode.CLEAR, None))
        if mode is Mode.CLEAR:
            reason = Reason.FCFS if ordered is Mode.CLEAR else Reason.LIST_USED_UP
        elif mode is Mode.LOOSE:
            reason = Reason.LOOSE if f in desk.queue[g] else Reason.UNLISTED
        else:
            reason = Reason.STRICT if mode is Mode.STRICT else Reason.HOLD
        if f == NOBODY:
            return Choice(gatekeeper, None, founders[desk.queue[g][0]].name if desk.queue[g] else "", reason, turn)
        end = desk.week + founders[f].route[desk.finished[f]].weeks
        return Choice(gatekeeper, Booking(founders[f].name, gatekeeper, desk.week, end), "", reason, turn)
