"""Keeping the process small. Of the C libraries, only glibc holds on to freed memory."""

import ctypes
import gc
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def tune_own_process() -> None:
    """Set up a process that runs nothing but hdrmerge, before it starts any thread."""
    # Imports make many objects that last; searching them for garbage is wasted time.
    gc.set_threshold(100_000)
    if _GLIBC:  # With one heap, a thread reuses what the others have freed.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Hand freed arrays back to the system, before something large takes their place."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
