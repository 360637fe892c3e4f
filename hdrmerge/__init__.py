"""Merge bracketed exposures into one ghost-free HDR image."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hdrmerge.errors import (
    BracketError,
    HdrMergeError,
    InputError,
    OutputError,
    ResourceError,
    UsageError,
)
from hdrmerge.options import Options

if TYPE_CHECKING:
    from hdrmerge.pipeline import calibrate, merge
    from hdrmerge.radiance import Radiance
    from hdrmerge.read import read_radiance
    from hdrmerge.write import OutputOptions, save

__all__ = [
    "BracketError",
    "HdrMergeError",
    "InputError",
    "Options",
    "OutputError",
    "OutputOptions",
    "Radiance",
    "ResourceError",
    "UsageError",
    "calibrate",
    "merge",
    "read_radiance",
    "save",
]

# These load numpy and OpenCV, so they wait for their first use: `hdrmerge --help` needs neither.
_HOMES = {
    "calibrate": "pipeline",
    "merge": "pipeline",
    "Radiance": "radiance",
    "read_radiance": "read",
    "OutputOptions": "write",
    "save": "write",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hdrmerge' has no attribute {name!r}")
    return getattr(import_module(f"hdrmerge.{_HOMES[name]}"), name)
