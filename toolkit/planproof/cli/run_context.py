"""Selects a run's tasks, and starts or connects to the services that it needs."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from planproof.benchmarks.allocbench import workspace
from planproof.benchmarks.allocbench.benchmark import AllocBench
from planproof.benchmarks.allocbench.taskfolder import PRIVATE
from planproof.benchmarks.allocbench.verification import Verifier, local_verifier, remote_verifier, verdict_of
from planproof.benchmarks.gauntlet.benchmark import Gauntlet
from planproof.benchmarks.selection import select
from planproof.cli.run_flags import RunFlags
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

    def __init__(self, flags: RunFlags) -> None:
        self.flags, self._services = flags, ExitStack()
        self._operator, self._verifier = cache(self._open_operator), cache(self._open_verifier)
        usual = {Gauntlet.name: CLOCK_SECONDS, AllocBench.name: workspace.CLOCK_SECONDS}
        self.clocks = usual if flags.clock is None else dict.fromkeys(usual, flags.clock)
        settings, clock = Settings(flags.planner, self.clocks[Gauntlet.name]), self.clocks[AllocBench.name]
        sandboxed = flags.sandbox != UNCONFINED
        self.benchmarks: dict[str, AnyBenchmark] = {
            Gauntlet.name: Gauntlet(settings, flags.seconds, self._operator),
            AllocBench.name: AllocBench(lambda *job: self._verifier()(*job), sandboxed=sandboxed, clock_seconds=clock),
        }
        if flags.only and flags.only not in self.benchmarks:
            raise BadInput(f"--only takes {' or '.join(self.benchmarks)}, not {flags.only!r}.")
        check_sandbox_name(flags.sandbox, FOR_SUBMISSIONS)
        selection = select(flags.tasks or PUBLIC_TASKS)
        found: dict[str, Sequence[Task[Any]]] = {Gauntlet.name: selection.games, AllocBench.name: selection.allocations}
        self.tasks = {name: tasks for name, tasks in found.items() if tasks and flags.only in ("", name)}
        if not self.tasks:
            raise NotFound(f"There is no {flags.only} task among those named.")
        suites = {task.place.folder for tasks in found.values() for task in tasks if task.place}
        named = {Path(name).resolve() for name in flags.tasks or () if Path(name).exists()}
        self.hidden = [*sorted(suites | named), flags.out]
        self.secret = any(task.secret for tasks in self.tasks.values() for task in tasks)

    @contextmanager
    def opened(self, benchmarks: Collection[str]) -> Iterator[None]:
        """Readies these benchmarks for play. What would fail in every trial fails here, before an agent is paid."""
        check_room(self.flags.out)
        check_scratch_room()
        with temporary_files_together(), self._services:
            if AllocBench.name in benchmarks:
                self._verifier()
            if Gauntlet.name in benchmarks:
                self._operator()
            yield

    def _open_operator(self) -> Operator:
        if address := self.flags.server:
            token = checked_token(address)
        else:
            addresses, token = self._services.enter_context(embedded())
            address = addresses["control"]
        return self._services.enter_context(Operator(address, token, self.flags.chat_server, PATIENCE))

    def _open_verifier(self) -> Verifier:
        tasks, server, sandbox = self.tasks[AllocBench.name], self.flags.server, self.flags.sandbox
        if not server:
            hidden = [task.content.folder / PRIVATE for task in tasks]
            return local_verifier(open_sandbox(sandbox, [self.flags.out, *hidden]))
        verifier = remote_verifier(server, checked_token(server), sandbox)
        isolated = verdict_of(verifier(tasks[0].content.private_task, ())).isolated  # opens its sandbox, runs nothing
        if not isolated and sandbox != UNCONFINED:
            raise NotReady(f"{server} verifies submissions with no sandbox. To accept that, add --sandbox none.")
        return verifier
