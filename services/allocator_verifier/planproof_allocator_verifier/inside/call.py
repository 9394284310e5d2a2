"""What happens in the process that is forked for one call: it is confined, and then loads and calls the submission."""

import atexit
import contextlib
import ctypes
import errno
import importlib
import json
import marshal
import os
import signal
import sys
import tempfile
import warnings
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

if __package__:
    from planproof_allocator_verifier.inside.watchdog import LINGER_SECONDS, Stop

OUT_OF_MEMORY = 112  # the process's exit status
PR_SET_PDEATHSIG, PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 4, 36, 38
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
# The runner has imported these and try_archive.py has not, so there a submission's file of the same name wins.
_RUNNERS_MODULES = {"base64", "bisect", "glob", "mmap", "random", "resource", "select", "signal", "struct", "tempfile"}

Compiled = dict[str, tuple[bytes, CodeType]]  # by path, a file's source and its code


def prctl(option: int, value: int) -> None:
    if _LIBC:
        _LIBC.prctl(option, *(ctypes.c_ulong(word) for word in (value, 0, 0, 0)))


def confine(limits: dict[str, Any], home: str, uid: int | None) -> None:
    os.setsid()
    os.chdir(home)
    os.environ.update(HOME=home, TMPDIR=home)
    tempfile.tempdir = home
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "wb", 0) as score:
        score.write(b"1000")
    import resource  # Windows has none, and clients there import this module

    caps = {resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 16 << 20, resource.RLIMIT_NOFILE: 128}
    if sys.platform == "linux":
        caps[resource.RLIMIT_AS] = limits["memory_mib"] << 20
    # The kernel counts by user and exempts root, so this limit needs a user or a namespace of our own.
    if uid is not None or os.getppid() == 1:
        caps[resource.RLIMIT_NPROC] = limits["threads"] + limits["processes"]
    for kind, most in caps.items():
        ceiling = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if ceiling == resource.RLIM_INFINITY else min(most, ceiling),) * 2)
    if uid is not None:
        os.setgroups([])
        os.setgid(uid)
        os.setuid(uid)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    prctl(PR_SET_DUMPABLE, 1)
    prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # last, because a change of user clears it
    _look_like_a_new_python(home, limits["processes"])


def _look_like_a_new_python(home: str, processes: int) -> None:
    sys.path[:0] = [home, folder := os.path.join(home, "allocator")]
    del sys.argv[1:]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in os.listdir(folder):
        if (module := name.removesuffix(".py")) in _RUNNERS_MODULES:
            sys.modules.pop(module, None)
    count, most = os.cpu_count, max(1, processes // 2)  # or a bare Pool() would fail on a large machine alone
    for name in {"cpu_count", "process_cpu_count"} & vars(os).keys():
        setattr(os, name, lambda: min(count() or 1, most))


def end_workers() -> None:
    """If the call has started processes, does as Python does at its exit, which ends those of an open pool."""
    with contextlib.suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
        signal.setitimer(signal.ITIMER_REAL, LINGER_SECONDS)
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()


def compile_all(files: dict[str, bytes]) -> bytes:
    """A marshalled `Compiled`, made without running anything. A file that raises an error or a warning is left out."""
    warnings.simplefilter("error")
    compiled = {}
    for path, source in files.items():
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            if path.endswith(".py") and marshal.dumps(code := compile(source, path, "exec", dont_inherit=True)):
                compiled[path] = source, code
    return marshal.dumps(compiled)


def answer(request: bytes, compiled: Compiled, left_out: list[str]) -> bytes:
    """JSON with the text of the submission's `assignments`, or the `rule` that it broke and a `message`."""
    _load_from(compiled)
    if left_out:
        sys.meta_path.insert(0, _EndOnImport(left_out))
    if generators := sys.modules.get("numpy.random"):  # `random` seeds itself anew after a fork, and this does not
        generators.seed()
    try:
        return json.dumps({"assignments": _call(request)}).encode()
    except Stop as stop:
        return json.dumps({"rule": stop.args[0], "message": stop.args[1]}).encode()
    finally:
        for stream in (sys.stdout, sys.stderr):
            with contextlib.suppress(Exception):
                stream.flush()


class _EndOnImport:
    """A finder that ends the call, with all its processes, when it asks for one of these packages."""

    def __init__(self, packages: list[str]) -> None:
        self._packages, self._group = packages, os.getpid()

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name in self._packages:
            os.killpg(self._group, signal.SIGKILL)


def _load_from(compiled: Compiled) -> None:
    """Unlike a `__pycache__`, this leaves the submission's folder as it was handed in."""
    as_usual, compiler = SourceFileLoader.get_code, SourceFileLoader.source_to_code

    def get_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        source, code = compiled.get(loader.path, (None, None))
        is_the_same = code and type(loader).source_to_code is compiler and loader.get_data(loader.path) == source
        return code if is_the_same else as_usual(loader, name)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def _blame(error: BaseException, rule: str, doing: str) -> Stop:
    # Saying any more would need memory.
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        os._exit(OUT_OF_MEMORY)
    import traceback

    with contextlib.suppress(BaseException):
        traceback.print_exception(error)
    if isinstance(error, BlockingIOError) or "can't start new thread" in str(error):
        return Stop("processes", f"{doing} started too many processes or threads.")
    return Stop(rule, f"{doing} raised {type(error).__name__}: {str(error)[:300]}")


def _call(request_text: bytes) -> str:
    """The JSON text of the submission's assignments."""
    try:
        solve = getattr(importlib.import_module("allocator.solve"), "solve", None)
    except BaseException as error:
        raise _blame(error, "import", "Importing allocator/solve.py") from None
    if not callable(solve):
        raise Stop("import", "allocator/solve.py defines no function solve.")
    request = json.loads(request_text)
    before = repr(request)
    try:
        response = solve(request)
    except BaseException as error:
        raise _blame(error, "exception", "solve()") from None
    if not isinstance(response, dict) or "assignments" not in response:
        kind = "a dict without that key" if isinstance(response, dict) else type(response).__name__
        raise Stop("type", f'solve() must return a dict with the key "assignments", not {kind}.')
    try:
        assignments = json.dumps(response["assignments"], allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise Stop("type", f"The assignments are not plain JSON: {str(error)[:300]}.") from None
    if repr(request) != before:
        raise Stop("mutation", "solve() changed its request.")
    return assignments
