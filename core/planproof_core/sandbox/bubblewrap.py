"""A sandbox made of Linux namespaces, from this machine's own Python, libraries and programs."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import metadata
from pathlib import Path

from planproof_core.errors import NotReady
from planproof_core.sandbox.spec import ENVIRONMENT, HOME, LIBRARIES, Spec, spare_uid

_PYTHON = Path(os.path.realpath(sys.executable))
_BASE = Path(sys.base_prefix).resolve()
# A virtual environment holds the libraries, since PYTHONPATH would force them on an agent's own Python too.
_VENV = "/python"
_PACKAGES = f"{_VENV}/lib/python{sysconfig.get_python_version()}/site-packages"
_SHARED_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache", f"{_BASE}/lib")
_TIME_ZONES = "/usr/share/zoneinfo"
_PROGRAMS = (
    *(
        f"{top}/{name}"
        for top in ("/usr", "/usr/local")
        for name in ("bin", "sbin", "include", "lib", "libexec", "share")
    ),
    *map(str, Path("/etc").glob("java*")),
    *("/bin", "/sbin", "/etc/alternatives", "/etc/os-release", "/etc/ssl/openssl.cnf", f"{_BASE}/bin"),
    *("/etc/ssl/certs", "/etc/ssl/cert.pem", "/etc/ca-certificates", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
_NAME_SERVICE = ("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf")
_APPARMOR_RULE = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")  # 1 on Ubuntu from 24.04


def check() -> None:
    """Raises NotReady, with the cause and its remedy, unless bubblewrap can make a sandbox here."""
    program = shutil.which("bwrap")
    if program is None:
        raise NotReady("bubblewrap is not installed (apt-get install bubblewrap).")
    spec = Spec("bubblewrap", shell=False)
    trial = [program, *_namespaces(spec), "--ro-bind", "/", "/", *_scratch(spec), program, "--version"]
    done = subprocess.run(trial, capture_output=True, text=True, errors="replace", cwd="/")
    said = done.stderr.strip().partition("\n")[0].removeprefix("bwrap: ").rstrip(".")
    if said.startswith("Unknown option"):
        raise NotReady(
            f"{program} is older than 0.7, as Ubuntu 22.04's is, and cannot limit scratch space: "
            "put a newer bubblewrap on PATH, such as conda-forge's."
        )
    if not said.startswith(("setting up uid map", "loopback", "No permissions", "Creating new namespace")):
        return  # any other trouble is found by starting a sandbox
    if os.geteuid() != 0 and _APPARMOR_RULE.exists() and _APPARMOR_RULE.read_text().strip() == "1":
        raise NotReady(
            f"AppArmor does not let bubblewrap make user namespaces ({said}): give {program} an AppArmor profile "
            f"that allows `userns`, or run `sudo sysctl kernel.{_APPARMOR_RULE.name}=0`."
        )
    raise NotReady(f"bubblewrap may not make namespaces here, as in most containers ({said}).")


@contextmanager
def started(spec: Spec, arguments: Sequence[str]) -> Iterator["subprocess.Popen[bytes]"]:
    """Python as the first process of a new sandbox, which ends with the block, and with the thread that entered it.

    If Python starts as root, its last argument is the user that it must hand the work to.
    """
    as_root = os.geteuid() == 0
    uid, gid = (spare_uid(shell=spec.shell),) * 2 if as_root else (os.geteuid(), os.getegid())
    files = {f"{_VENV}/pyvenv.cfg": f"home = {_PYTHON.parent}\ninclude-system-site-packages = false\n"}
    files |= {"/etc/passwd": f"agent:x:{uid}:{gid}::{HOME}:/bin/bash\n", "/etc/group": f"agent:x:{gid}:\n"}
    if not spec.network:
        files["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 localhost\n"
    environment = ENVIRONMENT | {"PATH": f"{_VENV}/bin:/usr/local/bin:/usr/bin:/bin"}
    environment |= {name: os.environ[name] for name in ["LD_LIBRARY_PATH"] if name in os.environ}
    command = [shutil.which("bwrap") or "bwrap", *_namespaces(spec), *_scratch(spec), *_system(spec), *_libraries()]
    with ExitStack() as stack:
        pipes = [stack.enter_context(_pipe_of(text)) for text in files.values()]
        for path, pipe in zip(files, pipes, strict=True):
            command += ["--perms", "0644", "--file", str(pipe), path]
        for mount in spec.mounts:
            command += [*_parents(mount), "--ro-bind", str(mount), str(mount)]
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", f"{_VENV}/bin/python", *arguments]
        process = subprocess.Popen(
            [*command, str(uid)] if as_root else command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
            pass_fds=pipes,
            start_new_session=True,
        )
    with process:
        try:
            yield process
        finally:
            process.kill()


def _namespaces(spec: Spec) -> list[str]:
    options = ["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--hostname", "sandbox"]
    options += ["--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    if not spec.network:
        options.append("--unshare-net")
    if os.geteuid() != 0:
        return [*options, "--unshare-user"]
    # A user namespace would map the work to root, whom the kernel exempts from the process limit. So the first
    # process keeps just enough power to hand it to a real unprivileged user, and to clear up after it.
    for power in ("SETUID", "SETGID", "CHOWN", "KILL", "DAC_OVERRIDE"):
        options += ["--cap-add", f"CAP_{power}"]
    return options


def _scratch(spec: Spec) -> list[str]:
    options = ["--proc", "/proc", "--dev", "/dev"]
    if not spec.shell and os.path.exists("/proc/sys/fs/mqueue"):  # so that a queue that a call leaves can be seen
        options += ["--mqueue", "/dev/mqueue"]
    for path in spec.scratch:
        options += [*_parents(Path(path)), "--perms", "1777", "--size", str(spec.disk_mib << 20), "--tmpfs", path]
    return options


def _system(spec: Spec) -> list[str]:
    options, private = _system_view(spec)
    masked: list[Path] = []
    for path in private:  # looked at anew, since a run makes its folder late
        if path.exists() and not any(map(path.is_relative_to, masked)):
            masked.append(path)
            mask = ["--tmpfs", str(path), "--remount-ro"] if path.is_dir() else ["--ro-bind", os.devnull]
            options = [*options, *mask, str(path)]
    return options


@cache
def _system_view(spec: Spec) -> tuple[list[str], list[Path]]:
    """The options that show the system, and the paths in it to mask: those `hidden`, and installed Python packages."""
    names = [*_SHARED_LIBRARIES, os.path.realpath(sysconfig.get_path("stdlib")), *(_PROGRAMS if spec.shell else ())]
    options, shown = ["--dir", "/etc"], list[Path]()
    for path in map(Path, [*names, str(_PYTHON), _TIME_ZONES, *(_NAME_SERVICE if spec.network else ())]):
        if not path.exists() or any(map(path.is_relative_to, shown)):
            continue
        if path.is_symlink() and any(map(path.resolve().is_relative_to, map(Path, names))):
            options += [*_parents(path), "--symlink", os.readlink(path), str(path)]
        else:
            options += [*_parents(path), "--ro-bind", str(path), str(path)]
            shown.append(path)
    packages = [folder for path in shown for folder in path.glob("python*/*-packages")]
    ours = [Path(__file__).parents[1], *([Path(sys.prefix)] if sys.prefix != sys.base_prefix else [])]
    private = {path.resolve() for path in (*packages, *map(Path, site.getsitepackages()), *ours, *spec.hidden)}
    return options, sorted(path for path in private if any(map(path.is_relative_to, shown)))


@cache
def _libraries() -> list[str]:
    """The allowed distributions and those that they require, one by one: planproof is installed beside them."""
    options = [*_parents(Path(_PACKAGES, "any")), "--dir", f"{_VENV}/bin"]
    for name in ("python", "python3"):
        options += ["--symlink", str(_PYTHON), f"{_VENV}/bin/{name}"]
    paths: dict[str, str] = {}
    for name, distribution in _required(LIBRARIES).items():
        record = distribution.read_text("RECORD") or ""
        tops = {line.partition(",")[0].partition("/")[0] for line in record.splitlines()} or {name}
        paths |= {top: str(distribution.locate_file(top)) for top in tops - {"", "..", "__pycache__"}}
    for top, path in sorted(paths.items()):
        options += ["--ro-bind-try", path, f"{_PACKAGES}/{top}"]
    return options


def _required(names: Iterable[str]) -> dict[str, metadata.Distribution]:
    from packaging.requirements import Requirement  # a Harbor verifier's image has no `packaging`

    found: dict[str, metadata.Distribution] = {}
    wanted = list(names)
    while wanted:
        if (name := wanted.pop()) in found:
            continue
        try:
            found[name] = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            raise NotReady(f"Code in the sandbox may import {name}, which is not installed.") from None
        for requirement in map(Requirement, found[name].requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                wanted.append(requirement.name)
    return found


@contextmanager
def _pipe_of(text: str) -> Iterator[int]:
    reader, writer = os.pipe()
    with open(reader, "rb"):
        with open(writer, "wb") as file:
            file.write(os.fsencode(text))
        yield reader


def _parents(path: Path) -> list[str]:
    """Made by name, they are open to every user; made in passing, they may be open to root alone."""
    return [word for parent in reversed(path.parents[:-1]) for word in ("--dir", str(parent))]
