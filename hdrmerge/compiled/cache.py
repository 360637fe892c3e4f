"""Machine code on disk: beside our bytecode or, if that is read-only, in the user's cache."""

import hashlib
import inspect
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hdrmerge.compiled import machine
from hdrmerge.compiled.arguments import Layout

_HERE = Path(__file__).parent
_OWN_SOURCE = b"".join(path.read_bytes() for path in sorted(_HERE.glob("*.py")))


def version_of(function: Callable[..., Any]) -> str:
    """Identify a kernel's source. Do it on import: later, the file may hold another version."""
    return hashlib.sha256(Path(inspect.getfile(function)).read_bytes() + _OWN_SOURCE).hexdigest()


def name_of(function: Callable[..., Any], version: str, layout: Layout) -> str:
    """Return a file name that changes with whatever the machine code depends on."""
    key = function.__name__, version, layout, machine.identity(), os.getenv("NUMBA_BOUNDSCHECK")
    digest = hashlib.sha256(repr(key).encode()).hexdigest()
    return f"{function.__name__.lstrip('_')}-{digest[:24]}.kernel"


def read(name: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError, zlib.error):  # zlib's checksum tells a damaged or unfinished file.
            return zlib.decompress((folder / name).read_bytes())
    return None


def write(name: str, code: bytes) -> None:
    """Keep `code`, if any folder can be written."""
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(zlib.compress(code))
            return


def _folders() -> Iterator[Path]:
    yield _HERE / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("hdrmerge", appauthor=False)
