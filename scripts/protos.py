"""Write the Python stubs for protos/, or with --check, fail if the committed ones are out of date."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROTOS = ROOT / "protos"
STUBS = ROOT / "core/planproof_core/stubs"
# protoc would put the stubs in `planproof`, which is the toolkit's package.
MOVED = re.compile(r"^from planproof\.", re.MULTILINE)
MODULE_NAME = re.compile(r"(BuildTopDescriptorsAndMessages\(DESCRIPTOR, ')planproof\.")


def generate() -> dict[Path, str]:
    """Each stub's text, by its path under STUBS."""
    with tempfile.TemporaryDirectory() as out:
        # A subprocess, because protoc and CP-SAT abort when loaded together.
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}"]
        command += [f"--{kind}_out={out}" for kind in ("python", "grpc_python")]
        command += [f"--{kind}_out=quiet:{out}" for kind in ("mypy", "mypy_grpc")]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        subprocess.run([*command, *sorted(PROTOS.rglob("*.proto"))], check=True, env=os.environ | {"PATH": path})
        made = Path(out, "planproof")
        stubs = {file.relative_to(made): file.read_text() for file in made.rglob("*.py*")}
    for file in [file for file in stubs if "_grpc" in file.name and "class " not in stubs[file.with_suffix(".py")]]:
        del stubs[file]
    packages = {folder / "__init__.py": "" for file in stubs for folder in file.parents}
    return packages | {
        file: MODULE_NAME.sub(r"\1planproof_core.stubs.", MOVED.sub("from planproof_core.stubs.", text))
        for file, text in stubs.items()
    }


def main() -> None:
    fresh = generate()
    present = {file.relative_to(STUBS): file.read_text() for kind in ("*.py", "*.pyi") for file in STUBS.rglob(kind)}
    stale = sorted(file for file in fresh.keys() | present.keys() if fresh.get(file) != present.get(file))
    if stale and "--check" in sys.argv:
        sys.exit(f"The stubs are out of date ({', '.join(map(str, stale))}). Run `make protos`.")
    for file in stale:
        if file in fresh:
            (STUBS / file).parent.mkdir(parents=True, exist_ok=True)
            (STUBS / file).write_text(fresh[file])
        else:
            (STUBS / file).unlink()


if __name__ == "__main__":
    main()
