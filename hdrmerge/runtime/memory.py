"""Keeping the process small. The heap is tuned for glibc only, which holds on to freed memory."""

import ctypes
import gc
import sys

_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None
_GLIBC = _LIBC if hasattr(_LIBC, "gnu_get_libc_version") else None
_MALLOC_SETTINGS = {
    -8: 1,  # M_ARENA_MAX: with one heap, a thread reuses what the others have freed.
    -3: 16 << 20,  # M_MMAP_THRESHOLD: proxies and tiles come from that heap,
    -1: 1 << 30,  # M_TRIM_THRESHOLD: and it shrinks only when asked, since fresh pages are slow.
}
_M_MMAP_MAX = -4

_is_own_process = False


def tune_own_process() -> None:
    """Set up a process that runs nothing but hdrmerge, before it starts any thread."""
    global _is_own_process
    _is_own_process = True
    # Imports make many objects that last; searching them for garbage is wasted time.
    gc.set_threshold(100_000)
    # A thread that imports would hold up the others for 5 ms after each call to a library.
    sys.setswitchinterval(2e-4)
    if _GLIBC:
        for setting, value in _MALLOC_SETTINGS.items():
            _GLIBC.mallopt(setting, value)


def reuse_large_arrays() -> None:
    """In a process of our own, keep even large arrays on the heap, since many will come and go."""
    if _GLIBC and _is_own_process:
        _GLIBC.mallopt(_M_MMAP_MAX, 0)


def release_freed_memory() -> None:
    """Hand freed arrays back to the system, before something large takes their place."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
