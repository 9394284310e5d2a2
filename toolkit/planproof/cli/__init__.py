"""The `planproof` command. A command's module is imported only when it is run or listed."""

import os
import sys
import traceback
from importlib import import_module

import typer

from planproof.version import __version__
from planproof_core.errors import PlanproofError

# name: the module and, in it, a function or a Typer group
_COMMANDS = {
    "run": "run:run",
    "play": "play:play",
    "chat": "chat:chat",
    "grade": "grade:grade",
    "report": "report:report",
    "optimum": "optimum:optimum",
    "tasks": "tasks:app",
    "alloc": "alloc:app",
    "serve": "serve:serve",
    "games": "games:app",
    "check": "check:check",
    "export": "export:app",
    "mcp": "mcp:mcp",
}
_INTERRUPTED = 130


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"planproof {__version__}")
        raise typer.Exit


def _root(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """Measure how well AI agents plan, against proved optima."""


def _app(names: list[str]) -> typer.Typer:
    app = typer.Typer(callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in names:
        module, attribute = _COMMANDS[name].split(":")
        command = getattr(import_module(f"planproof.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, no_args_is_help=True)
        else:
            # A message may open with a bullet, which is no flag.
            app.command(name, context_settings={"ignore_unknown_options": name == "chat"})(command)
    return app


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines repeat what our errors say in a sentence
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # our children exec at once, and its fork handlers can hang
    named = [name for name in sys.argv[1:2] if name in _COMMANDS]
    try:
        _app(named or list(_COMMANDS))(prog_name="planproof")
    except PlanproofError as error:
        print(f"planproof: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"planproof: {error.filename or 'A system call failed'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception:
        traceback.print_exc()
        sys.exit(2)  # Python's own status is 1, which `alloc verify` keeps for a fail
