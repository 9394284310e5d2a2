"""Chooses an agent's sandbox, and checks before any trial that it shows what the agent needs and nothing more."""

import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path

from planproof.harness.seeds import SECRET_FILE
from planproof_core.errors import BadInput, NotFound, NotReady, PlanproofError
from planproof_core.sandbox.session import BACKENDS, Sandbox, as_text
from planproof_core.sandbox.spec import AUTO, KINDS, LIBRARIES, Spec

_SECONDS = 120
_HOST_VIEWS = tuple(map(Path, ("/proc", "/sys", "/dev")))
_OUR_RECORD = re.compile(rb'"format"\s*:\s*"planproof\.')
_SECRET = re.compile(rb"\A[0-9a-fA-F]{32,}\s*\Z")
_OUR_CODE = re.compile(r"planproof_core|planproof-.*\.(whl|tar\.gz)")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|bun|deno|ruby|perl")
_ASSIGNMENT = re.compile(r"\w+=")
# Prints the modules that it can import, and which of the paths are the host's own.
_LOOK = """
import importlib.util, json, os, sys
modules, paths = json.load(sys.stdin)
def same(path, device, inode):
    return os.path.exists(path) and (os.stat(path).st_dev, os.stat(path).st_ino) == (device, inode)
print(json.dumps([[*filter(importlib.util.find_spec, modules)], [path[0] for path in paths if same(*path)]]))
"""


def choose_sandbox(
    name: str = AUTO, *, mounts: Iterable[Path] = (), hidden: Iterable[Path] = (), network: bool = False
) -> Spec:
    """The kind named, or else the first that works, once it has been seen to show nothing `hidden`.

    A name that is no kind of agent's sandbox, such as `none`, is for submissions only, and stands for `auto`.
    """
    usual_cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "planproof")
    ours = usual_cache, Path(os.environ.get("PLANPROOF_CACHE") or usual_cache), Path(__file__).parents[1]
    private = tuple(dict.fromkeys(Path(os.path.expanduser(path)).resolve() for path in (*hidden, *ours)))
    shown = tuple(sorted({Path(os.path.abspath(mount.expanduser())) for mount in mounts}))
    check_exists(shown)
    for mount in shown:
        _check_mount(mount, private)
    reasons = []
    for kind in (name,) if name in KINDS else KINDS:
        spec = Spec(kind, shown, private, network)
        try:
            BACKENDS[kind].check()
            sandbox = Sandbox(spec)
        except PlanproofError as error:
            reasons.append(str(error).rstrip("."))
            continue
        with sandbox:
            _check_view(sandbox)
        return spec
    raise NotReady(
        f"An agent's commands need a sandbox, so install bubblewrap or Docker: {'; '.join(reasons)}. Without one, "
        "a model can still play games with no --tools, and a command that you trust can run with --unsealed."
    )


def check_exists(mounts: Iterable[Path]) -> None:
    if missing := next((mount for mount in mounts if not mount.expanduser().exists()), None):
        raise NotFound(f"--mount {missing} does not exist: pass the folder that holds the agent.")


@cache
def check_visible(spec: Spec, command: str) -> None:
    """Raises unless the sandbox has the program and any script that a shell command starts with."""
    with Sandbox(spec) as sandbox:
        for word, test in _needed(command):
            if sandbox.run(["sh", "-c", test, word], env={"PATH": search_path(sandbox)}, seconds=_SECONDS).status:
                raise NotFound(_advice(word, spec))


def search_path(sandbox: Sandbox) -> str:
    """The sandbox's PATH, led by the folders of ours that are mounted, such as an activated virtual environment's."""
    mounted = [folder for folder in os.get_exec_path() if any(map(Path(folder).is_relative_to, sandbox.spec.mounts))]
    tools, _, rest = sandbox.environment["PATH"].partition(":")
    return ":".join([tools, *mounted, rest])


def _check_mount(mount: Path, private: Iterable[Path]) -> None:
    real, advice = mount.resolve(), "so mount a folder that holds only the agent, or its one file."
    for path in private:
        if path.is_relative_to(real) or real.is_relative_to(path):
            raise BadInput(f"--mount {mount} would show {max(path, real)}, which the agent must not see, {advice}")
    covered = (folder for folder in Spec(AUTO).scratch if Path(folder).is_relative_to(mount))
    if any(covered) or any(map(real.is_relative_to, _HOST_VIEWS)):
        raise BadInput(f"--mount {mount} would cover a folder of the sandbox's own, {advice}")
    for path in _contents(real):
        if _OUR_CODE.fullmatch(path.name):
            raise BadInput(
                f"--mount {mount} holds planproof itself ({path}), with its players and rules, so take that out: "
                "the sandbox has a client of its own."
            )
        if _is_ours(path):
            raise BadInput(f"--mount {mount} holds or is part of a task or a trial ({path}), {advice}")


def _contents(top: Path) -> Iterator[Path]:
    """All that lies in a mount, and what would mark a folder above it as a task's private half."""
    yield from (top, *(folder / "certificate.json" for folder in top.parents))
    for folder, folders, files in os.walk(top):
        wanted = (name for name in files if name.lower().endswith((".json", ".jsonl", ".whl", ".gz", SECRET_FILE)))
        yield from (Path(folder, name) for name in (*wanted, *filter(_OUR_CODE.fullmatch, folders)))


def _is_ours(path: Path) -> bool:
    """Every task and trial has a JSON file that names its format."""
    with suppress(OSError):
        if path.is_file() and not path.is_symlink():
            with path.open("rb") as file:
                text = file.read(1 << 20).replace(b"\0", b"")  # as UTF-16 has between its letters
            return bool((_SECRET if path.name == SECRET_FILE else _OUR_RECORD).search(text))
    return False


def _check_view(sandbox: Sandbox) -> None:
    spec = sandbox.spec
    paths = [(str(path), path.stat().st_dev, path.stat().st_ino) for path in spec.hidden if path.exists()]
    asked = json.dumps([[*LIBRARIES, "planproof_core"], paths]).encode()
    looked = sandbox.run(["python3", "-c", _LOOK], input=asked, seconds=_SECONDS)
    if looked.status != 0:
        raise NotReady(f"The {spec.kind} sandbox cannot run python3: {as_text(looked.stderr)[-300:]}")
    modules, seen = json.loads(looked.stdout)
    if seen := [*seen, *({"planproof_core"} & set(modules))]:
        raise NotReady(f"The {spec.kind} sandbox can see {seen[0]}, which gives the tasks' hidden half away.")
    if missing := [name for name in LIBRARIES if name not in modules]:
        raise NotReady(f"The {spec.kind} sandbox lacks {' and '.join(missing)}.")
    for mount in spec.mounts:  # a virtual environment's Python is a link to one that is installed elsewhere
        for python in (path for depth in ("", "*/", "*/*/") for path in mount.glob(f"{depth}bin/python")):
            if python.exists() and sandbox.run(["test", "-e", str(python)], seconds=_SECONDS).status:
                home = python.resolve().parents[1]
                raise NotFound(f"{python} is a link to a Python that the sandbox lacks, so add --mount {home}.")


def _needed(command: str) -> Iterator[tuple[str, str]]:
    """Words of the first simple command that must be found, each with its test. The shell expands any others."""
    lexer = shlex.shlex(command.strip().partition("\n")[0], posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    with suppress(ValueError):  # a quotation goes on in the next line
        words.extend(takewhile(lambda word: not re.search(r"^[;&|<>()]|[$`*?~]|^PATH=", word), lexer))
    words = [word for word in words if not _ASSIGNMENT.match(word)]
    if words and words[0] not in ("chat", "planproof") and not re.match(r"\s*\w+\s*\(\)", command):
        yield words[0], 'command -v "$0"'
    for program, script in pairwise(words):
        if _INTERPRETER.fullmatch(os.path.basename(program)) and (os.path.isabs(script) or os.path.isfile(script)):
            yield script, 'test -e "$0"'


def _advice(word: str, spec: Spec) -> str:
    found = word if os.path.isfile(word) else shutil.which(word)
    if not found:
        return f"--agent names {word}, which does not exist: install it, and pass its folder to --mount."
    path = Path(os.path.abspath(found))
    folder = path.parents[1] if path.parent.name == "bin" else path.parent
    if any(hidden.is_relative_to(folder.resolve()) for hidden in spec.hidden):  # that mount would be refused
        folder = path
    name = f" and name it as {path}" if word == found != str(path) else ""
    return f"The sealed agent cannot see {word}, so add --mount {folder}{name}, or --unsealed if you trust it."
