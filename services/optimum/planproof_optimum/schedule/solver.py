"""Proves optima within a time limit, and remembers them."""

import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from hashlib import sha256

from planproof_core.errors import BadInput, Fault
from planproof_core.gauntlet.instance import Instance
from planproof_core.gauntlet.proof import PROOF_SECONDS, Booking, Solution, Status, orders_for
from planproof_core.gauntlet.scheduling.budget import Budget, never
from planproof_core.gauntlet.scheduling.problem import Incumbent, Position, Shop, Timetable, position_of
from planproof_core.gauntlet.scheduling.search import search
from planproof_core.gauntlet.simulation import Desk, play_out
from planproof_optimum.schedule.remaining_game import RemainingGame

_SEARCH_SHARE = 0.95  # of the time; if no proof comes, the rest goes on a better bound


class ScheduleSolver:
    """Safe to share between threads. `stopped` is polled; once it is true, a call returns the best it has found."""

    def __init__(self, remembered: int = 4096) -> None:
        self._remembered = remembered
        self._found: OrderedDict[bytes, Incumbent] = OrderedDict()
        self._lock = threading.Lock()

    def solve(
        self,
        instance: Instance,
        seconds: float = PROOF_SECONDS,
        *,
        work: float = math.inf,
        stopped: Callable[[], bool] = never,
    ) -> Solution:
        solution = self.solve_from(instance, position_of(Desk(instance)), seconds, work=work, stopped=stopped)
        replayed = play_out(instance, orders_for(instance.founder_index, solution.schedule)).npv()
        if replayed != solution.npv:
            raise Fault(f"The schedule for {instance.name} was valued at {solution.npv}, but replays to {replayed}.")
        return solution

    def solve_from(
        self,
        instance: Instance,
        position: Position,
        seconds: float = PROOF_SECONDS,
        *,
        hint: Sequence[Booking] = (),
        ceiling: int | None = None,
        work: float = math.inf,
        stopped: Callable[[], bool] = never,
    ) -> Solution:
        """The highest final NPV of the whole game that can still be reached from `position`.

        `hint` is any schedule to start from, such as the week before's. `ceiling` is an NPV that the caller knows
        cannot be beaten, such as the week before's bound; a plan that reaches it needs no search.
        With a limit on `work`, as Budget counts it, and infinite `seconds`, the answer is the same on any machine.
        """
        if not (seconds > 0 and min(seconds, work) < math.inf):
            raise BadInput(f"The time limit must be a positive number of seconds, not {seconds:g}.")
        budget = Budget(seconds=seconds, work=work, stopped=stopped)
        remaining = RemainingGame(instance, position)
        shop = remaining.shop
        key = sha256(repr(shop).encode()).digest()  # all that the search is given; it never leaves this process
        most = math.inf if ceiling is None else ceiling - remaining.floor
        found = self._recall(key)
        if found is None or not found.proved:
            hints = [*([remaining.plan(hint)] if hint else []), *([found.plan] if found else [])]
            found = self._remember(key, _search(shop, budget, hints, most))
        if found.gain > most:
            raise BadInput(f"The ceiling {ceiling} is wrong: a plan reaches {remaining.floor + found.gain}.")
        # The caller's ceiling shapes this answer only, so a wrong one cannot spoil another caller's.
        bound = int(min(found.bound, most))
        status = Status.OPTIMAL if bound == found.gain else Status.FEASIBLE
        return Solution(status, remaining.floor + found.gain, remaining.floor + bound, remaining.schedule(found.plan))

    def _recall(self, key: bytes) -> Incumbent | None:
        with self._lock:
            if key in self._found:
                self._found.move_to_end(key)
            return self._found.get(key)

    def _remember(self, key: bytes, found: Incumbent) -> Incumbent:
        """Merged with what is known already, so that an answer never gets worse and a tied plan never changes."""
        with self._lock:
            known = self._found.pop(key, found)
            better = found if found.gain > known.gain else known
            merged = self._found[key] = Incumbent(better.plan, better.gain, min(found.bound, known.bound))
            if len(self._found) > self._remembered:
                self._found.popitem(last=False)
            return merged


def _search(shop: Shop, budget: Budget, hints: list[Timetable], enough: float) -> Incumbent:
    found = search(shop, budget.share(_SEARCH_SHARE), hints=hints, enough=enough)
    if found.proved or found.gain >= enough:
        return found
    from planproof_optimum.schedule.relaxation import priced_bound  # numpy takes longer to import than most proofs

    return Incumbent(found.plan, found.gain, min(found.bound, priced_bound(shop, found.gain, budget)))
