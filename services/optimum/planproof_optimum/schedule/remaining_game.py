"""Turns the rest of a game into a job shop, and converts between that shop's plans and bookings."""

from collections.abc import Iterable, Iterator

from planproof_core.errors import BadInput
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import Booking
from planproof_core.gauntlet.scheduling.problem import Position, Progress, Prospect, Timetable, shop_of


class RemainingGame:
    def __init__(self, instance: Instance, position: Position) -> None:
        _check(instance, position)
        self._instance, self._position = instance, position
        self._running = {booking.founder: booking for booking in position.running}
        busy_until = {instance.gatekeeper_index[booking.gatekeeper]: booking.end for booking in position.running}
        prospects = [self._prospect(progress) for progress in position.open]
        self.shop = shop_of(prospects, position.week, busy_until, instance.hurdle_rate)
        self.floor = position.settled + self.shop.all_dropped  # the game's NPV is this plus a plan's gain

    def schedule(self, plan: Timetable) -> tuple[Booking, ...]:
        """The kept founders' reviews, running ones included, in the order they start."""
        return tuple(sorted(self._bookings(plan), key=lambda booking: booking.start))

    def plan(self, schedule: Iterable[Booking]) -> Timetable:
        """Keeps the founders whose remaining reviews are all booked. It may not be feasible."""
        starts = {(booking.founder, booking.gatekeeper): booking.start for booking in schedule}
        names = self._instance.gatekeepers
        reviews = (
            [(progress.founder, names[step.gatekeeper]) for step in job.steps]
            for progress, job in zip(self._position.open, self.shop.jobs, strict=True)
        )
        return tuple(tuple(starts[r] for r in left) if all(r in starts for r in left) else None for left in reviews)

    def _prospect(self, progress: Progress) -> Prospect:
        f = self._instance.founder_index[progress.founder]
        founder, running = self._instance.founders[f], self._running.get(progress.founder)
        route = tuple(zip(self._instance.routes[f], (review.weeks for review in founder.route), strict=True))
        ready = running.end if running else self._position.week
        return Prospect(founder.round, founder.burn, founder.runway, ready, route[progress.started :])

    def _bookings(self, plan: Timetable) -> Iterator[Booking]:
        for progress, job, starts in zip(self._position.open, self.shop.jobs, plan, strict=True):
            if starts is None:
                continue
            if progress.founder in self._running:
                yield self._running[progress.founder]
            for step, start in zip(job.steps, starts, strict=True):
                gatekeeper = self._instance.gatekeepers[step.gatekeeper]
                yield Booking(progress.founder, gatekeeper, start=start, end=start + step.weeks)


def _check(instance: Instance, position: Position) -> None:
    week, running = position.week, position.running
    for what, names, known in (
        ("open founders", [progress.founder for progress in position.open], instance.founder_index),
        ("founders in review", [booking.founder for booking in running], instance.founder_index),
        ("busy gatekeepers", [booking.gatekeeper for booking in running], instance.gatekeeper_index),
    ):
        if len(set(names)) < len(names) or not set(names) <= known.keys():
            raise BadInput(f"The position's {what} must be of this game, and each named once.")
    if not 0 <= week <= max(instance.runways):
        raise BadInput(f"The position's week, {week}, is outside the game.")
    for booking in running:
        route = instance.founders[instance.founder_index[booking.founder]].route
        lengths = {review.gatekeeper: review.weeks for review in route}
        if (
            not 0 <= booking.start < week < booking.end
            or lengths.get(booking.gatekeeper) != booking.end - booking.start
        ):
            raise BadInput(f"{booking.founder}'s review at {booking.gatekeeper} cannot be running in week {week}.")
    reviewed_by = {booking.founder: booking.gatekeeper for booking in running}
    for progress in position.open:
        f, started = instance.founder_index[progress.founder], progress.started
        names_on_route = instance.routes_by_name[progress.founder]
        if progress.founder in reviewed_by:
            possible = started == names_on_route.index(reviewed_by[progress.founder]) + 1
        else:
            possible = 0 <= started < len(names_on_route)
        if not possible or instance.runways[f] <= week:
            raise BadInput(f"{progress.founder} cannot be open in week {week} with {started} reviews started.")
