"""`planproof serve`."""

import os
import signal
import threading
from pathlib import Path
from typing import Annotated, Any

import typer

from planproof_core.errors import BadInput
from planproof_core.rpc.tokens import CONTROL_HASH_VARIABLE, CONTROL_TOKEN_VARIABLE, new_token, token_hash

_TOKEN_FILE = "control-token"
_CALLS_CONTROL = ("grader", "allocator_verifier")  # alone, these need the token itself and not just its hash


def _address(service: str, what: str) -> Any:
    return typer.Option(metavar="ADDRESS", envvar=f"PLANPROOF_{service}", help=what, rich_help_panel="For one service")


def serve(
    service: Annotated[
        str | None, typer.Argument(help="sim, chat, planner, optimum, grader or allocator_verifier. Default: all.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="For all, the chat's: 7070. 0 picks one.")] = None,
    control_port: Annotated[int | None, typer.Option(min=0, max=65535, help="For all: 7071. For sim: 7073.")] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    data: Annotated[Path, typer.Option(metavar="DIR", help="Where the games are kept.")] = Path("planproof-data"),
    database: Annotated[str, typer.Option(metavar="URL", envvar="PLANPROOF_DATABASE")] = "",
    database_wait: Annotated[float, typer.Option(envvar="PLANPROOF_DATABASE_WAIT")] = 0,
    sim: Annotated[str, _address("SIM", "The sim's play port.")] = "127.0.0.1:7072",
    sim_control: Annotated[str, _address("SIM_CONTROL", "The sim's control port.")] = "127.0.0.1:7073",
    planner: Annotated[str, _address("PLANNER", "The planner.")] = "127.0.0.1:7074",
    optimum: Annotated[str, _address("OPTIMUM", "The optimum service.")] = "127.0.0.1:7075",
    chat_address: Annotated[str, _address("CHAT_ADDRESS", "Where the grader says that the chat is.")] = "",
) -> None:
    """Run the services until SIGTERM or Ctrl-C. Reads PLANPROOF_CONTROL_TOKEN."""
    from planproof.serving import PORTS, Options, serving

    service = service and service.replace("-", "_")
    if service is not None and service not in PORTS:
        raise BadInput(f"There is no service called {service!r}. The services are {', '.join(PORTS)}.")
    token, digest = _control_token(service, host, data)
    stop = threading.Event()
    for signal_number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(signal_number, lambda *_: stop.set())
    options = Options(
        digest,
        token,
        host,
        port,
        control_port,
        data,
        database,
        sim,
        sim_control,
        planner,
        optimum,
        chat_address,
        database_wait,
    )
    with serving(service, options) as addresses:
        print("Listening: " + ", ".join(f"{name} at {address}" for name, address in addresses.items()), flush=True)
        stop.wait()


def _control_token(service: str | None, host: str, data: Path) -> tuple[str, str]:
    """The token, if this process is to know it, and its hash."""
    from planproof.files import make_folder

    if token := os.environ.get(CONTROL_TOKEN_VARIABLE, "").strip():
        return token, token_hash(token)
    if (digest := os.environ.get(CONTROL_HASH_VARIABLE, "").strip().lower()) and service not in _CALLS_CONTROL:
        return "", digest
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise BadInput(f"Listening on {host} needs a control token. Set {CONTROL_TOKEN_VARIABLE}.")
    if service in ("chat", "planner"):
        return "", ""
    path = data / _TOKEN_FILE
    make_folder(data)
    if not path.exists():
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(new_token())
    token = path.read_text().strip()
    print(f"For operators' commands: export {CONTROL_TOKEN_VARIABLE}=$(cat {path})", flush=True)
    return token, token_hash(token)
