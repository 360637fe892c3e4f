"""From a `Radiance` to files: HDR formats, and pictures for people."""

import importlib
from typing import TYPE_CHECKING, Any

from hdrmerge.write import atomic
from hdrmerge.write.options import OutputOptions
from hdrmerge.write.outputs import Outputs, check_outputs, plan_outputs

if TYPE_CHECKING:
    from hdrmerge.write.levels import range_in_stops
    from hdrmerge.write.looks import tonemap
    from hdrmerge.write.saving import save, save_picture

__all__ = [
    "OutputOptions",
    "Outputs",
    "atomic",
    "check_outputs",
    "plan_outputs",
    "range_in_stops",
    "save",
    "save_picture",
    "tonemap",
]

# These need numpy and OpenCV, which `hdrmerge --help` must not wait for.
_LAZY = {"range_in_stops": "levels", "save": "saving", "save_picture": "saving", "tonemap": "looks"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
