"""Selects a run's tasks, and starts or connects to the services that it needs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.taskfolder import PRIVATE
from planproof.benchmarks.allocbench.verification import Verifier, local_verifier, remote_verifier, verdict_of
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.selection import select
from planproof.deployment.launcher import embedded
from planproof.harness.benchmark import AnyBenchmark, Task
from planproof.harness.temporary_folders import temporary_files_together
from planproof_allocator_verifier.api import open_sandbox
from planproof_core.clients.operator import PATIENCE, Operator, checked_token
from planproof_core.errors import BadInput, NotFound, NotReady
from planproof_core.files import check_room, check_scratch_room
from planproof_core.gauntlet.limits import CLOCK_SECONDS
from planproof_core.gauntlet.log import Settings
from planproof_core.gauntlet.public_tasks import PUBLIC_TASKS
from planproof_core.sandbox.spec import FOR_SUBMISSIONS, UNCONFINED, check_sandbox_name


class RunContext:
    """`tasks`, `benchmarks` and `clocks` are by the benchmark's name. `tasks` has only those with something to play.

    `hidden` are the files and folders that hold the tasks and the trials, which an agent must not see.
    """

    def __init__(
        self,
        names: Sequence[str],
        out: Path,
        *,
        only: str,
        planner: bool,
        clock: int | None,
        proof_seconds: float,
        sandbox: str,
        server: str,
        chat_server: str,
    ) -> None:
        usual = {Gauntlet.name: CLOCK_SECONDS, AllocBench.name: workspace.CLOCK_SECONDS}
        self.clocks = usual if clock is None else dict.fromkeys(usual, clock)
        self._gauntlet = Gauntlet(Settings(planner, self.clocks[Gauntlet.name]), proof_seconds)
        self._allocbench = AllocBench(sandboxed=sandbox != UNCONFINED, clock_seconds=self.clocks[AllocBench.name])
        self.benchmarks: dict[str, AnyBenchmark] = {Gauntlet.name: self._gauntlet, AllocBench.name: self._allocbench}
        if only and only not in self.benchmarks:
            raise BadInput(f"--only takes {' or '.join(self.benchmarks)}, not {only!r}.")
        check_sandbox_name(sandbox, FOR_SUBMISSIONS)
        self.out, self.planner, self.sandbox = out, planner, sandbox
        self._server, self._chat_server = server, chat_server
        self._selection = select(names or PUBLIC_TASKS)
        found: dict[str, Sequence[Task[Any]]] = {
            Gauntlet.name: self._selection.games,
            AllocBench.name: self._selection.allocations,
        }
        self.tasks = {name: tasks for name, tasks in found.items() if tasks and only in ("", name)}
        if not self.tasks:
            raise NotFound(f"There is no {only} task among those named.")
        suites = {task.place.folder for tasks in found.values() for task in tasks if task.place}
        self.hidden = [*sorted(suites | {Path(name).resolve() for name in names if Path(name).exists()}), out]
        self.secret = any(task.secret for tasks in self.tasks.values() for task in tasks)

    @contextmanager
    def opened(self, benchmarks: Collection[str]) -> Iterator[None]:
        """Readies these benchmarks for play. What would fail in every trial fails here, before an agent is paid."""
        check_room(self.out)
        check_scratch_room()
        token = checked_token(self._server) if self._server else ""
        with ExitStack() as stack:
            stack.enter_context(temporary_files_together())
            if AllocBench.name in benchmarks:
                self._allocbench.verifier = self._verifier(token)
            if Gauntlet.name in benchmarks:
                server = self._server
                if not server:
                    addresses, token = stack.enter_context(embedded())
                    server = addresses["control"]
                self._gauntlet.operator = stack.enter_context(Operator(server, token, self._chat_server, PATIENCE))
            yield

    def _verifier(self, token: str) -> Verifier:
        tasks = self._selection.allocations
        if not self._server:
            hidden = [task.content.folder / PRIVATE for task in tasks]
            return local_verifier(open_sandbox(self.sandbox, [self.out, *hidden]))
        verifier = remote_verifier(self._server, token, self.sandbox)
        isolated = verdict_of(verifier(tasks[0].content.private_task, ())).isolated  # opens its sandbox, runs nothing
        if not isolated and self.sandbox != UNCONFINED:
            raise NotReady(f"{self._server} verifies submissions with no sandbox. To accept that, add --sandbox none.")
        return verifier
