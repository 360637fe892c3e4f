"""Per-pixel loops, which numba compiles once and keeps.

The machine code goes beside the source or, where that is read-only, to the user's cache folder.
Where neither can be written, each process compiles them again.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "forceinline": True,  # A call between kernels would cost more than a pixel's arithmetic.
    # Kernels allocate nothing, so they need not count references to arrays, which would take most
    # of the MRF's time. numba documents this option with `register_jitable`.
    "_nrt": False,
    # Every fast-math freedom except the assumption that NaN and infinity do not occur.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
}


def kernel(function: Function) -> Function:
    """Compile `function` when it is first called. It runs without the GIL, and allocates nothing.

    numba watches only a kernel's own file for changes, so it uses no kernel or constant from
    another.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_FLAGS)(function))
    except RuntimeError:  # numba found no folder that it can write to.
        return cast(Function, numba.njit(**_FLAGS)(function))


def inlined(function: Function) -> Function:
    """Let kernels call `function`. It gets no entry for Python and no cache, which take time."""
    return cast(Function, register_jitable(**_FLAGS)(function))


@kernel
def start_numba() -> None:
    """Do nothing. The first kernel that a process calls takes far longer than the others."""
