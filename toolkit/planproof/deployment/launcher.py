"""Starting one service, or all of them, in this process."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from planproof.deployment.serve_flags import ServeFlags
from planproof_core.errors import BadInput
from planproof_core.rpc import metrics
from planproof_core.rpc.budgets import Budgets
from planproof_core.rpc.client import Client, ServiceClient
from planproof_core.rpc.forwarder import forwarded
from planproof_core.rpc.server import Server, Service, is_loopback
from planproof_core.rpc.tls import CertificateFiles
from planproof_core.rpc.tokens import CONTROL_TOKEN_VARIABLE, new_token, token_hash
from planproof_core.sandbox.spec import FOR_SUBMISSIONS, check_sandbox_name
from planproof_core.stubs.allocator_verifier.v1 import verifier_pb2
from planproof_core.stubs.optimum.v1 import allocation_pb2, schedule_pb2
from planproof_core.stubs.sim.v1 import control_pb2

# Six separate processes on one machine find each other with no flags.
PORTS = {"chat": 7070, "grader": 7071, "sim": 7072, "planner": 7074, "optimum": 7075, "allocator_verifier": 7076}
SIM_CONTROL_PORT = 7073
STORE_FILE = "games.sqlite"

_PLANNER_PATIENCE = 10.0  # seconds: a planner's restart should not reach a transcript


@dataclass(frozen=True, repr=False)
class ServeOptions(ServeFlags):
    """The flags, and what `planproof serve` works out from them and from its environment."""

    control_hash: str
    control_token: str = ""  # for its own control calls, when it is one service of several
    reserve_bytes: int = 0  # of the SQLite store's disk
    identity: CertificateFiles | None = None


@dataclass
class _Process:
    """Its servers and clients close in reverse, so that a server drains while what it calls still answers."""

    options: ServeOptions
    stack: ExitStack
    addresses: dict[str, str] = field(default_factory=dict)
    servers: list[Server] = field(default_factory=list)
    _drained_by: float | None = None

    def listen(self, name: str, port: int | None, default: int, *, control: bool) -> Server:
        options = self.options
        server = Server(
            options.host,
            default if port is None else port,
            control_hash=options.control_hash,
            control=control,
            identity=options.identity,
            connection_age=options.connection_age,
        )
        self.stack.callback(server.stop, 0)  # gives the port back, should the process fail before the server starts
        self.addresses[name] = server.address
        return server

    def start(self, server: Server, services: Sequence[Service]) -> None:
        server.start(services, self.options.max_calls)
        self.servers.append(server)
        self.stack.callback(self._drain, server)

    def serve_health(self, port: int) -> None:
        """Answer health checks for the whole process on a port of their own, without TLS."""
        server = Server(self.options.host, port)
        server.start([], speaks_for=self.servers)
        self.stack.callback(self._drain, server)
        self.addresses["health"] = server.address

    def serve(self, name: str, services: Sequence[Service]) -> None:
        control = any(service.control for service in services)
        self.start(self.listen(name, self.options.port, PORTS[name], control=control), services)

    def inner(self, services: Sequence[Service]) -> tuple[str, str]:
        """Serve on a private port. Gives its address, and a control token that never leaves this process."""
        token = new_token()
        server = Server(control_hash=token_hash(token), control=True)
        self.start(server, services)
        return server.address, token

    def peer(self, address: str, token: str = "") -> Client:
        return self.stack.enter_context(Client(address, token))

    def _drain(self, server: Server) -> None:
        """The servers of one process share the time."""
        self._drained_by = self._drained_by or time.monotonic() + self.options.drain_seconds
        server.stop(max(0.0, self._drained_by - time.monotonic()))


@contextmanager
def serving(service: str | None, options: ServeOptions) -> Iterator[dict[str, str]]:
    """Run `service` (None: all) for the block. Gives each public port's address, by name."""
    if not (options.control_hash or is_loopback(options.host)):
        raise BadInput(f"Listening on {options.host} needs a control token. Set {CONTROL_TOKEN_VARIABLE}.")
    with ExitStack() as stack:
        process = _Process(options, stack)
        port = options.metrics_port
        scraped = None if port is None else stack.enter_context(metrics.exposed(options.host, port))
        _start(service, process)
        if options.health_port is not None:  # last, so that it answers only while everything else does
            process.serve_health(options.health_port)
        if scraped is not None:
            host = next(iter(process.addresses.values())).rpartition(":")[0]
            process.addresses["metrics"] = f"{host}:{scraped}"
        yield process.addresses


@contextmanager
def embedded(data: Path | None = None) -> Iterator[tuple[dict[str, str], str]]:
    """Runs every service on free ports. Gives their addresses and the control token."""
    token = new_token()
    with TemporaryDirectory(prefix="planproof-") as scratch:
        options = ServeOptions(token_hash(token), port=0, control_port=0, data=data or Path(scratch), connection_age=0)
        options = replace(options, sandbox=os.environ.get("PLANPROOF_SANDBOX") or options.sandbox)
        with serving(None, options) as addresses:
            yield addresses, token


def data_folder(data: Path | None, database: str) -> Path:
    """From the flags --data and --database."""
    if data and database:
        raise BadInput("Give --data or --database (PLANPROOF_DATABASE), not both.")
    return data or Path("planproof-data")


def _start(service: str | None, process: _Process) -> None:
    """A process imports only the services that it runs."""
    options = process.options
    match service:
        case None:
            _start_all(process)
        case "sim":
            control = process.listen("sim control", options.control_port, SIM_CONTROL_PORT, control=True)
            play, sim_control = _sim_services(process)
            process.start(control, [sim_control])
            process.serve(service, [play])
        case "chat":
            process.serve(service, [_chat_service(process, options.sim, options.planner)])
        case "planner":
            from planproof_planner.server import planner_service

            process.serve(service, [planner_service()])
        case "optimum":
            from planproof_optimum.server import optimum_services

            process.serve(service, optimum_services())
        case "grader":
            process.serve(service, _grader_services(process))
        case _:
            process.serve(service, [_verifier_service(process, process.peer(options.optimum, options.control_token))])


def _start_all(process: _Process) -> None:
    from planproof_grader.server import grader_service
    from planproof_optimum.server import optimum_services
    from planproof_planner.server import planner_service

    options = process.options
    chat = process.listen("chat", options.port, PORTS["chat"], control=False)
    control = process.listen("control", options.control_port, PORTS["grader"], control=True)
    play, sim_control = _sim_services(process)
    solvers = optimum_services()
    address, token = process.inner([play, sim_control, planner_service(), *solvers])
    inner = process.peer(address, token)
    grader = grader_service(inner, inner, options.chat_address or f":{chat.port}")
    process.start(control, [grader, sim_control, *solvers, _verifier_service(process, inner)])
    process.start(chat, [_chat_service(process, address, address)])


def _grader_services(process: _Process) -> list[Service]:
    """The grader, and the other control contracts, whose calls it forwards."""
    from planproof_grader.server import grader_service

    options = process.options
    sim, optimum, verifier = (
        process.peer(address, options.control_token)
        for address in (options.sim_control, options.optimum, options.verifier)
    )
    peers = {control_pb2: sim, schedule_pb2: optimum, allocation_pb2: optimum, verifier_pb2: verifier}
    others = [forwarded(each, peer) for pb, peer in peers.items() for each in pb.DESCRIPTOR.services_by_name.values()]
    return [grader_service(sim, optimum, options.chat_address), *others]


def _sim_services(process: _Process) -> tuple[Service, Service]:
    from planproof_sim.api import Games, open_store
    from planproof_sim.server import control_service, play_service

    options = process.options
    file, connections = data_folder(options.data, options.database) / STORE_FILE, options.database_connections
    store = open_store(file, options.database, connections, options.database_wait, options.reserve_bytes)
    process.stack.callback(store.close)
    games = Games(store, cached_games=options.cached_games, game_megabytes=options.game_megabytes)
    process.stack.enter_context(games.heartbeat.beating())
    return play_service(games, Budgets(options.game_rate, options.game_cpu)), control_service(games)


def _chat_service(process: _Process, sim: str, planner: str) -> Service:
    from planproof_chat.server import chat_service

    to_sim = process.stack.enter_context(ServiceClient(sim))
    to_planner = process.stack.enter_context(ServiceClient(planner, patience=_PLANNER_PATIENCE))
    return chat_service(to_sim, to_planner, Budgets(cpu=process.options.game_cpu), process.options.max_calls)


def _verifier_service(process: _Process, optimum: Client) -> Service:
    """It opens its sandbox when first asked to verify, so a server starts where none works."""
    from planproof_allocator_verifier.server import verifier_service

    check_sandbox_name(process.options.sandbox, FOR_SUBMISSIONS)
    return verifier_service(optimum, process.options.sandbox)
