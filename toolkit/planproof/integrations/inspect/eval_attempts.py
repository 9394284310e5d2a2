"""The trials of a task that `inspect eval` runs: a sample for each task, and a folder for each epoch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from inspect_ai.dataset import Sample
from inspect_ai.solver import TaskState

from planproof.harness.benchmark import AnyBenchmark, Task, Trial
from planproof.harness.errorfile import last_error
from planproof.harness.folder_names import distinct_names, folder_name, slug
from planproof.harness.records import AgentRecord, GradedTrial, visibility_of
from planproof.harness.trial_loop import Attempt
from planproof_core.errors import BadInput
from planproof_core.files import make_folder


class EvalAttempts:
    """`agent` is named only if the user gave a label. Without `out`, the folders are temporary."""

    def __init__(
        self,
        benchmark: AnyBenchmark,
        tasks: Sequence[Task[Any]],
        prompt: Callable[[Any], str],
        agent: AgentRecord,
        out: str,
    ) -> None:
        if len({task.secret for task in tasks}) > 1:
            raise BadInput("Public and secret tasks are never pooled. Run them as two evals.")
        self.metadata = {"visibility": visibility_of(tasks[0].secret)}
        self._benchmark, self._agent = benchmark, agent
        self._tasks = dict(zip(distinct_names(tasks), tasks, strict=True))
        self.dataset = [
            Sample(prompt(task.content), id=name, metadata={"digest": task.digest})
            for name, task in self._tasks.items()
        ]
        self._scratch = TemporaryDirectory(prefix="planproof-")
        self._root = Path(out or self._scratch.name).expanduser().resolve()
        self._folders: dict[tuple[str, str, int], Path] = {}
        make_folder(self._root)

    def take(self, state: TaskState) -> Attempt[Any, Any]:
        label, model = self._agent.name, str(state.model)
        agent = replace(self._agent, name=label or model, labelled=bool(label), model=model)
        trial = Trial(self._tasks[str(state.sample_id)], state.epoch, self._folder(state, agent))
        return Attempt(self._benchmark, trial, agent)

    def give_back(self, state: TaskState, attempt: Attempt[Any, Any], outcome: GradedTrial | Exception) -> None:
        attempt.stopping.set()
        if isinstance(outcome, Exception):
            attempt.fail(outcome)

    def _folder(self, state: TaskState, record: AgentRecord) -> Path:
        """Named as `planproof run` names it, and numbered by the epoch, or after it so as to replace no grade.

        A sample that is tried again after an error comes back to the same folder, and another model's does not.
        """
        task, agent = slug(str(state.sample_id)), record.name
        self._folders.pop((task, agent, state.epoch), None)
        taken, played = set(self._folders.values()), self._benchmark.played_file
        folders = (self._root / folder_name(task, agent, self._benchmark, number) for number in count(state.epoch))
        unplayed = (folder for folder in folders if folder not in taken and not (folder / played).exists())
        free = next(it for it in unplayed if not (last := last_error(it)) or last.agent.model in ("", record.model))
        self._folders[task, agent, state.epoch] = free
        return free
