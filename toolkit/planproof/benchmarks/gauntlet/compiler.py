"""The decorators that compile a function with numba. Compiled code checks no bounds and can make no array.

numba renews its cache only for the file that changed, and not for the files that call into it. After editing compiled
code, delete the __pycache__ beside it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}  # no reference counts


def compiled(function: Function) -> Function:
    """Compile on first use. The machine code is kept beside the source or in the user's cache, if writable."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**_OPTIONS)(function))
