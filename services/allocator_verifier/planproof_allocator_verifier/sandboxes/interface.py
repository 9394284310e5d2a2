"""What a sandbox is: somewhere to start the runner on one job."""

import secrets
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

from planproof_allocator_verifier import runner
from planproof_allocator_verifier.task import Limits

SCRATCH_BYTES = 64 << 20  # the size of /tmp, the only place that a submission can write
ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    # Left alone, these reserve address space for every core of the machine, and a limit would depend on the host.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
}


class Sandbox(Protocol):
    @property
    def name(self) -> str:
        """As `--sandbox` takes it and the verdict records it."""

    @property
    def isolated(self) -> bool:
        """Whether a submission there is kept from the task's private files."""

    def run(self, job: bytes, limits: Limits) -> bytes:
        """Start `runner_command` afresh with ENVIRONMENT, give it the job, and return all that it printed.

        The runner enforces the limits; a sandbox only backs it up, and ends it after `backstop_seconds`. Raise a
        `PlanproofError` when the sandbox itself is at fault. Called from several threads at once.
        """


def runner_command(python: str, job_path: str = "-", uid: int | None = None) -> list[str]:
    """`job_path` is as the runner will see it, or - for standard input. Give `uid` if the runner starts as root."""
    return [python, "-s", "-P", "-c", _runner_text(), job_path, *([] if uid is None else [str(uid)])]


def backstop_seconds(limits: Limits) -> float:
    return limits.seconds * runner.PATIENCE + 30


def spare_uid() -> int:
    """A user that owns nothing. Process limits count by user, so runs that overlap should not share one."""
    # Debian reserves this range, and it fits the 65,536 ids of a rootless container.
    return 60000 + secrets.randbelow(5000)


def run_process(command: Sequence[str], job: bytes, limits: Limits, environment: Mapping[str, str]) -> bytes:
    """For a sandbox that is a local command."""
    try:
        return subprocess.run(
            command,
            input=job,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            cwd="/",
            timeout=backstop_seconds(limits),
        ).stdout
    except subprocess.TimeoutExpired as late:
        return late.stdout or b""


@cache
def _runner_text() -> str:
    return Path(runner.__file__).read_text(encoding="utf-8")
