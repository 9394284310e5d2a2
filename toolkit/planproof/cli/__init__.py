"""The `planproof` command. It imports only the command that is run, and `chat`, `--help` and `--version` skip Typer."""

import gc
import os
import sys
from importlib import import_module
from typing import Any

from planproof.version import __version__
from planproof_core.errors import BadInput, PlanproofError

# name: (the module and, in it, a function or a Typer group; its line in `planproof --help`)
_COMMANDS = {
    "suite": ("suite:app", "Make a suite: a fixed set of tasks of both benchmarks."),
    "run": ("run:run", "Have an agent play tasks, and grade them."),
    "play": ("play:play", "Play a game yourself."),
    "chat": ("chat:chat", "Send one message to a game on a server, and print the reply."),
    "grade": ("grade:grade", "Grade saved trials again from their logs."),
    "compare": ("compare:compare", "Say whether one run is better than another."),
    "report": ("report:report", "Write a page that says who leads, with a replay of each trial."),
    "optimum": ("optimum:optimum", "Prove a game's optimum, and show a schedule that earns it."),
    "tasks": ("tasks:app", "List, make and check Gauntlet tasks."),
    "alloc": ("alloc:app", "Make AllocBench tasks, and verify submissions."),
    "serve": ("serve:serve", "Run the services."),
    "games": ("games:app", "Open, grade, export, prune and back up the games on a server."),
    "check": ("check:check", "Check that a deployment keeps the contracts."),
    "export": ("export:app", "Write files in the formats of other tools."),
    "mcp": ("mcp:mcp", "Offer one game's chat as an MCP server."),
}
_HELP = """Usage: planproof COMMAND [ARGS]...

Measure how well AI agents plan, against proved optima.

Commands:
{commands}

Options:
  --version  Show the version.
  --help     Show this message. After a command, show its own options."""
_FAILED, _INTERRUPTED = 2, 130  # Python's own status for an error is 1, which `alloc verify` keeps for a fail


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its log lines repeat what our errors say in a sentence
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")  # our children exec at once, and its fork handlers can hang
    try:
        _dispatch(sys.argv[1:])
    except PlanproofError as error:
        print(f"planproof: {error}", file=sys.stderr)
        sys.exit(_FAILED)
    except OSError as error:
        print(f"planproof: {error.filename or 'A system call failed'}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(_FAILED)
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(_FAILED)


def _dispatch(arguments: list[str]) -> None:
    match arguments:
        case [] | ["--help", *_]:
            print(_HELP.format(commands="\n".join(f"  {name:9}  {line}" for name, (_, line) in _COMMANDS.items())))
            sys.exit(0 if arguments else _FAILED)
        case ["--version", *_]:
            print(f"planproof {__version__}")
        case ["chat", *words]:
            _command("chat")(words)
        case [name, *rest] if name in _COMMANDS:
            if name == "alloc":  # which starts no agent that would inherit this
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy sets a thread spinning on every core
            _run_with_typer(name, rest)
        case [name, *_]:
            raise BadInput(f"There is no command called {name!r}. The commands are {', '.join(_COMMANDS)}.")


def _command(name: str) -> Any:
    module, attribute = _COMMANDS[name][0].split(":")
    gc.disable()  # modules stay for good, so no collection need walk them, as they load or later
    try:
        return getattr(import_module(f"planproof.cli.{module}"), attribute)
    finally:
        gc.freeze()
        gc.enable()


def _run_with_typer(name: str, arguments: list[str]) -> None:
    import typer

    def refuse_nan(_: object, __: object, value: object) -> object:
        if value != value:
            raise typer.BadParameter("It should be a number.")
        return value

    def mend(command: Any) -> None:
        for parameter in command.get_params(typer.Context(command)):
            if getattr(parameter, "is_flag", False):  # or help would show `--flag <bool>`, as if it took a value
                parameter.metavar = ""
            if hasattr(getattr(parameter, "type", None), "min"):  # older releases of Typer find `nan` within any range
                parameter.callback = refuse_nan
        for subcommand in getattr(command, "commands", {}).values():
            mend(subcommand)

    app = typer.Typer(callback=lambda: None, add_completion=False)
    if isinstance(found := _command(name), typer.Typer):
        app.add_typer(found, name=name, no_args_is_help=True)
    else:
        app.command(name)(found)
    root = typer.main.get_command(app)
    mend(root)
    root([name, *arguments], prog_name="planproof")
