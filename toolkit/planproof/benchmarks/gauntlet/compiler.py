"""The decorators that compile a function with numba. Compiled code checks no bounds and can make no array.

numba renews its cache only for the file that changed, and not for the files that call into it. After editing compiled
code, delete the __pycache__ beside it.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use. The machine code is kept beside the source or in the user's cache, if writable."""
    return _jit(function)


def inlined(function: Function) -> Function:
    """As `compiled`, and copied into each compiled caller.

    A call hands over every array's shape and strides, which can cost more than a small function's work.
    """
    return _jit(function, forceinline=True, no_cfunc_wrapper=True)


def _jit(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "_nrt": False}  # no reference counts
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:
        return cast(Function, numba.njit(**options)(function))
