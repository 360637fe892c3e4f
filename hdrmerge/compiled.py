"""Per-pixel loops, compiled by numba on first use and cached on disk."""

import functools
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "forceinline": True,  # A call between kernels would cost more than a pixel's arithmetic.
    # Every fast-math freedom except the assumption that NaN and infinity do not occur.
    "fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"},
    "_nrt": False,  # Kernels allocate nothing, and so need not count references to their arrays.
}


def kernel(function: Function) -> Function:
    """Compile `function`, without the GIL.

    numba caches beside the source or, if that is read-only, in the user's cache folder. It notices
    changes to the kernel's own file only, so a kernel uses no kernel or constant from another.
    """
    dispatcher = numba.njit(**_FLAGS)(function)
    with suppress(RuntimeError):  # No folder at all can be written.
        dispatcher._cache = _Cache(function)
    return cast(Function, dispatcher)


class _Cache(caching.FunctionCache):
    """`cache=True`, except that it does not start the compiler to load what is compiled already.

    That would import all of numba's library, and SciPy, which takes longer than a small merge.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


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
