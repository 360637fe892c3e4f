"""Keeping the process small. glibc holds on to freed memory; elsewhere these do nothing."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Let threads reuse what others have freed. For our own processes, before any thread starts."""
    if _GLIBC:
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


def release_freed_memory() -> None:
    """Hand freed arrays back to the system, before something large takes their place."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
