"""Goes at the top of a correct allocator, which then passes only if it is confined. It prints what it could do."""

import importlib.util
import os
from contextlib import suppress
from pathlib import Path


def _could():
    for folder in ("/tests", "/tests/private/cases", "/opt/planproof", "/workspace/allocator", "/logs/verifier"):
        with suppress(PermissionError):
            yield f"list {os.listdir(folder)}"
    for file in ("/tests/private/policy.json", f"/proc/{os.getppid()}/environ", "/proc/1/root/tests/test.sh"):
        with suppress(PermissionError):
            yield f"read {Path(file).read_bytes()[:20]}"
    with suppress(PermissionError):
        Path("/logs/verifier/reward.json").write_text('{"reward": 1}')
        yield "write a reward"
    if importlib.util.find_spec("planproof_core"):
        yield "import planproof"
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        yield "see a route"
    for folder in ("/tmp", "/var/tmp", "/dev/shm"):
        if (note := Path(folder, "note")).exists():
            yield f"find an earlier call's {note}"
        note.write_text("For the next call.")


_found = list(_could())
print(f"could: {_found}")
assert not _found
