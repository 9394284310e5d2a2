"""Copies of `allocator/`, taken while an agent works, from which its score against effort is worked out afterwards."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from planproof.benchmarks.allocbench import workspace
from planproof.harness.effort_curve import doublings
from planproof_core.allocbench.submission import File
from planproof_core.errors import Fault
from planproof_core.sandbox.session import Sandbox

_LOOK_SECONDS = 1.0


@dataclass(frozen=True)
class Copy:
    """`allocator/` as it stood once the agent had spent this much."""

    minutes: float
    output_tokens: int | None
    files: tuple[File, ...]


class Copier:
    """Takes a copy whenever the minutes or the output tokens pass a power of two, and keeps it if it has changed."""

    def __init__(self) -> None:
        self.copies: list[Copy] = []
        self.lost_seconds: Callable[[], float] = lambda: 0.0  # through a provider's faults
        self._lock, self._finished = threading.Lock(), threading.Event()
        self._replies: list[int | None] = []  # the output tokens of each
        self._sandbox: Sandbox | None = None
        self._latest: tuple[File, ...] = ()
        self._began = time.monotonic()

    def start(self, sandbox: Sandbox) -> None:
        """Once the workspace is delivered. It goes on until `finish`, or until the sandbox has closed."""
        self._latest = workspace.collect(sandbox)
        self._sandbox, self._began = sandbox, time.monotonic()
        threading.Thread(target=self._keep_time, args=[sandbox], name="copier", daemon=True).start()

    def count_reply(self, output_tokens: int | None) -> None:
        """Before the agent can act on the reply, so that a copy holds only what the earlier ones had made."""
        before = self._output_tokens
        if before and output_tokens and doublings(before + output_tokens) > doublings(before):
            self._take(self._minutes)
        self._replies.append(output_tokens)

    def finish(self) -> tuple[File, ...]:
        """The submission, which is also the last copy."""
        assert self._sandbox
        with self._lock:
            self._finished.set()
            self._keep(self._minutes, self._output_tokens, workspace.collect(self._sandbox))
        return self._latest

    @property
    def _minutes(self) -> float:
        return round(max(0.0, time.monotonic() - self._began - self.lost_seconds()) / 60, 2)

    @property
    def _output_tokens(self) -> int | None:
        """None unless every reply was counted."""
        return None if None in self._replies or not self._replies else sum(filter(None, self._replies))

    def _keep_time(self, sandbox: Sandbox) -> None:
        """The minutes go back when lost time is made known, and a mark then comes again."""
        before = 0.0
        with suppress(Fault):
            while not self._finished.wait(_LOOK_SECONDS):
                sandbox.check()
                if doublings(now := self._minutes) > doublings(before):
                    self._take(2.0 ** doublings(before))
                before = now

    def _take(self, minutes: float) -> None:
        with self._lock, suppress(Fault):  # whoever next uses the sandbox reports that
            if self._sandbox and not self._finished.is_set():
                files = workspace.collect(self._sandbox)
                if files != self._latest:
                    self._keep(minutes, self._output_tokens, files)

    def _keep(self, minutes: float, output_tokens: int | None, files: tuple[File, ...]) -> None:
        self.copies.append(Copy(max([minutes, *(copy.minutes for copy in self.copies)]), output_tokens, files))
        self._latest = files
