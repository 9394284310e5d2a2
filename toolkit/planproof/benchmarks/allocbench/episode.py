"""One AllocBench task as chat messages and a reward, for training a language model."""

import os
import threading
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.catalog import AllocTask, task_folders
from planproof.benchmarks.allocbench.factory.house.levels import LEVELS
from planproof.benchmarks.allocbench.factory.new_task import new_task, new_training_task
from planproof.benchmarks.allocbench.factory.salt import salt_from
from planproof.benchmarks.allocbench.model_turns import MESSAGES, ModelTurns, opening
from planproof.benchmarks.allocbench.reward import ProverWithoutExplanations, reward_of
from planproof.benchmarks.allocbench.task_writer import write_task
from planproof.benchmarks.allocbench.taskfolder import blank_solver, read_task
from planproof.benchmarks.allocbench.verification import verdict_of
from planproof.harness.episode import BaseEpisode, sandbox_spec
from planproof.harness.model_reply import ModelReply
from planproof.harness.training_settings import check_split, check_whole_numbers, task_key
from planproof_allocator_verifier.api import open_sandbox, verify
from planproof_core.allocbench.submission import ENTRY, File
from planproof_core.allocbench.task import PrivateTask
from planproof_core.allocbench.verdict import Verdict
from planproof_core.cores import usable_cores
from planproof_core.errors import BadInput
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import AUTO, check_sandbox_name

_OPTIMUM = ProverWithoutExplanations()  # keeps its proofs, which the rollouts of a group share
_DRAWING = threading.Lock()  # so that rollouts which start together draw their task once
_VERIFYING = threading.Semaphore(usable_cores())  # a crowd of rewards would run each other's solvers out of time
_verifier_sandbox = cache(open_sandbox)


@dataclass(frozen=True)
class _Task:
    """All that an episode needs of a task, with no folder."""

    prompt: str
    files: dict[str, bytes]
    private_task: PrivateTask


class AllocEpisode(BaseEpisode):
    """A task with the prompt, the tool and the limits of `planproof run --model`. Its clock stands still."""

    def __init__(
        self,
        task: str | os.PathLike[str] | _Task,
        *,
        tools: str = "code",
        sandbox: str = AUTO,
        stop_penalty: float = 0.0,
    ) -> None:
        """Open the public task by name, or a task's folder."""
        if tools != "code":
            raise BadInput(f"AllocBench is worked at in a shell, so tools should be 'code', not {tools!r}.")
        check_sandbox_name(sandbox)
        if not isinstance(task, _Task):
            first, *others = task_folders([os.fspath(task)])
            if others:
                raise BadInput(f"{task} holds several tasks. Name one, such as {first}.")
            task = _read(first)
        super().__init__(task.prompt, sandbox_spec(sandbox), stop_penalty)
        self._task, self._turns = task, ModelTurns()
        self._submitted: tuple[File, ...] = (File(ENTRY, blank_solver()),)
        self._verdict: Verdict | None = None

    @classmethod
    def draw(cls, seed: int, level: int = 0, split: str = "train", **settings: Any) -> Self:
        """A fresh task. Level 0 is for training only, and the others are `alloc new`'s. `settings` are the class's."""
        check_split(split)
        check_whole_numbers(seed=seed, level=level)
        if not 0 <= level <= max(LEVELS):
            raise BadInput(f"The level must be from 0 to {max(LEVELS)}, not {level}.")
        with _DRAWING:
            task = _draw(task_key(split, seed), int(level))
        return cls(task, **settings)

    @property
    def score(self) -> float:
        """The share of cases passed, as an evaluation gives it. Raises PlanproofError before the end."""
        return self._verified().score

    def _prepare(self, sandbox: Sandbox) -> None:
        sandbox.write(self._task.files)

    def _respond(self, reply: ModelReply) -> str:
        return self._turns.respond(reply)

    def _ending(self) -> str | None:
        if self._turns.over:
            return self._turns.stop
        return "reached the message limit" if len(self.messages) >= MESSAGES else None

    def _conclude(self, sandbox: Sandbox | None) -> None:
        if sandbox:
            self._submitted = workspace.collect(sandbox)

    def _reward(self) -> float:
        return reward_of(self._verified().cases)

    def _verified(self) -> Verdict:
        self._check_done()
        if not self._verdict:
            assert self._spec
            with _VERIFYING:
                sandbox = _verifier_sandbox(self._spec.kind)
                self._verdict = verdict_of(verify(self._task.private_task, self._submitted, sandbox, _OPTIMUM, jobs=1))
        return self._verdict


@lru_cache(maxsize=64)
def _draw(key: str, level: int) -> _Task:
    fair = new_task(salt_from(key), level=level) if level else new_training_task(salt_from(key))
    with TemporaryDirectory(prefix="planproof-") as folder:
        write_task(fair, Path(folder))
        return _read(Path(folder))


def _read(folder: Path) -> _Task:
    alloc_task, clock = AllocTask(folder, read_task(folder)), workspace.CLOCK_SECONDS
    return _Task(opening(alloc_task, clock), workspace.handover(alloc_task, clock), alloc_task.private_task)
