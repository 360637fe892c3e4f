"""Keeping the process small."""

import ctypes
import platform


def release_freed_memory() -> None:
    """Hand freed arrays back to the system. glibc would keep them, beside the large result."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
