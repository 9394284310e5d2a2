"""protos.binpb is `buf build` of the contracts of release 1.0."""

import subprocess
from pathlib import Path

HERE = Path(__file__).parent


def test_no_released_contract_is_broken():
    command = ["buf", "breaking", "--against", HERE / "protos.binpb"]
    done = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
