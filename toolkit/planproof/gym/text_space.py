"""A text space whose observations survive the shared memory of Gymnasium's AsyncVectorEnv.

That class reads its buffer once, when it is made, and from then on returns copies of what it read. For arrays this is a
live view. For Gymnasium's own `Text` it is a tuple of strings, decoded before any observation was written.
"""

import multiprocessing
from collections.abc import Sequence
from ctypes import c_char
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory


class SharedText(Text):
    """ASCII text with no NUL, which ends each string in its buffer."""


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
