"""What one game may take of a service: open calls, messages a second, CPU time and large requests."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from planproof_core.errors import OverBudget
from planproof_core.rpc.defaults import GAME_CALLS

# A game that has been quiet may use this many seconds' worth at once.
RATE_BURST_SECONDS = 10.0
CPU_BURST_SECONDS = 100.0

_FIRST_SWEEP = 1_024  # games remembered
_ORDINARY_SECONDS, _ORDINARY_BYTES = 0.002, 32_000
_REST_A_SECOND, _REST_A_BYTE = 4.0, 1e-6  # seconds
_LONGEST_CPU_REST = 1.0  # the work may have been ours, such as a replay after a restart


def rest_after(cpu_seconds: float, request_bytes: int) -> float:
    """Seconds for which a heavy request keeps its game from the next, so that no burst crowds out other games."""
    for_cpu = min(_LONGEST_CPU_REST, _REST_A_SECOND * max(0.0, cpu_seconds - _ORDINARY_SECONDS))
    return for_cpu + _REST_A_BYTE * max(0, request_bytes - _ORDINARY_BYTES)


@dataclass(slots=True)
class Account:
    """One game's use of a service. Each allowance is kept as the time at which it will be whole again."""

    open_calls: int = 0
    rate_whole_at: float = 0.0
    cpu_whole_at: float = 0.0
    rested_at: float = 0.0
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)  # so no game has more than one thread busy

    def close(self) -> None:
        self.open_calls -= 1


class Budgets:
    """The accounts of the games that have lately called. `rate` is calls a second, `cpu` a share of a core; 0 is any.

    It belongs to the event loop.
    """

    def __init__(self, rate: float = 0.0, cpu: float = 0.0, now: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._cpu = rate, cpu
        self._now = now
        self._accounts: dict[int, Account] = {}
        self._sweep_at = _FIRST_SWEEP

    def open(self, game_token: str) -> Account:
        """Count one more open call, until the account's `close`. Raises OverBudget if the game is over a budget."""
        key, now = hash(game_token), self._now()  # a made-up token may be megabytes long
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

    def rest_left(self, account: Account) -> float:
        return max(0.0, account.rested_at - self._now())

    def charge(self, account: Account, cpu_seconds: float, request_bytes: int) -> None:
        if self._cpu:
            account.cpu_whole_at = max(account.cpu_whole_at, now := self._now()) + cpu_seconds / self._cpu
            account.rested_at = max(account.rested_at, now + rest_after(cpu_seconds, request_bytes))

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
