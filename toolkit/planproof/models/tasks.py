"""Inspect's entry point. Every Inspect process imports it, so each task imports its own parts when it is made."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from click import ClickException
from inspect_ai import Task, task
from inspect_ai.tool import Tool

from planproof_core.errors import BadInput, PlanproofError
from planproof_core.gauntlet import limits
from planproof_core.sandbox.spec import check_sandbox_name


@task
def gauntlet(
    games: str | list[str] | None = None,
    planner: bool = False,
    clock: int = limits.CLOCK_SECONDS,
    out: str | None = None,
    label: str | None = None,
    tools: str | None = "none",
    sandbox: str = "auto",
    mounts: str | list[str] | None = None,
    **others: object,
) -> Task:
    """Gauntlet: run a fundraising desk through a chat, against a bar set by the proved optimum.

    Args:
        games: Suites, public tasks, game files or folders. Default: the public tasks.
        planner: Whether the games have the planner.
        clock: Seconds of real time from a game's first message; 0 turns it off.
        out: Where to write trial folders for `planproof report` and `planproof grade`.
        label: The agent's name there. Default: the model's.
        tools: none, or code for a bash tool in a sandbox, from which the model's programs can play too.
        sandbox: With tools=code: bubblewrap, docker, or auto for the first that works.
        mounts: Folders that the sandbox also shows, read-only, such as that of a solver's own program.
    """
    from planproof.integrations.inspect.gauntlet import gauntlet_task
    from planproof_core.gauntlet.log import Settings

    with _in_one_sentence():
        if not isinstance(planner, bool):
            raise BadInput(f"planner is true or false, not {planner!r}.")
        if tools not in (None, "none", "code"):
            raise BadInput(f"tools is none or code, not {tools!r}.")
        settings = Settings(planner, -1 if isinstance(clock, bool) else clock)
        if tools == "code":
            check_sandbox_name(sandbox)
        return gauntlet_task(
            _chosen("games", games, others),
            settings,
            out=_text("out", out),
            label=_text("label", label),
            sandbox_name=sandbox if tools == "code" else None,
            mounts=list(map(Path, _names(mounts))),
        )


@task
def allocbench(
    tasks: str | list[str] | None = None,
    sandbox: str = "auto",
    out: str | None = None,
    label: str | None = None,
    mounts: str | list[str] | None = None,
    **others: object,
) -> Task:
    """AllocBench: recover a hidden allocation policy from an archive, and ship a solver that follows it.

    Args:
        tasks: Suites, folders from `planproof alloc new`, or folders of those. Default: one public task.
        sandbox: Where the model works and its solver is verified: bubblewrap, docker, or auto for the first that works.
        out: Where to write verdicts for `planproof report`, each with its submission.
        label: The agent's name there. Default: the model's.
        mounts: Folders that the sandbox also shows, read-only, such as that of a solver's own program.
    """
    from planproof.integrations.inspect.allocbench import allocbench_task

    with _in_one_sentence():
        check_sandbox_name(sandbox)
        return allocbench_task(
            _chosen("tasks", tasks, others),
            out=_text("out", out),
            label=_text("label", label),
            sandbox_name=sandbox,
            mounts=list(map(Path, _names(mounts))),
        )


def chat() -> Tool:
    """The tool by which a solver of your own plays the game of a planproof/gauntlet sample."""
    from planproof.integrations.inspect.gauntlet import chat_tool

    return chat_tool()


def _chosen(argument: str, given: object, others: Mapping[str, object]) -> list[str]:
    """Inspect only warns of an unknown argument, and the public tasks would then be played in a suite's place."""
    if not _names(given) and (unknown := others.keys() - {"planner", "clock", "tools"}):  # one eval may run both tasks
        raise BadInput(f"This task has no argument {min(unknown)}. Name what it plays with -T {argument}=...")
    return _names(given)


def _names(given: object) -> list[str]:
    """Inspect reads `-T` values as YAML, so a folder called 2026 arrives as a number."""
    names = [] if given is None else given if isinstance(given, list | tuple) else [given]
    return [str(name).strip() for name in names if str(name).strip()]


def _text(argument: str, given: object) -> str:
    if isinstance(given, list | dict):
        raise BadInput(f"{argument} takes one value. Inspect splits a -T value at its commas.")
    return "" if given is None else str(given)


@contextmanager
def _in_one_sentence() -> Iterator[None]:
    """Inspect prints no traceback for click's errors."""
    try:
        yield
    except PlanproofError as error:
        raise ClickException(f"planproof: {error}") from None
