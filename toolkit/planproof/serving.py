"""Starting one service, or all of them, in this process."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from planproof_core.rpc.client import Peer
from planproof_core.rpc.forward import forwarded
from planproof_core.rpc.server import LOOPBACK, Server, Service
from planproof_core.rpc.tokens import new_token, token_hash
from planproof_core.stubs.sim.v1 import control_pb2

# Six separate processes on one machine find each other with no flags.
PORTS = {"chat": 7070, "grader": 7071, "sim": 7072, "planner": 7074, "optimum": 7075, "allocator_verifier": 7076}
SIM_CONTROL_PORT = 7073
STORE_FILE = "games.sqlite"


@dataclass(frozen=True)
class Options:
    control_hash: str
    control_token: str = ""  # for this process's own control calls, when it is one service of several
    host: str = LOOPBACK
    port: int | None = None  # None: the default; 0: any free one
    control_port: int | None = None
    data: Path = Path("planproof-data")
    database: str = ""
    sim: str = f"{LOOPBACK}:{PORTS['sim']}"
    sim_control: str = f"{LOOPBACK}:{SIM_CONTROL_PORT}"
    planner: str = f"{LOOPBACK}:{PORTS['planner']}"
    optimum: str = f"{LOOPBACK}:{PORTS['optimum']}"
    chat_address: str = ""  # what the grader tells operators
    database_wait: float = 0.0


@dataclass
class _Process:
    """What is open here. It closes in reverse, so a server drains while what it calls still answers."""

    options: Options
    stack: ExitStack
    addresses: dict[str, str] = field(default_factory=dict)

    def listen(self, name: str, port: int | None, default: int, *, control: bool) -> Server:
        options = self.options
        server = Server(
            options.host, default if port is None else port, control_hash=options.control_hash, control=control
        )
        self.addresses[name] = server.address
        return server

    def start(self, server: Server, services: Sequence[Service]) -> None:
        server.start(services)
        self.stack.callback(server.stop)

    def serve(self, name: str, services: Sequence[Service]) -> None:
        control = any(service.control for service in services)
        self.start(self.listen(name, self.options.port, PORTS[name], control=control), services)

    def inner(self, services: Sequence[Service]) -> Peer:
        """Serve on a private port, with its own threads and a token that never leaves this process."""
        token = new_token()
        server = Server(control_hash=token_hash(token), control=True)
        self.start(server, services)
        return self.peer(server.address, token if any(service.control for service in services) else "")

    def peer(self, address: str, token: str = "") -> Peer:
        return self.stack.enter_context(Peer(address, token))


@contextmanager
def serving(service: str | None, options: Options) -> Iterator[dict[str, str]]:
    """Run `service` (None: all) for the block. Gives each public port's address, by name."""
    with ExitStack() as stack:
        process = _Process(options, stack)
        _STARTERS[service](process)
        yield process.addresses


def _all(process: _Process) -> None:
    from planproof_chat.servicer import chat_service
    from planproof_grader.servicer import grader_service
    from planproof_planner.servicer import planner_service

    options = process.options
    chat = process.listen("chat", options.port, PORTS["chat"], control=False)
    control = process.listen("control", options.control_port, PORTS["grader"], control=True)
    play, sim_control = _sim_services(process)
    solvers = _optimum_services()
    optimum = process.inner(solvers)
    grader = grader_service(process.inner([sim_control]), optimum, options.chat_address or f":{chat.port}")
    process.start(control, [grader, sim_control, *solvers, *_verifier_services(optimum)])
    process.start(chat, [chat_service(process.inner([play]), process.inner([planner_service()]))])


def _sim(process: _Process) -> None:
    control = process.listen("sim control", process.options.control_port, SIM_CONTROL_PORT, control=True)
    play, sim_control = _sim_services(process)
    process.start(control, [sim_control])
    process.serve("sim", [play])


def _chat(process: _Process) -> None:
    from planproof_chat.servicer import chat_service

    process.serve("chat", [chat_service(process.peer(process.options.sim), process.peer(process.options.planner))])


def _planner(process: _Process) -> None:
    from planproof_planner.servicer import planner_service

    process.serve("planner", [planner_service()])


def _optimum(process: _Process) -> None:
    process.serve("optimum", _optimum_services())


def _grader(process: _Process) -> None:
    from planproof_grader.servicer import grader_service

    options = process.options
    sim, optimum = (process.peer(address, options.control_token) for address in (options.sim_control, options.optimum))
    control = forwarded(control_pb2.DESCRIPTOR.services_by_name["ControlService"], sim)
    process.serve("grader", [grader_service(sim, optimum, options.chat_address), control])


def _verifier(process: _Process) -> None:
    optimum = process.peer(process.options.optimum, process.options.control_token)
    process.serve("allocator_verifier", _verifier_services(optimum))


def _sim_services(process: _Process) -> tuple[Service, Service]:
    from planproof_sim.games import Games
    from planproof_sim.servicer import control_service, play_service
    from planproof_sim.sql import SqlStore
    from planproof_sim.sqlite import SqliteStore

    store: SqlStore
    if process.options.database:
        from planproof_sim.postgres import PostgresStore

        store = PostgresStore(process.options.database, wait_seconds=process.options.database_wait)
    else:
        store = SqliteStore(process.options.data / STORE_FILE)
    process.stack.callback(store.close)
    games = Games(store)
    return play_service(games), control_service(games)


def _optimum_services() -> list[Service]:
    from planproof_optimum.servicer import schedule_service

    return [schedule_service()]


def _verifier_services(optimum: Peer) -> list[Service]:
    return []


_STARTERS: dict[str | None, Callable[[_Process], None]] = {
    None: _all,
    "sim": _sim,
    "chat": _chat,
    "planner": _planner,
    "optimum": _optimum,
    "grader": _grader,
    "allocator_verifier": _verifier,
}
