"""The environment for language models: messages in, replies out."""

import multiprocessing
import string
from collections.abc import Sequence
from ctypes import c_char
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

from planproof.benchmarks.gauntlet.model_turns import message_of
from planproof.gym.base_env import StreamEnv
from planproof_core.gauntlet import limits

_LONGEST_REPLY = 2**20


class TextEnv(StreamEnv[str, str]):
    """The first observation is the reply to `help` and `briefing`."""

    def __init__(self, size: int = 6, **settings: Any) -> None:
        super().__init__(size, **settings)
        self.action_space = Text(limits.MESSAGE_CHARACTERS, min_length=0, charset=string.printable)
        self.observation_space = SharedText(_LONGEST_REPLY, charset=string.printable)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        self._open(seed, options)
        return _in_space(self.game.send("@chat help\n@chat briefing").text), {}

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        reply, reward, info = self._play(message_of(action) if isinstance(action, str) else action)
        return _in_space(reply.text), reward, reply.game_over, False, info


def _in_space(text: str) -> str:
    """Replies are ASCII, except where a refusal quotes the agent."""
    return text.encode("ascii", "backslashreplace").decode()[:_LONGEST_REPLY]


class SharedText(Text):
    """ASCII text with no NUL, whose observations survive the shared memory of Gymnasium's AsyncVectorEnv.

    That class reads its buffer once, and from then on returns copies of what it read. For arrays this is a live view.
    For Gymnasium's own `Text` it is a tuple of strings, decoded before any observation was written.
    """


class _LiveTexts(Sequence[str]):
    """What the buffers hold now. A deep copy is a plain tuple."""

    def __init__(self, buffers: Sequence[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._buffers[index].value.decode()

    def __deepcopy__(self, _: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(SharedText)
def _create(space: SharedText, n: int = 1, ctx: Any = multiprocessing) -> Any:
    return tuple(ctx.RawArray(c_char, space.max_length + 1) for _ in range(n))


@read_from_shared_memory.register(SharedText)
def _read(space: SharedText, shared_memory: Any, n: int = 1) -> Any:
    return _LiveTexts(shared_memory)


@write_to_shared_memory.register(SharedText)
def _write(space: SharedText, index: int, value: str, shared_memory: Any) -> None:
    shared_memory[index].value = value.encode()
