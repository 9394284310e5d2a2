"""Prometheus metrics. No label holds anything that a caller chose."""

from collections.abc import Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, start_http_server

from planproof_core.errors import BadInput

# Our own, so that a program which embeds the services does not find them in its default registry.
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30, 120)

CALLS = Counter("planproof_calls", "Calls answered, by status.", ["service", "method", "code"], registry=REGISTRY)
CALL_SECONDS = Histogram(
    "planproof_call_seconds",
    "Time that a worker spent on a call.",
    ["service", "method"],
    buckets=SECONDS,
    registry=REGISTRY,
)
CALLS_HELD = Gauge("planproof_calls_held", "Calls being worked on or waiting.", ["service"], registry=REGISTRY)


@contextmanager
def exposed(host: str, port: int) -> Iterator[int]:
    """Answer Prometheus over HTTP for the block. Gives the port."""
    try:
        server, _ = start_http_server(port, host, REGISTRY)
    except OSError as error:
        raise BadInput(f"Cannot listen on {host}:{port} for metrics: {error.strerror}. Choose another port.") from None
    try:
        yield server.server_port
    finally:
        server.shutdown()
        server.server_close()
