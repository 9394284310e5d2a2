"""Where a servicer's code runs, and how much time one request takes."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from planproof_core.errors import Unavailable

T = TypeVar("T")


class Work:
    """One request's work. A servicer's `async` method is given this, and says for each step where it runs."""

    def __init__(self, threads: ThreadPoolExecutor) -> None:
        self._threads = threads
        self._began_at: float | None = None
        self.seconds: float | None = None  # from `begin` to `end`
        self.cpu_seconds = 0.0

    def begin(self) -> None:
        self._began_at = time.perf_counter()

    def end(self) -> None:
        if self._began_at is not None:
            self.seconds = time.perf_counter() - self._began_at

    def in_thread(self, step: Callable[..., T], *arguments: object) -> "asyncio.Future[T]":
        """As the loop's `run_in_executor`, without the two linked futures that cost a turn 3% of its time."""
        loop = asyncio.get_running_loop()
        done = loop.create_future()

        def run() -> None:
            try:
                loop.call_soon_threadsafe(done.set_result, self._timed(step, arguments))
            except BaseException as error:
                loop.call_soon_threadsafe(done.set_exception, _fit_for_a_future(error))

        try:
            self._threads.submit(run)
        except RuntimeError:
            raise Unavailable("The server has stopped.") from None
        return done

    async def run(self, step: Callable[..., T], *arguments: object, quick: bool) -> T:
        """A `quick` step runs on the loop. It must never wait, and be over in a few milliseconds."""
        return self._timed(step, arguments) if quick else await self.in_thread(step, *arguments)

    def _timed(self, step: Callable[..., T], arguments: tuple[object, ...]) -> T:
        before = time.thread_time()
        try:
            return step(*arguments)
        finally:
            self.cpu_seconds += time.thread_time() - before


def _fit_for_a_future(error: BaseException) -> Exception:
    """A future refuses a StopIteration, and a SystemExit would end the loop."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    return RuntimeError().with_traceback(error.__traceback__)
