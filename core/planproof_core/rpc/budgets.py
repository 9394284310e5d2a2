"""What one game may take of a service: open calls, messages a second, CPU time and large requests."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from planproof_core.errors import OverBudget
from planproof_core.rpc.defaults import GAME_CALLS

T = TypeVar("T")

# A game that has been quiet may use this many seconds' worth at once.
RATE_BURST_SECONDS = 10.0
CPU_BURST_SECONDS = 100.0

_FIRST_SWEEP = 1_024  # games remembered
_ORDINARY_BYTES, _BYTES_A_SECOND, _LONGEST_REST = 32_000, 32_000, 5.0


def rest_after(request_bytes: int) -> float:
    """Seconds for which the sender of a large request is kept from the next. Reading one holds up every other game."""
    return min(_LONGEST_REST, max(0, request_bytes - _ORDINARY_BYTES) / _BYTES_A_SECOND)


@dataclass(slots=True)
class Account:
    """One game's use of a service. Each allowance is kept as the time at which it will be whole again."""

    open_calls: int = 0
    rate_whole_at: float = 0.0
    cpu_whole_at: float = 0.0
    rested_at: float = 0.0
    one_at_a_time: threading.Lock = field(default_factory=threading.Lock)


class Budgets:
    """The accounts of the games that have lately called. `rate` is calls a second, `cpu` a share of a core; 0 is any.

    A game's calls are worked on one at a time, so no game has more than one thread busy.
    """

    def __init__(
        self,
        rate: float = 0.0,
        cpu: float = 0.0,
        now: Callable[[], float] = time.monotonic,
        cpu_clock: Callable[[], float] = time.thread_time,
    ) -> None:
        self._rate, self._cpu = rate, cpu
        self._now, self._cpu_clock = now, cpu_clock
        self._accounts: dict[int, Account] = {}
        self._sweep_at = _FIRST_SWEEP
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._accounts)

    def open(self, game_token: str) -> Account:
        """Count one more open call, until `close`. Raises OverBudget if the game is over a budget."""
        key = hash(game_token)  # a made-up token may be megabytes long
        with self._lock:
            now = self._now()
            account = self._accounts.get(key) or self._new_account(key, now)
            if account.open_calls >= GAME_CALLS:
                raise OverBudget(f"A game may have {GAME_CALLS} calls open, so this one was not read. Wait.")
            if account.rate_whole_at - now >= RATE_BURST_SECONDS:
                raise OverBudget(f"A game may send {self._rate:g} messages a second, so this one was not read. Wait.")
            if account.cpu_whole_at - now >= CPU_BURST_SECONDS:
                raise OverBudget(f"A game may use {self._cpu:.0%} of a core, so this message was not read. Wait.")
            if self._rate:
                account.rate_whole_at = max(account.rate_whole_at, now) + 1 / self._rate
            account.open_calls += 1
        return account

    def admit_large(self, account: Account, rest: float) -> float:
        """The seconds until a large request may ask again. At 0 it is admitted, and the next waits for `rest`."""
        with self._lock:
            if not (wait := max(0.0, account.rested_at - (now := self._now()))):
                account.rested_at = now + rest
        return wait

    def work(self, account: Account, answer: Callable[..., T], *arguments: object) -> T:
        """Call `answer` once the game's earlier calls are done, and charge the game its CPU time."""
        with account.one_at_a_time:
            began = self._cpu_clock()
            try:
                return answer(*arguments)
            finally:
                if self._cpu:
                    seconds = self._cpu_clock() - began
                    account.cpu_whole_at = max(account.cpu_whole_at, self._now()) + seconds / self._cpu

    def close(self, account: Account) -> None:
        with self._lock:
            account.open_calls -= 1

    def _new_account(self, key: int, now: float) -> Account:
        if len(self._accounts) >= self._sweep_at:
            self._accounts = {
                game: account
                for game, account in self._accounts.items()
                if account.open_calls or max(account.rate_whole_at, account.cpu_whole_at, account.rested_at) > now
            }
            self._sweep_at = max(_FIRST_SWEEP, 2 * len(self._accounts))
        self._accounts[key] = account = Account()
        return account
