"""The progress bar that long commands show on a terminal, under a line for each step."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def stop_on_signals(handler: Callable[..., object] = signal.default_int_handler) -> None:
    """Has SIGTERM and SIGHUP call the handler, which by default stops the work as Ctrl-C does."""
    signal.signal(signal.SIGTERM, handler)
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, handler)


@contextmanager
def progress_bar(status: object = "") -> Iterator[Callable[..., None]]:
    """Gives `show(done, total, line="")`. While the bar is up, SIGTERM and SIGHUP stop work as Ctrl-C does.

    `status` stands beside the bar, and is turned into text anew whenever that is drawn.
    """
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    stop_on_signals()
    console = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.fields[status]}")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("", total=None, status=status)

        def show(done: int, total: int, line: str = "") -> None:
            if line:
                console.print(f"[{done}/{total}] {line}")
            progress.update(bar, completed=done, total=total)

        yield show
