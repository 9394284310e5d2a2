"""The verifier of an AllocBench task. It grades the `allocator/` that Harbor carried over from the agent."""

import os
import stat
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from planproof import version
from planproof.benchmarks.allocbench.taskfolder import blank_solver, read_task
from planproof.benchmarks.allocbench.verdictfile import FILE_NAME, dump_verdict
from planproof.benchmarks.allocbench.verification import local_verifier, verdict_of
from planproof.integrations.harbor.inside.verifier_output import AGENT, LOGS, TRIAL, noted_suite, run_or_exit
from planproof_allocator_verifier.api import Connection, Sandbox, probe, start_process
from planproof_core.allocbench.submission import read_submission
from planproof_core.allocbench.task import Limits
from planproof_core.allocbench.verdict import CaseVerdict
from planproof_core.errors import NotReady
from planproof_core.files import write_json, write_text
from planproof_core.sandbox.spec import spare_uid

_OPEN_TO_ALL = tuple(map(Path, ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")))
_ROUTES = Path("/proc/net/route")
_IPC = tuple(Path("/proc/sysvipc", kind) for kind in ("shm", "sem", "msg"))
_TASK, _WORKSPACE = Path("/tests"), Path("/workspace")


class UnprivilegedUser:
    """The sandbox inside a verifier's container, where bubblewrap is refused: a user who owns nothing.

    The container gives the rest: no network, a small /tmp, and nothing of the host but the verifier's logs.
    """

    name = "unprivileged-user"
    isolated = True
    warm_runners = 0  # they would share the container's scratch space

    def __init__(self, hidden: Iterable[Path]) -> None:
        """Refuses unless every `hidden` folder is closed to all but root, and there is no route out."""
        for folder in hidden:
            status = folder.stat()
            if status.st_mode & (stat.S_IRWXG | stat.S_IRWXO) or status.st_uid != 0:
                raise NotReady(f"A submission could read {folder}. It must belong to root, with mode 700.")
        if os.geteuid() != 0:
            raise NotReady("The verifier must run as root, to hand a submission to another user.")
        if _has_rows(_ROUTES):
            raise NotReady("The verifier's container has a network, over which a submission could send its cases out.")
        self._alone = threading.Lock()

    @contextmanager
    def start(self, limits: Limits) -> Iterator[Connection]:
        """One call at a time, and cleared up after, so that no call learns of another."""
        uid = spare_uid()
        with self._alone:
            try:
                with start_process(uid) as runner:
                    yield runner
            finally:
                _clear_up(uid)


def _clear_up(uid: int) -> None:
    folders = [folder for folder in _OPEN_TO_ALL if folder.is_dir()]
    if any(path.lstat().st_uid == uid for folder in folders for path in folder.iterdir()):
        owned = ["-mindepth", "1", "-maxdepth", "1", "-uid", str(uid)]
        subprocess.run(["find", *folders, *owned, "-exec", "rm", "-rf", "{}", "+"], check=True)
    if any(map(_has_rows, _IPC)):
        subprocess.run(["ipcrm", "--all"], user=uid, stderr=subprocess.DEVNULL)  # a container's root may not


def _has_rows(table: Path) -> bool:
    return table.exists() and len(table.read_text().splitlines()) > 1


def verify_workspace(task: Path, workspace: Path, sandbox: Sandbox, logs: Path) -> None:
    probe(sandbox)
    files = read_submission(workspace)
    verdict = verdict_of(local_verifier(sandbox, jobs=1)(read_task(task), files), _show)
    untouched = [file.content for file in files] == [blank_solver()]
    suite = noted_suite(logs / TRIAL)
    write_text(logs / TRIAL / FILE_NAME, dump_verdict(verdict, AGENT.name, suite=suite, untouched=untouched))
    write_json(logs / "reward.json", {"reward": int(verdict.passed)})


def _show(case: CaseVerdict) -> None:
    print(case.name, f"FAIL {case.stage}/{case.failure.rule}" if case.failure else "pass", flush=True)


def _main() -> None:
    hidden = [_TASK, _WORKSPACE, LOGS.parent, Path(version.__file__).parents[1]]
    verify_workspace(_TASK, _WORKSPACE, UnprivilegedUser(hidden), LOGS)


if __name__ == "__main__":
    run_or_exit(_main)
