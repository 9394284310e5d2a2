"""The shared verifier. It runs as root in the agent's container, and takes the grade from `chatd`."""

import io
import os
import pwd
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import grpc
from google.protobuf.wrappers_pb2 import BytesValue

_END_TRIAL = "/planproof.harbor.v1.TrialService/EndTrial"
_OPTIONS = (("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1))
_SECONDS = 500.0
_OUR_OUTPUT = "test-stdout.txt"  # Harbor opened it for this process


def fetch_trial(address: str, control_token: str, logs: Path) -> None:
    """Leave in `logs` what `chatd` says and nothing else. If it says nothing, there is no reward."""
    for left in logs.iterdir():
        if left.is_dir() and not left.is_symlink():
            shutil.rmtree(left)
        elif left.name != _OUR_OUTPUT:
            left.unlink()
    with grpc.insecure_channel(address, _OPTIONS) as channel:
        call: grpc.UnaryUnaryMultiCallable[bytes, BytesValue]
        call = channel.unary_unary(_END_TRIAL, response_deserializer=BytesValue.FromString)
        metadata = (("authorization", f"Bearer {control_token}"),)
        reply = call(b"", timeout=_SECONDS, metadata=metadata, wait_for_ready=True)
    with zipfile.ZipFile(io.BytesIO(reply.value)) as folder:
        folder.extractall(logs / "trial")
    shutil.copyfile(logs / "trial/reward.json", logs / "reward.json")


def _stop_agent() -> None:
    """Sent as the agent's own user, the signal reaches all of that user's processes at once, and no others."""
    subprocess.run(["/bin/sh", "-c", "kill -KILL -1"], user=pwd.getpwnam("agent").pw_uid, stderr=subprocess.DEVNULL)


def main() -> None:
    _stop_agent()
    logs, token = Path("/logs/verifier"), Path(__file__).with_name("control-token").read_text().strip()
    try:
        fetch_trial(os.environ.get("CHAT_ADDRESS", "chatd:7070"), token, logs)
    except grpc.RpcError as error:
        sys.exit(f"There is no grade, because chatd gave none: {error.details()}")
    print((logs / "trial/result.json").read_text())


if __name__ == "__main__":
    main()
