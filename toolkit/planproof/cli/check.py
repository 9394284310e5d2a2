"""`planproof check`."""

import typer

from planproof.cli import options
from planproof.deployment.conformance import findings
from planproof.deployment.conformance.deployment import Deployment
from planproof_core.clients.operator import control_token


def check(server: options.ControlServer = options.DEFAULT_CONTROL_SERVER, chat_server: options.ChatServer = "") -> None:
    """Play, retry, grade and try the guards of a deployment. Exits 1 unless every rule holds.

    Reads PLANPROOF_CONTROL_TOKEN. It leaves a few ended games there, under the task name planproof-check.
    """
    tried = broken = 0
    with Deployment(server, control_token(), chat_server) as deployment:
        print(f"Control at {deployment.control_address}, chat at {deployment.chat_address}.", flush=True)
        for rule, fault in findings(deployment):
            tried, broken = tried + 1, broken + bool(fault)
            print(f"{'BROKEN' if fault else 'holds':6}  {rule}. {fault}".rstrip(), flush=True)
    print(f"{tried - broken} of {tried} rules hold.")
    print("Not tried: which addresses agents can reach, the submissions' sandbox, and limits under load.")
    raise typer.Exit(1 if broken else 0)
