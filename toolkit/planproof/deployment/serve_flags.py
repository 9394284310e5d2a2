"""The flags of `planproof serve`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from planproof_core.rpc import defaults

_DAY = 86_400  # seconds


def _flag(panel: str, variable: str, metavar: str, what: str, **limits: Any) -> Any:
    return typer.Option(envvar=f"PLANPROOF_{variable}", metavar=metavar, help=what, rich_help_panel=panel, **limits)


def _address(variable: str, what: str) -> Any:
    return _flag("For one service", variable, "ADDRESS", what)


def _port(variable: str, what: str) -> Any:
    return _flag("Operation", variable, "PORT", what, min=0, max=65535)


def _number(panel: str, variable: str, metavar: str, what: str, least: int, most: int) -> Any:
    return _flag(panel, variable, metavar, what, min=least, max=most)


@dataclass(frozen=True, kw_only=True, repr=False)  # a database's URL may hold its password
class ServeFlags:
    service: Annotated[
        str | None, typer.Argument(help="sim, chat, planner, optimum, grader or allocator_verifier. Default: all.")
    ] = None
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="For all, the chat's: 7070. 0 picks one.")] = None
    control_port: Annotated[int | None, typer.Option(min=0, max=65535, help="For all: 7071. For sim: 7073.")] = None
    host: Annotated[str, typer.Option(envvar="PLANPROOF_HOST", help="The address to listen on.")] = "127.0.0.1"
    sandbox: Annotated[
        str,
        typer.Option(
            envvar="PLANPROOF_SANDBOX", metavar="NAME", help="For submissions: bubblewrap, docker, kubernetes or none."
        ),
    ] = "auto"
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Keep games in SQLite here. Default: planproof-data.", rich_help_panel="Store"
        ),
    ] = None
    database: Annotated[str, _flag("Store", "DATABASE", "URL", "Keep games in this PostgreSQL database.")] = ""
    database_wait: Annotated[
        float, _number("Store", "DATABASE_WAIT", "SECONDS", "How long it may take to come up.", 0, _DAY)
    ] = 0
    database_connections: Annotated[
        int, _number("Store", "DATABASE_CONNECTIONS", "N", "The most connections to it.", 1, 1000)
    ] = defaults.CONNECTIONS
    cached_games: Annotated[
        int, _number("Limits", "CACHED_GAMES", "N", "Games held in memory. Others are replayed.", 1, 10**8)
    ] = defaults.CACHED_GAMES
    game_rate: Annotated[
        float, _number("Limits", "GAME_RATE", "N", "Messages a second for each game; 0 for no limit.", 0, 10**9)
    ] = defaults.GAME_RATE
    game_cpu: Annotated[
        float, _number("Limits", "GAME_CPU", "CORES", "The share of a core for each game; 0 for no limit.", 0, 1)
    ] = defaults.GAME_CPU
    game_megabytes: Annotated[
        float, _number("Limits", "GAME_MEGABYTES", "N", "What each game may store; 0 for no limit.", 0, 10**6)
    ] = defaults.GAME_MEGABYTES
    max_calls: Annotated[
        int, _number("Limits", "MAX_CALLS", "N", "Calls that a service holds before it refuses more.", 1, 10**6)
    ] = defaults.MOST_CALLS
    tls_cert: Annotated[Path | None, _flag("Operation", "TLS_CERT", "FILE", "Serve TLS with this PEM chain.")] = None
    tls_key: Annotated[Path | None, _flag("Operation", "TLS_KEY", "FILE", "Its PEM key.")] = None
    metrics_port: Annotated[int | None, _port("METRICS_PORT", "Answer Prometheus here.")] = None
    health_port: Annotated[int | None, _port("HEALTH_PORT", "Also answer health checks here, without TLS.")] = None
    log_level: Annotated[str, _flag("Operation", "LOG_LEVEL", "LEVEL", "debug, info, warning or error.")] = "info"
    drain_seconds: Annotated[
        float, _number("Operation", "DRAIN_SECONDS", "SECONDS", "For calls under way at SIGTERM.", 0, _DAY)
    ] = 20
    connection_age: Annotated[
        float,
        _number("Operation", "CONNECTION_AGE", "SECONDS", "Clients then look for new replicas; 0: never.", 0, _DAY),
    ] = 30
    sim: Annotated[str, _address("SIM", "The sim's play port.")] = "127.0.0.1:7072"
    sim_control: Annotated[str, _address("SIM_CONTROL", "The sim's control port.")] = "127.0.0.1:7073"
    planner: Annotated[str, _address("PLANNER", "The planner.")] = "127.0.0.1:7074"
    optimum: Annotated[str, _address("OPTIMUM", "The optimum service.")] = "127.0.0.1:7075"
    verifier: Annotated[str, _address("VERIFIER", "The allocator verifier.")] = "127.0.0.1:7076"
    chat_address: Annotated[str, _address("CHAT_ADDRESS", "Where the grader says that the chat is.")] = ""
