"""What the training episodes of both benchmarks share: the conversation, the `bash` tool and its sandbox."""

import asyncio
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from functools import cache, partial
from typing import Any, Self, TypeVar

from planproof.harness.bash_tool import BashCommand
from planproof.harness.model_reply import BASH_SCHEMA, MalformedCall, Message, ModelReply, command_of, read_reply
from planproof.harness.sealing import choose_sandbox
from planproof.harness.training_settings import checked_penalty
from planproof_core.errors import BadInput, NotReady
from planproof_core.sandbox.session import Sandbox
from planproof_core.sandbox.spec import Spec

Result = TypeVar("Result")
UNFINISHED = "it stopped before the end"
# asyncio's own pool has a few threads for each core, and a rollout's command can hold one for minutes.
_THREADS = ThreadPoolExecutor(1024, thread_name_prefix="episode")


class BaseEpisode(ABC):
    """Give the model `messages` and `tools`, pass its reply to `step`, and repeat until `done`. Then read `reward`.

    The sandbox starts with the first command. It ends with the episode, or when the episode is closed.
    """

    def __init__(self, prompt: str, spec: Spec | None, stop_penalty: float) -> None:
        self.messages: list[Message] = [{"role": "user", "content": prompt}]
        self.tools: list[dict[str, Any]] = [deepcopy(BASH_SCHEMA)] if spec else []
        self.done = False
        self.stop = ""  # why the model was stopped, if a limit or `finish` gave a reason
        self.finished = False  # whether the model went on to the end by itself
        self._spec, self._stop_penalty = spec, checked_penalty(stop_penalty)
        self._sandbox: Sandbox | None = None
        self._failure: BaseException | None = None

    def step(self, text: object, finish_reason: str | None = None) -> str:
        """Play the model's reply: its text, or its whole message. The reply and its answers are added to `messages`.

        Returns the answers as one text. A reply whose `finish_reason` shows a limit or a filter is not acted on. One
        that shows a provider's fault, such as "abort", raises PlanproofError and changes nothing.
        """
        self._check()
        if self.done:
            raise BadInput("This episode is done. Open another.")
        message, reply = read_reply(text, finish_reason, self.messages, has_tools=bool(self.tools))
        with self._failures_kept():
            answers = [self._run(call) for call in message.get("tool_calls", ())]
            told = self._respond(reply)
            if told and answers:  # some servers allow no user's turn after a tool's
                answers[-1]["content"] += f"\n\n{told}"
            elif told:
                answers.append({"role": "user", "content": told})
            self.messages += [message, *answers]
            if (stop := self._ending()) is not None:
                self.finished = not stop
                self.finish(stop)
        return "\n\n".join(answer["content"] for answer in answers)

    def finish(self, stop: str = "") -> None:
        """End the episode as it stands, as an evaluation does when a model's context is full. `stop` says why."""
        if self.done:
            return
        self._check()
        with self._failures_kept():
            self._conclude(self._sandbox)
        self.done, self.stop = True, stop
        self.close()

    @property
    def reward(self) -> float:
        """Less the `stop_penalty`, unless the model `finished`. Raises PlanproofError before the end."""
        self._check_done()
        return self._reward() - (0 if self.finished else self._stop_penalty)

    def close(self) -> None:
        """End the sandbox with all its processes and files. An episode that is not done then has no reward."""
        if not self.done:
            self._failure = self._failure or NotReady("This episode was closed before its end, so it has no result.")
        sandbox, self._sandbox = self._sandbox, None
        if sandbox:
            sandbox.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        if self._sandbox:
            raise NotReady("An episode cannot be copied while its sandbox runs: from its first command to its end.")
        return vars(self)

    @abstractmethod
    def _prepare(self, sandbox: Sandbox) -> None:
        """Puts the task in a new sandbox."""

    @abstractmethod
    def _respond(self, reply: ModelReply) -> str:
        """What the model is told, if anything, once the reply's calls have run."""

    @abstractmethod
    def _ending(self) -> str | None:
        """None while the episode goes on. Then the limit that stopped the model, or nothing if it finished."""

    @abstractmethod
    def _conclude(self, sandbox: Sandbox | None) -> None:
        """Fixes the result, before the sandbox ends."""

    @abstractmethod
    def _reward(self) -> float: ...

    def _run(self, call: dict[str, Any]) -> Message:
        try:
            command = command_of(call["function"]["name"], call["function"].get("arguments"))
            printed = BashCommand(self._sandbox or self._start(), command).text()
        except MalformedCall as why:
            printed = f"Error: {why}"
        return {"role": "tool", "content": printed, "tool_call_id": call["id"]}

    def _start(self) -> Sandbox:
        assert self._spec
        self._check()
        self._sandbox = sandbox = Sandbox(self._spec)
        weakref.finalize(self, sandbox.close)  # if the episode is dropped, and at exit
        self._prepare(sandbox)
        return sandbox

    @contextmanager
    def _failures_kept(self) -> Iterator[None]:
        """A caller that swallows the error, as TRL does with a tool's, must still get no reward."""
        try:
            yield
        except BaseException as error:
            self._failure = self._failure or error
            self.close()
            raise

    def _check(self) -> None:
        if self._failure:
            raise self._failure

    def _check_done(self) -> None:
        self._check()
        if not self.done:
            raise NotReady("This episode is not done. Step it to the end, or call finish().")


@cache
def sandbox_spec(name: str) -> Spec:
    """A model's sandbox, which is tried once in each process."""
    return choose_sandbox(name)


async def in_thread(function: Callable[..., Result], *arguments: Any, **keywords: Any) -> Result:
    """For a trainer's event loop: a step, a draw or a reward can take seconds."""
    return await asyncio.get_running_loop().run_in_executor(_THREADS, partial(function, *arguments, **keywords))
