"""Machine code on disk: beside our bytecode or, if that is read-only, in the user's cache."""

import hashlib
import inspect
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hdrmerge.compiled import machine
from hdrmerge.compiled.arguments import Layout

_HERE = Path(__file__).parent


def name_of(function: Callable[..., Any], layout: Layout) -> str:
    """Return a file name that changes with whatever the machine code depends on."""
    digest = hashlib.sha256(repr((function.__name__, layout, machine.identity())).encode())
    for source in Path(inspect.getfile(function)), *sorted(_HERE.glob("*.py")):
        digest.update(source.read_bytes())
    return f"{function.__name__.lstrip('_')}-{digest.hexdigest()[:24]}.kernel"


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
