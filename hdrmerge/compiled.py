"""Per-pixel loops, compiled by numba on first use and cached on disk."""

import functools
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event, registry

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS = {
    "nogil": True,
    "error_model": "numpy",
    "forceinline": True,  # A call between kernels would cost more than a pixel's arithmetic.
    # Every fast-math freedom except the assumption that NaN and infinity do not occur.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
}


def kernel(function: Function) -> Function:
    """Compile `function`, without the GIL.

    numba caches beside the source or, if that is read-only, in the user's cache folder. It notices
    changes to the kernel's own file only, so a kernel uses no kernel or constant from another.
    """
    return _compile(function, _FLAGS)


def lean_kernel(function: Function) -> Function:
    """Compile a kernel that allocates nothing, and so need not count references to its arrays."""
    return _compile(function, _FLAGS | {"_nrt": False})


def _compile(function: Function, flags: dict[str, Any]) -> Function:
    try:
        return cast(Function, numba.njit(cache=True, **flags)(function))
    except RuntimeError:  # No folder at all can be written.
        return cast(Function, numba.njit(**flags)(function))


def start() -> None:
    """Do now what numba would do before it runs its first kernel."""
    registry.cpu_target.target_context.refresh()


@functools.cache
def _explain_the_wait() -> None:
    logging.getLogger("hdrmerge").info(
        "Compiling for this processor. This happens once; later runs start at once."
    )


class _CompileListener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _explain_the_wait()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompileListener())
