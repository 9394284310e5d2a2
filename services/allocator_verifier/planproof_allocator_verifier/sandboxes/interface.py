"""The protocol that a sandbox implements: it starts a runner, and carries its input and output."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import Protocol

from planproof_allocator_verifier.inside.watchdog import PATIENCE
from planproof_core.allocbench.task import Limits


class Connection(Protocol):
    """A connection to one runner."""

    def exchange(self, data: bytes, seconds: float) -> Iterator[bytes]:
        """Write to its input, then yield what it prints until it ends or `seconds` have passed."""

    def failed_by_itself(self) -> bool:
        """After an exchange that was cut short: whether the cause lay inside the sandbox."""


class Sandbox(Protocol):
    name: str  # as `--sandbox` takes it and the verdict records it
    isolated: bool  # whether a submission there is kept from the task's private files
    warm_runners: int  # how many may stay there between calls, for each thread of a verification

    def start(self, limits: Limits) -> AbstractContextManager[Connection]:
        """A new runner with ENVIRONMENT, which enforces the limits. A sandbox only backs it up.

        Raise a `PlanproofError` when the sandbox itself is at fault. Called from several threads at once.
        """


def backstop_seconds(limits: Limits) -> float:
    return limits.seconds * PATIENCE + 30
