"""The simulation of a game: who waits where, whom each gatekeeper picks, and what a week does."""

from bisect import insort
from collections.abc import Iterable

from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.npv import founder_value
from planproof_core.gauntlet.orders import ALL, Drop, Mode, Queue
from planproof_core.gauntlet.outcome import (
    OPEN,
    Activity,
    Event,
    EventKind,
    FounderPlace,
    GatekeeperPlace,
    Standing,
)

NOBODY = -1
# Looking a member up on its enum costs more than the rest of a pick, and these are used for every review.
_WAITING, _IN_REVIEW = Standing.WAITING, Standing.IN_REVIEW
_STARTED, _FINISHED = EventKind.STARTED, EventKind.FINISHED
_CLEAR, _HOLD, _STRICT = Mode.CLEAR, Mode.HOLD, Mode.STRICT


class Desk:
    """The true state of one game. `f` and `g` index the instance's founders and gatekeepers.

    It trusts its caller: names are known and lists hold no repeats. Others may read its lists, never write them.
    """

    def __init__(self, instance: Instance) -> None:
        founders, gatekeepers = len(instance.founders), len(instance.gatekeepers)
        self.instance = instance
        self.week = 0
        self.open_count = founders
        self.standing = [_WAITING] * founders
        self.since = [0] * founders
        self.finished = [0] * founders  # how many reviews
        self.reviewing = [NOBODY] * gatekeepers
        self.busy_since = [0] * gatekeepers
        self.busy_until = [0] * gatekeepers
        self.mode = [_CLEAR] * gatekeepers
        self.queue: list[tuple[int, ...]] = [()] * gatekeepers  # only those who are still to be started there
        self.waiting: list[list[tuple[int, int]]] = [[] for _ in range(gatekeepers)]  # sorted (arrival, founder)
        for f, route in enumerate(instance.routes):
            self.waiting[route[0]].append((0, f))

    def copy(self) -> "Desk":
        twin = object.__new__(type(self))  # copy.copy takes several times as long
        vars(twin).update(vars(self))
        twin.standing, twin.since, twin.finished = self.standing[:], self.since[:], self.finished[:]
        twin.reviewing, twin.busy_since, twin.busy_until = self.reviewing[:], self.busy_since[:], self.busy_until[:]
        twin.mode, twin.queue, twin.waiting = self.mode[:], self.queue[:], [line[:] for line in self.waiting]
        return twin

    @property
    def over(self) -> bool:
        return not self.open_count

    def is_open(self, f: int) -> bool:
        return self.standing[f] in OPEN

    def will_see(self, f: int, g: int) -> bool:
        """Whether gatekeeper g has still to start on founder f."""
        standing = self.standing[f]
        return standing in OPEN and g in self.instance.routes[f][self.finished[f] + (standing is _IN_REVIEW) :]

    def npv(self) -> int:
        """The value of the founders who have ended."""
        rate = self.instance.hurdle_rate
        return sum(
            founder_value(founder.round, founder.burn, rate, week, standing is Standing.CLOSED)
            for founder, standing, week in zip(self.instance.founders, self.standing, self.since, strict=True)
            if standing not in OPEN
        )

    def named_gatekeepers(self, name: str) -> Iterable[int]:
        return range(len(self.mode)) if name == ALL else (self.instance.gatekeeper_index[name],)

    def obey(self, order: Queue | Drop) -> None:
        founders = [self.instance.founder_index[name] for name in order.founders]
        if isinstance(order, Drop):
            for f in filter(self.is_open, founders):
                self._end(f, Standing.DROPPED)
            return
        for g in self.named_gatekeepers(order.gatekeeper):
            self.queue[g] = tuple([f for f in founders if self.will_see(f, g)])
            self.mode[g] = order.mode if self.queue[g] or order.mode is _HOLD else _CLEAR

    def step(self, weeks: int | None, events: list[Event] | None = None, *, to_event: bool = False) -> None:
        """Move on by `weeks` (None: to the end), adding what happens to `events`. `to_event` stops at the first end.

        Picks can change only when a review or a founder ends, so the weeks between are skipped in one jump.
        """
        runways = self.instance.runways
        last = max(runways) if weeks is None else self.week + weeks
        counted = first_bust = 0
        while self.open_count and self.week < last:
            if counted != self.open_count:
                counted = self.open_count
                first_bust = min([runways[f] for f, standing in enumerate(self.standing) if standing in OPEN])
            self._start_reviews(events)
            self.week = min(last, first_bust, *filter(None, self.busy_until))
            self._finish_reviews(events)
            if self.week == first_bust:
                self._bust(events)
            if to_event:
                return

    def pick(self, g: int) -> int:
        """Whom a free gatekeeper starts this week, or NOBODY."""
        line, mode = self.waiting[g], self.mode[g]
        if not line or mode is _HOLD:
            return NOBODY
        if mode is not _CLEAR:
            here = [f for _, f in line]
            if mode is _STRICT:
                return self.queue[g][0] if self.queue[g][0] in here else NOBODY
            for f in self.queue[g]:
                if f in here:
                    return f
        return line[0][1]

    def founder_places(self) -> tuple[FounderPlace, ...]:
        rows = zip(self.instance.routes_by_name.values(), self.finished, self.standing, strict=True)
        routes_left = [route[finished:] if standing in OPEN else () for route, finished, standing in rows]
        return tuple(map(FounderPlace, self.instance.founder_index, self.standing, self.since, routes_left))

    def gatekeeper_places(self) -> tuple[GatekeeperPlace, ...]:
        name_of = [*self.instance.founder_index, ""].__getitem__  # NOBODY has the last
        places = []
        for g, name in enumerate(self.instance.gatekeepers):
            activity, f = self._activity(g)
            queue = tuple(map(name_of, self.queue[g]))
            places.append(GatekeeperPlace(name, activity, name_of(f), self.busy_since[g], self.mode[g], queue))
        return tuple(places)

    def _activity(self, g: int) -> tuple[Activity, int]:
        if self.reviewing[g] != NOBODY:
            return Activity.REVIEWING, self.reviewing[g]
        if (picked := self.pick(g)) != NOBODY:
            return Activity.READY, picked
        if self.mode[g] is _STRICT:
            return Activity.AWAITING, self.queue[g][0]
        return Activity.HELD if self.mode[g] is _HOLD else Activity.IDLE, NOBODY

    def _start_reviews(self, events: list[Event] | None) -> None:
        for g, line in enumerate(self.waiting):
            if not line or self.reviewing[g] != NOBODY or (f := self.pick(g)) == NOBODY:
                continue
            founder = self.instance.founders[f]
            review = founder.route[self.finished[f]]
            line.remove((self.since[f], f))
            if self.queue[g]:
                self._unlist(f, g)
            self.reviewing[g], self.busy_since[g], self.busy_until[g] = f, self.week, self.week + review.weeks
            self.standing[f], self.since[f] = _IN_REVIEW, self.week
            if events is not None:
                events.append(Event(_STARTED, self.week, founder.name, review.gatekeeper))

    def _finish_reviews(self, events: list[Event] | None) -> None:
        week = self.week
        for g, until in enumerate(self.busy_until):
            if until != week:
                continue
            f = self.reviewing[g]
            founder = self.instance.founders[f]
            if events is not None:
                gatekeeper = self.instance.gatekeepers[g]
                events.append(Event(_FINISHED, week, founder.name, gatekeeper, week - self.busy_since[g]))
            self.reviewing[g], self.busy_since[g], self.busy_until[g] = NOBODY, 0, 0
            self.finished[f] += 1
            if self.standing[f] is not _IN_REVIEW:
                continue
            if self.finished[f] < len(founder.route):
                self.standing[f], self.since[f] = _WAITING, week
                insort(self.waiting[self.instance.routes[f][self.finished[f]]], (week, f))
            else:
                self._end(f, Standing.CLOSED)
                if events is not None:
                    events.append(Event(EventKind.CLOSED, week, founder.name, "", founder.round))

    def _bust(self, events: list[Event] | None) -> None:
        for f, runway in enumerate(self.instance.runways):
            if runway <= self.week and self.is_open(f):
                self._end(f, Standing.BUST)
                if events is not None:
                    events.append(Event(EventKind.BUST, self.week, self.instance.founders[f].name))

    def _end(self, f: int, standing: Standing) -> None:
        route_left = self.instance.routes[f][self.finished[f] :]
        if self.standing[f] is _WAITING:
            self.waiting[route_left[0]].remove((self.since[f], f))
        for g in route_left:
            self._unlist(f, g)
        self.standing[f], self.since[f] = standing, self.week
        self.open_count -= 1

    def _unlist(self, f: int, g: int) -> None:
        queue = self.queue[g]
        if f in queue:
            at = queue.index(f)
            self.queue[g] = queue[:at] + queue[at + 1 :]
            if len(queue) == 1:
                self.mode[g] = _CLEAR


def play_out(instance: Instance, orders: Iterable[Queue | Drop], events: list[Event] | None = None) -> Desk:
    """The end of a game whose orders are all given at week 0."""
    desk = Desk(instance)
    for order in orders:
        desk.obey(order)
    desk.step(None, events)
    return desk
