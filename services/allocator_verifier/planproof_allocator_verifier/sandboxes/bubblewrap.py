"""The default sandbox: new namespaces that hold Python, the allowed libraries and nothing else."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from planproof_allocator_verifier.sandboxes import interface
from planproof_allocator_verifier.task import Limits
from planproof_core.errors import NotReady

LIBRARIES = ("numpy", "scipy", "ortools")
LIBRARY_FOLDER = "/libraries"
_APPARMOR_RULE = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")  # 1 on Ubuntu from 24.04


class Bubblewrap:
    name = "bubblewrap"
    isolated = True

    def __init__(self, hidden: Iterable[Path] = ()) -> None:
        """`hidden` folders are masked even if they lie among the system's libraries."""
        self._python = os.path.realpath(sys.executable)
        self._command = [working_program(), *namespaces(), *_scratch(), *system(self._python, hidden), *libraries()]
        self._command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]

    def run(self, job: bytes, limits: Limits) -> bytes:
        uid = interface.spare_uid() if os.geteuid() == 0 else None
        environment = interface.ENVIRONMENT | {
            "PYTHONPATH": LIBRARY_FOLDER,
            "LD_LIBRARY_PATH": f"{Path(sys.base_prefix).resolve()}/lib",  # there is no ld.so.cache inside
        }
        command = [*self._command, *interface.runner_command(self._python, uid=uid)]
        return interface.run_process(command, job, limits, environment)


def working_program() -> str:
    """The path of a bubblewrap that can make our sandbox here. Raises NotReady with the cause and its remedy."""
    program = shutil.which("bwrap")
    if program is None:
        raise NotReady("bubblewrap is not installed (apt-get install bubblewrap).")
    trial = [program, *namespaces(), "--ro-bind", "/", "/", *_scratch(), program, "--version"]
    done = subprocess.run(trial, capture_output=True, text=True, errors="replace", cwd="/")
    said = done.stderr.strip().partition("\n")[0].removeprefix("bwrap: ").rstrip(".")
    if said.startswith("Unknown option"):
        raise NotReady(
            f"{program} is older than 0.7, as Ubuntu 22.04's is, and cannot limit a submission's scratch space. "
            "Put a newer bubblewrap on PATH, such as conda-forge's."
        )
    if not said.startswith(("setting up uid map", "loopback", "No permissions", "Creating new namespace")):
        return program  # any other trouble is found by running a submission
    if os.geteuid() != 0 and _APPARMOR_RULE.exists() and _APPARMOR_RULE.read_text().strip() == "1":
        raise NotReady(
            f"AppArmor does not let bubblewrap make user namespaces ({said}). Give {program} an AppArmor profile "
            f"that allows `userns`, or run: sudo sysctl kernel.{_APPARMOR_RULE.name}=0."
        )
    raise NotReady(f"bubblewrap may not make namespaces here, as in most containers ({said}).")


def namespaces() -> list[str]:
    options = ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
    options += ["--hostname", "sandbox", "--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if os.geteuid() != 0:
        return [*options, "--unshare-user"]
    # A user namespace would map the submission to root, whom the kernel exempts from the process limit. So the
    # runner keeps just enough power to hand the submission to a real unprivileged user, and to clear up after it.
    for power in ("SETUID", "SETGID", "CHOWN", "KILL", "DAC_OVERRIDE"):
        options += ["--cap-add", f"CAP_{power}"]
    return options


def system(python: str, hidden: Iterable[Path]) -> list[str]:
    """Shared libraries and the standard library, with every folder of installed packages masked."""
    base = Path(sys.base_prefix).resolve()
    standard = Path(sysconfig.get_path("stdlib")).resolve()
    options = []
    shown = []
    for path in dict.fromkeys([*map(Path, ("/usr/lib", "/usr/lib64", "/lib", "/lib64")), base / "lib", standard]):
        if path.is_symlink():
            options += ["--symlink", os.readlink(path), str(path)]
        elif path.is_dir():
            options += [*_parents(path), "--ro-bind", str(path), str(path)]
            shown.append(path)
    options += [*_parents(Path(python)), "--ro-bind", python, python]
    packages = [folder for path in shown for folder in path.glob("python*/*-packages")]
    ours = [Path(__file__).parents[1], *([Path(sys.prefix)] if sys.prefix != sys.base_prefix else [])]
    masked: list[Path] = []
    for path in sorted({path.resolve() for path in (*packages, *map(Path, site.getsitepackages()), *ours, *hidden)}):
        if path.is_dir() and any(map(path.is_relative_to, shown)) and not any(map(path.is_relative_to, masked)):
            options += ["--tmpfs", str(path), "--remount-ro", str(path)]
            masked.append(path)
    return options


def libraries() -> list[str]:
    """The allowed distributions and those that they require, one by one: planproof is installed beside them."""
    from packaging.requirements import Requirement  # a Harbor verifier's image has no `packaging`

    paths: dict[str, Path] = {}
    wanted, seen = list(LIBRARIES), set()
    while wanted:
        if (name := wanted.pop()) in seen:
            continue
        seen.add(name)
        try:
            distribution = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            raise NotReady(f"Submissions may import {name}, which is not installed.") from None
        for requirement in map(Requirement, distribution.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                wanted.append(requirement.name)
        record = distribution.read_text("RECORD") or ""
        for top in {line.partition(",")[0].partition("/")[0] for line in record.splitlines()} or {name}:
            if top not in ("", "..", "__pycache__"):
                paths[top] = Path(str(distribution.locate_file(top)))
    options = ["--dir", LIBRARY_FOLDER]
    for top, path in sorted(paths.items()):
        options += ["--ro-bind-try", str(path), f"{LIBRARY_FOLDER}/{top}"]
    return options


def _scratch() -> list[str]:
    options = ["--proc", "/proc", "--dev", "/dev"]
    for path in ("/tmp", "/dev/shm"):
        options += ["--perms", "1777", "--size", str(interface.SCRATCH_BYTES), "--tmpfs", path]
    return options


def _parents(path: Path) -> list[str]:
    """Made by name, they are open to every user; made in passing, they may be open to root alone."""
    return [word for parent in reversed(path.parents[:-1]) for word in ("--dir", str(parent))]
