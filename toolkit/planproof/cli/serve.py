"""`planproof serve`."""

import gc
import logging
import os
import re
import signal
import sys
import time
from pathlib import Path
from queue import SimpleQueue

from planproof.cli.options import flags_from
from planproof.deployment.launcher import PORTS, ServeOptions, data_folder, serving
from planproof.deployment.serve_flags import ServeFlags
from planproof.version import __version__
from planproof_core.errors import BadInput
from planproof_core.files import read_text, write_text
from planproof_core.rpc import defaults, logs
from planproof_core.rpc.server import is_loopback
from planproof_core.rpc.tls import CertificateFiles
from planproof_core.rpc.tokens import CONTROL_HASH_VARIABLE, CONTROL_TOKEN_VARIABLE, new_token, token_hash

_TOKEN_FILE = "control-token"
_CALLS_CONTROL = ("grader", "allocator_verifier")  # alone, these need the token itself and not just its hash
# At Python's 5 ms, a turn would wait that long for a solver or a long message at each change of thread.
_SWITCH_SECONDS = 0.0005
# Every turn replaces a cached game. At Python's defaults, collections would walk all the games every few seconds.
_COLLECTION_THRESHOLDS = 10_000, 20, 50
_RESERVE_SHARE = 1.5  # of the largest game: deleting one may write all its pages and those of its indexes


@flags_from(ServeFlags)
def serve(flags: ServeFlags) -> None:
    """Run the services until SIGTERM or Ctrl-C. Reads PLANPROOF_CONTROL_TOKEN."""
    service, cert, key = flags.service and flags.service.replace("-", "_"), flags.tls_cert, flags.tls_key
    if service is not None and service not in PORTS:
        raise BadInput(f"There is no service called {service!r}. The services are {', '.join(PORTS)}.")
    if bool(cert) != bool(key):
        raise BadInput("TLS needs both --tls-cert and --tls-key.")
    if flags.log_level.lower() not in logs.LEVELS:
        raise BadInput(f"The log level should be one of {', '.join(logs.LEVELS)}.")
    token, digest = _control_token(service, flags.host, data_folder(flags.data, flags.database))
    reserve = round(_RESERVE_SHARE * 1e6 * max(flags.game_megabytes, defaults.GAME_MEGABYTES))
    identity = CertificateFiles(cert, key) if cert and key else None
    options = ServeOptions(digest, token, reserve_bytes=reserve, identity=identity, **vars(flags))
    logs.log_to_stderr(flags.log_level)
    if service in (None, "chat", "sim"):
        sys.setswitchinterval(_SWITCH_SECONDS)
    _allow_many_connections()
    # Until the servers are up there is nothing to drain. A container's first process ignores an unhandled signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with serving(service, options) as addresses:
        gc.freeze()  # the modules stay for good, so no collection need walk them again
        gc.set_threshold(*_COLLECTION_THRESHOLDS)
        signals: SimpleQueue[int] = SimpleQueue()  # unlike an Event, safe to use from a signal's handler
        for signal_number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(signal_number, lambda number, _: signals.put(number))
        print("Listening: " + ", ".join(f"{name} at {address}" for name, address in addresses.items()), flush=True)
        logs.log(logging.INFO, "listening", service=service or "all", version=__version__, addresses=addresses)
        while signals.empty():  # a signal that lands on another thread would not end a wait
            time.sleep(0.05)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C does not wait
        logs.log(logging.INFO, "draining", seconds=flags.drain_seconds)
    logs.log(logging.INFO, "stopped")


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files would let one agent's idle connections shut out everyone else's."""
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _control_token(service: str | None, host: str, data: Path) -> tuple[str, str]:
    """The token, if this process is to know it, and its hash. Neither, where there is none and none can be made."""
    if token := os.environ.get(CONTROL_TOKEN_VARIABLE, "").strip():
        return token, token_hash(token)
    if (digest := os.environ.get(CONTROL_HASH_VARIABLE, "").strip().lower()) and service not in _CALLS_CONTROL:
        if not re.fullmatch("[0-9a-f]{64}", digest) or digest == token_hash(""):
            raise BadInput(f"{CONTROL_HASH_VARIABLE} should be the 64 hex digits of a token's SHA-256.")
        return "", digest
    if not is_loopback(host) or service in ("chat", "planner"):
        return "", ""
    path = data / _TOKEN_FILE
    token = _kept_token(path) if path.exists() or not digest else ""
    if digest and not (token and token_hash(token) == digest):
        raise BadInput(f"The {service} needs the token itself, and not just its hash. Set {CONTROL_TOKEN_VARIABLE}.")
    print(f"For operators' commands: export {CONTROL_TOKEN_VARIABLE}=$(cat {path})", flush=True)
    return token, token_hash(token)


def _kept_token(path: Path) -> str:
    """Made by whichever of several servers starts first."""
    if not path.exists():
        write_text(path, new_token(), private=True, keep_existing=True)
    if not (token := read_text(path).strip()):
        raise BadInput(f"{path} is empty. Delete it to get a new control token.")
    return token
